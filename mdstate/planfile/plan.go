// Package planfile parses and edits PLAN.md files, and reads the status of SUMMARY.md files.
package planfile

import (
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// Plan is a PLAN.md file.
type Plan struct {
	*markdown.Doc
	ID           string
	Title        string
	DependsOn    []markdown.LocatedText
	Fixes        []markdown.LocatedText // earlier plans whose failures this plan fixes
	Roles        []Role
	Objective    markdown.LocatedText // empty if the plan has none
	Criteria     []Criterion
	Tasks        []Task
	Boundaries   Boundaries
	Verification []Check
	Skills       []Skill
	Checklist    markdown.Checklist // the parsed Progress list
	Progress     Progress           // the stamps in Checklist
}

// Role is a member of a plan's team.
type Role struct {
	Name  markdown.LocatedText
	Owns  []markdown.LocatedText
	Agent string
	Model string
}

// Parse parses a plan. Its ID is derived from the path file.
func Parse(file string, src []byte) *Plan {
	p := &Plan{Doc: markdown.Parse(file, src), ID: mdstate.PlanID(file)}
	p.readFrontMatter()
	p.readTitle()
	p.readCriteria()
	p.readTasks()
	p.readBoundaries()
	p.readVerification()
	p.readSkills()
	p.readProgress()
	return p
}

func (p *Plan) readTitle() {
	if section, ok := p.Section("objective"); ok {
		for line := range p.Lines(section) {
			text := strings.TrimSpace(line.Text)
			if markdown.NormalizeKey(text) != "" && markdown.NormalizeKey(text) != "goal" && !strings.HasPrefix(text, "#") &&
				!strings.HasPrefix(text, "</") {
				p.Objective = markdown.LocatedText{Value: markdown.Dedent(p.Text(section)), Offset: p.TrimSpan(line.Span).Start}
				p.Title = strings.NewReplacer("**", "", "Goal:", "").Replace(strings.TrimLeft(text, "-+ "))
				break
			}
		}
	}
	if len(p.Headings) > 0 && p.Headings[0].Level == 1 {
		p.Title = p.Headings[0].Text
		label, title, found := strings.Cut(p.Title, ":")
		if found && strings.ContainsAny(label, "0123456789") && markdown.ContainsAnyWord(label, "phase plan") {
			p.Title = title
		}
	}
	p.Title = markdown.Truncate(markdown.ToSingleLine(markdown.Unescape(p.Title)), 100)
}

// Role returns the role with this name.
func (p *Plan) Role(name string) (Role, bool) {
	i := slices.IndexFunc(p.Roles, func(r Role) bool { return r.Name.Value == name })
	if i < 0 {
		return Role{}, false
	}
	return p.Roles[i], true
}

// Task returns the task with this id, or nil.
func (p *Plan) Task(id int) *Task {
	if i := slices.IndexFunc(p.Tasks, func(t Task) bool { return t.ID == id }); i >= 0 {
		return &p.Tasks[i]
	}
	return nil
}

// IsSolo reports whether the plan has no team.
func (p *Plan) IsSolo() bool { return len(p.Roles) == 0 }
