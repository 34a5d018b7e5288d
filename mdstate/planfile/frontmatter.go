package planfile

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"teddy/mdstate/markdown"
)

func (p *Plan) readFrontMatter() {
	var frontMatter struct {
		DependsOn yaml.Node `yaml:"depends_on"`
		Fixes     yaml.Node
		Team      struct {
			Roles []struct {
				Name, Owns   yaml.Node
				Agent, Model string
			}
		}
	}
	decodePlanFrontMatter(p.Doc, &frontMatter)
	p.DependsOn, p.Fixes = readPlanIDs(p.Doc, &frontMatter.DependsOn), readPlanIDs(p.Doc, &frontMatter.Fixes)
	p.reportIgnoredKeys()
	for _, role := range frontMatter.Team.Roles {
		var ownedPaths []markdown.LocatedText
		for _, entry := range p.ReadStrings(&role.Owns) {
			files, unparsed := readPaths(entry)
			if len(unparsed) > 0 && len(files) > 0 && !strings.Contains(entry.Value, ",") {
				// One YAML scalar may be one path with spaces.
				files = append(files, markdown.LocatedText{Value: cleanPath(entry.Value)})
			}
			for _, file := range files {
				ownedPaths = append(ownedPaths, markdown.LocatedText{Value: file.Value, Offset: entry.Offset})
			}
		}
		name := markdown.LocatedText{Value: strings.TrimSpace(role.Name.Value), Offset: p.NodeOffset(&role.Name)}
		p.Roles = append(p.Roles, Role{Name: name, Owns: ownedPaths, Agent: role.Agent, Model: role.Model})
	}
}

func decodePlanFrontMatter(d *markdown.Doc, target any) {
	if d.FrontMatter.Root != nil {
		markdown.NormalizeYAMLKeys(d.FrontMatter.Root)
	}
	d.DecodeFrontMatter(target)
}

// readPlanIDs parses ids written as a YAML list or as one comma-separated string.
func readPlanIDs(d *markdown.Doc, node *yaml.Node) []markdown.LocatedText {
	var ids []markdown.LocatedText
	for _, entry := range d.ReadStrings(node) {
		for id := range strings.SplitSeq(entry.Value, ",") {
			if id = strings.TrimSpace(id); id != "" && !markdown.IsEmptyPlaceholder(id) {
				ids = append(ids, markdown.LocatedText{Value: id, Offset: entry.Offset})
			}
		}
	}
	return ids
}

// reportIgnoredKeys reports keys that would be silently ignored because they are misplaced or misspelled.
func (p *Plan) reportIgnoredKeys() {
	for _, key := range p.FrontMatterKeys() {
		if markdown.IsInWordList(key.Value, "roles owns") {
			p.AddProblem(
				p.Errorf(p.NodeOffset(key), "front-matter", "%s is not under team, so it is not read", key.Value).
					WithFix("indent it below `team:`"),
			)
		} else if markdown.IsInWordList(key.Value, "depends depend_on depends_upon") {
			p.AddProblem(
				p.Errorf(p.NodeOffset(key), "front-matter", "teddy does not read %s", key.Value).WithFix("write depends_on"),
			)
		}
	}
	for line := range p.Lines(p.TruncateAtTask(p.Body())) {
		if p.FrontMatter.End > 0 {
			return
		} else if strings.HasPrefix(line.Text, "depends_on:") || strings.TrimRight(line.Text, " ") == "team:" {
			p.AddProblem(
				p.Errorf(line.Start, "front-matter", "this key is not in front matter, so it is not read").
					WithFix("start the file with the keys, between two lines of ---"),
			)
			return
		}
	}
}

// ParseDependsOn returns the depends_on list of the plan src, parsing only its front matter.
func ParseDependsOn(src []byte) markdown.StringList {
	d := &markdown.Doc{Src: src}
	d.ReadFrontMatter()
	var frontMatter struct {
		DependsOn yaml.Node `yaml:"depends_on"`
	}
	decodePlanFrontMatter(d, &frontMatter)
	return markdown.TextValues(readPlanIDs(d, &frontMatter.DependsOn))
}
