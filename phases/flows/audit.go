package flows

import (
	"fmt"
	"slices"
	"strings"

	"teddy/internal/adapter/skills"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

// Finding is the status of one skill for a plan.
type Finding struct {
	Skill    string   `json:"skill"`
	Priority Priority `json:"priority"`
	Reason   string   `json:"why"`
	// In the plan's skills section, or a dependency of a required or recommended skill.
	Listed    bool   `json:"listed"`
	Installed bool   `json:"installed"`
	Path      string `json:"path,omitempty"`
	offset    int
}

// Problem returns what is wrong with a required or recommended skill, or "".
func (f Finding) Problem() string {
	switch {
	case f.Priority != Required && f.Priority != Recommended:
		return ""
	case !f.Installed:
		return "not installed"
	case !f.Listed:
		return "not listed in the plan"
	}
	return ""
}

func (f Finding) String() string {
	if problem := f.Problem(); problem != "" {
		return fmt.Sprintf("%s skill %s is %s (%s)", f.Priority, f.Skill, problem, f.Reason)
	}
	return fmt.Sprintf("%s skill %s (%s)", f.Priority, f.Skill, f.Reason)
}

// Audit returns the skills that plan lists, that FLOWS.md maps to it and whose search hints match its text,
// highest priority first. Search hints apply only in a project with a FLOWS.md.
func (p *Project) Audit(plan *planfile.Plan) []Finding {
	var findings []Finding
	add := func(f Finding) {
		skill, installed := skills.Find(p.Skills, f.Skill)
		f.Installed, f.Path = installed, skill.Path
		index := slices.IndexFunc(findings, func(other Finding) bool { return skills.SameName(other.Skill, f.Skill) })
		if index < 0 {
			findings = append(findings, f)
		} else if f.Priority.compare(findings[index].Priority) < 0 {
			findings[index].Priority, findings[index].Reason = f.Priority, f.Reason
		}
	}
	for _, skill := range plan.Skills {
		priority := Optional
		if skill.Required {
			priority = Required
		}
		add(
			Finding{
				Skill:    skill.Name.Value,
				Priority: priority,
				Reason:   "the plan lists it",
				Listed:   true,
				offset:   skill.Name.Offset,
			},
		)
	}
	phase := mdstate.PlanFile{Path: plan.Path}.DirectoryName()
	for _, m := range p.Mappings() {
		isMappedSkill := func(s planfile.Skill) bool { return skills.SameName(s.Name.Value, m.Skill) }
		switch {
		case !slices.Contains(Priorities(), m.Priority): // Lint reports it
		case m.Trigger == Always:
			add(Finding{Skill: m.Skill, Priority: m.Priority, Reason: "FLOWS.md wants it always"})
		case m.Trigger == Manual && slices.ContainsFunc(plan.Skills, isMappedSkill):
			add(Finding{Skill: m.Skill, Priority: m.Priority, Reason: "the plan lists it"})
		case m.Phase != "" && isSamePhase(m.Phase, phase):
			add(Finding{Skill: m.Skill, Priority: m.Priority, Reason: "FLOWS.md wants it in phase " + m.Phase})
		}
	}
	for _, f := range append(p.findDependencies(findings), p.findSuggestions(plan)...) {
		add(f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Priority.compare(b.Priority) })
	return findings
}

// findDependencies returns the dependencies of the skills in findings. They are only Recommended, so that a
// skill's author cannot block a plan.
func (p *Project) findDependencies(findings []Finding) []Finding {
	var dependencies []Finding
	for _, f := range findings {
		if f.Priority == Optional {
			continue
		}
		expansion, _ := skills.Expand(p.Skills, f.Skill) // LintSkills reports a cycle
		for _, name := range append(expansion.Names(), expansion.Missing...) {
			dependencies = append(
				dependencies,
				Finding{Skill: name, Priority: Recommended, Reason: f.Skill + " needs it", Listed: true, offset: f.offset},
			)
		}
	}
	return dependencies
}

func (p *Project) findSuggestions(plan *planfile.Plan) []Finding {
	if !p.IsConfigured() {
		return nil
	}
	candidates := slices.DeleteFunc(
		slices.Clone(p.Skills),
		func(s skills.Skill) bool { return len(s.SearchHints) == 0 || p.IsRejected(s.Name) },
	)
	var suggestions []Finding
	search := func(source, text string, offset int) {
		for _, choice := range skills.MatchSearchHints(candidates, text) {
			suggestions = append(
				suggestions,
				Finding{
					Skill:    choice.Skill.Name,
					Priority: Suggested,
					Reason:   fmt.Sprintf("%s mentions %q", source, choice.Text),
					offset:   offset,
				},
			)
		}
	}
	for _, task := range plan.Tasks {
		search(fmt.Sprintf("task %d", task.ID), task.Name+"\n"+task.Field("action").Value, task.Start)
	}
	search("the title", plan.Title, plan.Objective.Offset)
	return suggestions
}

// LintPlan returns the result of Audit as warnings. For a draft they include the edit that adds the unlisted
// skills; in an approved plan that edit would invalidate the approval.
func (p *Project) LintPlan(plan *planfile.Plan) []markdown.Diagnostic {
	var diagnostics []markdown.Diagnostic
	var unlisted []string
	draft := plan.Progress.Approved == nil
	for _, f := range p.Audit(plan) {
		switch {
		case f.Problem() != "" && !f.Installed:
			diagnostics = append(
				diagnostics,
				plan.Warnf(f.offset, "skill-missing", "%s", f).WithFix("install it; `teddy flows list` shows what teddy can find"),
			)
		case f.Problem() != "":
			unlisted = append(unlisted, fmt.Sprintf("%s (%s)", markdown.Escape(f.Skill), f.Priority))
		case f.Priority == Suggested && draft:
			diagnostics = append(
				diagnostics,
				plan.Warnf(f.offset, "skill-suggested", "%s", f).
					WithFix("list it under `## Skills`, or run `teddy flows reject "+f.Skill+"`"),
			)
		}
	}
	if len(unlisted) > 0 {
		warning := plan.Warnf(0, "skill-not-listed",
			"FLOWS.md requires or recommends skills that the plan does not list: %s", strings.Join(unlisted, ", ")).
			WithFix("list them under `## Skills`")
		if draft {
			warning.Edits = []markdown.Edit{plan.AddSkills(unlisted)}
		}
		diagnostics = append(diagnostics, warning)
	}
	return diagnostics
}
