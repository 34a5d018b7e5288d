package planfile

import (
	"cmp"
	"sort"
	"strings"

	"teddy/mdstate/markdown"
)

// Skill is a skill that a plan lists.
type Skill struct {
	Name     markdown.LocatedText
	Required bool
}

func (p *Plan) readSkills() {
	section, _ := p.Section("skills")
	add := func(name string, offset int, priority string) {
		if words := strings.Fields(name); len(words) > 0 && markdown.NormalizeKey(words[0]) != "none" {
			required := markdown.ContainsAnyWord(priority, "required") && !markdown.ContainsAnyWord(priority, "not optional")
			p.Skills = append(
				p.Skills,
				Skill{markdown.LocatedText{Value: strings.Trim(words[0], "`*/:,"), Offset: offset}, required},
			)
		}
	}
	for _, table := range p.Tables(section) {
		for _, row := range table.Rows {
			add(
				p.Cell(table, row, "skill"),
				row.Line.Start,
				cmp.Or(p.Cell(table, row, "priority"), precedingHeadingText(p.Doc, section, row.Line.Start)),
			)
		}
	}
	for _, item := range p.Items(section) {
		if !item.HasCheckbox {
			add(item.Value, item.Offset, item.Value+" "+precedingHeadingText(p.Doc, section, item.Offset))
		}
	}
}

// precedingHeadingText returns the text of the last heading of section before offset.
func precedingHeadingText(d *markdown.Doc, section markdown.Span, offset int) string {
	if next := sort.Search(len(d.Headings), func(i int) bool { return d.Headings[i].Start >= offset }); next > 0 &&
		section.Contains(d.Headings[next-1].Start) {
		return d.Headings[next-1].Text
	}
	return ""
}

// AddSkills returns the edit that appends entries, each formatted as "name (priority)", to the plan's skills.
func (p *Plan) AddSkills(entries []string) markdown.Edit {
	list := "- " + strings.Join(entries, "\n- ") + "\n"
	if section, ok := p.Section("skills"); ok {
		if items := p.Items(section); len(items) > 0 {
			return p.InsertLines(p.EndOfItem(items[len(items)-1]), list)
		}
		return p.InsertBlock(section.End, list)
	}
	offset := len(p.Src)
	if p.Checklist.Found {
		offset = p.Checklist.Section.Start
	}
	return p.InsertBlock(offset, "## Skills\n\n"+list)
}
