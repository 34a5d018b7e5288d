package flows

import (
	"slices"

	"teddy/internal/adapter/skills"
	"teddy/mdstate/markdown"
)

// Lint reports the invalid priorities and triggers in FLOWS.md, and mapped skills that are not installed.
func (p *Project) Lint() []markdown.Diagnostic {
	diagnostics := slices.Clone(p.File.Problems)
	for _, m := range p.Mappings() {
		_, installed := skills.Find(p.Skills, m.Skill)
		switch {
		case !slices.Contains(Priorities(), m.Priority):
			diagnostics = append(
				diagnostics,
				p.File.Errorf(m.offset, "flow-priority", "%q is not a priority", m.Priority).
					WithFix("write required, recommended or optional"),
			)
		case !slices.Contains([]Trigger{Always, PhaseSpecific, Manual}, m.Trigger):
			diagnostics = append(
				diagnostics,
				p.File.Errorf(m.offset, "flow-trigger", "%q is not a trigger", m.Trigger).
					WithFix("write always, phase-specific or manual"),
			)
		case !installed && m.Priority != Optional:
			diagnostics = append(
				diagnostics,
				p.File.Warnf(m.offset, "skill-missing", "skill %s is not installed", m.Skill).
					WithFix("install it, or run `teddy flows remove "+m.Skill+"`"),
			)
		}
	}
	return diagnostics
}

// LintSkills reports the errors in the front matter of installed skills.
func (p *Project) LintSkills() []markdown.Diagnostic {
	var diagnostics []markdown.Diagnostic
	for _, skill := range p.Skills {
		warn := func(code, message, fix string) {
			diagnostics = append(
				diagnostics,
				markdown.Diagnostic{
					SourceLocation: markdown.StartOfFile(p.SkillPath(skill)),
					Severity:       markdown.Warning,
					Code:           code,
					Message:        message,
					Fix:            fix,
				},
			)
		}
		if skill.Problem != "" {
			warn(
				"skill-unread",
				"its triggers are not read: "+markdown.ToSingleLine(skill.Problem),
				"correct the front matter; a value that holds \": \" needs quotes",
			)
		}
		if _, err := skills.Expand(p.Skills, skill.Name); err != nil {
			warn("skill-cycle", err.Error(), "remove one from `requires`")
		}
		for _, pattern := range skill.InvalidPatterns() {
			warn(
				"skill-pattern",
				"the trigger "+pattern+" never matches",
				"write it as an RE2 expression, without lookaround or backreferences",
			)
		}
	}
	return diagnostics
}
