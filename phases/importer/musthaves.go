package importer

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

// criterion is an acceptance criterion to generate: assertions that must hold when the plan is done.
type criterion struct {
	title      string
	assertions []string
}

// addCriteria returns the edits that add GSD's must_haves to plan as acceptance criteria or, if it has none, its
// success criteria.
func addCriteria(plan *planfile.Plan) []markdown.Edit {
	criteria := readFrontMatterCriteria(plan)
	for _, name := range []string{"must haves", "success criteria"} {
		if section, ok := plan.Section(name); ok && len(criteria) == 0 {
			criteria = readSectionCriteria(plan, section)
		}
	}
	if len(criteria) == 0 {
		return nil
	}
	var text strings.Builder
	for i, criterion := range criteria {
		fmt.Fprintf(&text, "## AC-%d: %s\n\nGiven the plan's tasks are done\nWhen the result is checked\nThen %s\n\n",
			i+1, markdown.Escape(markdown.Truncate(criterion.title, 80)), markdown.Escape(criterion.assertions[0]))
		for _, assertion := range criterion.assertions[1:] {
			text.WriteString("- " + markdown.EscapeItem(assertion) + "\n")
		}
		if len(criterion.assertions) > 1 {
			text.WriteString("\n")
		}
	}
	offset := len(plan.Src)
	for _, tag := range plan.Tags {
		if tag.Name == "tasks" && !tag.Closing {
			offset = plan.Offset(plan.Locate(tag.Start).Line, 1)
			break
		}
	}
	return []markdown.Edit{plan.InsertBlock(offset, "<acceptance_criteria>\n\n"+text.String()+"</acceptance_criteria>\n")}
}

func readFrontMatterCriteria(plan *planfile.Plan) []criterion {
	var frontMatter struct {
		MustHaves yaml.Node `yaml:"must_haves"`
	}
	plan.DecodeFrontMatter(&frontMatter)
	lists := frontMatter.MustHaves.Content
	if frontMatter.MustHaves.Kind != yaml.MappingNode {
		lists = []*yaml.Node{{Value: "truths"}, &frontMatter.MustHaves}
	}
	var criteria []criterion
	for i := 0; i+1 < len(lists); i += 2 {
		assertions := parseAssertions(lists[i+1])
		switch name := markdown.NormalizeKey(lists[i].Value); {
		case len(assertions) == 0:
		case name == "truths":
			for _, assertion := range assertions {
				criteria = append(criteria, criterion{assertion, []string{assertion}})
			}
		default:
			criteria = append(
				criteria,
				criterion{"The " + name + " are as planned", append([]string{"each of these holds:"}, assertions...)},
			)
		}
	}
	return criteria
}

func parseAssertions(list *yaml.Node) []string {
	items := list.Content
	if list.Kind != yaml.SequenceNode {
		items = []*yaml.Node{list}
	}
	var assertions []string
	for _, item := range items {
		if assertion := markdown.ToSingleLine(flattenYAML(item)); assertion != "" {
			assertions = append(assertions, assertion)
		}
	}
	return assertions
}

// flattenYAML formats node on one line, such as "path: a.go; provides: the store".
func flattenYAML(node *yaml.Node) string {
	var parts []string
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			parts[len(parts)-1] += ": " + flattenYAML(child)
		} else {
			parts = append(parts, flattenYAML(child))
		}
	}
	if node.Kind == yaml.MappingNode {
		return strings.Join(parts, "; ")
	}
	return node.Value + strings.Join(parts, ", ")
}

func readSectionCriteria(plan *planfile.Plan, section markdown.Span) []criterion {
	var criteria []criterion
	for _, item := range plan.Items(section) {
		if item.Value != "" {
			criteria = append(criteria, criterion{item.Value, []string{item.Value}})
		}
	}
	if text := markdown.ToSingleLine(plan.Text(section)); len(criteria) == 0 && text != "" {
		return []criterion{{text, []string{text}}}
	}
	return criteria
}

// linkTasksToCriteria returns the edits that make every task reference the count added criteria. GSD defines them for
// the whole plan, so none passes until all tasks have.
func linkTasksToCriteria(plan *planfile.Plan, count int) []markdown.Edit {
	if count == 0 {
		return nil
	}
	names := "AC-1"
	if count > 1 {
		names = fmt.Sprintf("AC-1 through AC-%d", count)
	}
	var edits []markdown.Edit
	for _, task := range plan.Tasks {
		if done := task.Field("done"); done.Value != "" {
			separator := " "
			if strings.HasSuffix(done.Value, "```") {
				separator = "\n"
			}
			edits = append(edits, markdown.Insert(done.Body.End, separator+"(towards "+names+")"))
		}
	}
	return edits
}
