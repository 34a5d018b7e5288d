// Package lint reports the errors and warnings of a plan, and of a ticket's stage table.
package lint

import (
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
)

// Counts above these thresholds cause a warning, not an error.
const (
	roleWarningThreshold = 6
	taskWarningThreshold = 30
)

// placeholder starts each text that the plan template leaves to its author.
const placeholder = "TODO:"

type linter struct {
	*planfile.Plan
	diagnostics []markdown.Diagnostic
}

func (l *linter) add(d markdown.Diagnostic) { l.diagnostics = append(l.diagnostics, d) }

// CheckPlanText returns the diagnostics of plan, in file order. The approve gate fails on any error among them.
func CheckPlanText(plan *planfile.Plan) []markdown.Diagnostic {
	l := &linter{plan, slices.Clone(plan.Problems)}
	switch {
	case len(markdown.FilterErrors(l.diagnostics)) > 0: // further checks would only repeat the parse errors
	case len(plan.Tasks) > phases.MaxTasks:
		l.add(l.Errorf(plan.Tasks[phases.MaxTasks].Start, "too-many-tasks",
			"a plan can have at most %d tasks, got %d", phases.MaxTasks, len(plan.Tasks)).
			WithFix("split it"))
	case countPaths(plan) > phases.MaxPaths:
		l.add(l.Errorf(0, "too-large", "a plan can name at most %d paths, got %d", phases.MaxPaths, countPaths(plan)).
			WithFix("name directories or globs instead"))
	default:
		l.checkSections()
		l.checkCriteria()
		l.checkTeam()
		for _, task := range plan.Tasks {
			l.checkTask(task)
		}
		l.checkDependencies()
		l.checkBoundaries()
		for _, check := range plan.Verification {
			l.checkCommand(check)
		}
	}
	markdown.SortDiagnostics(l.diagnostics)
	return l.diagnostics
}

func countPaths(plan *planfile.Plan) int {
	n := len(plan.Boundaries.Protected)
	for _, role := range plan.Roles {
		n += len(role.Owns)
	}
	for _, task := range plan.Tasks {
		n += len(task.Files)
	}
	return n
}

func (l *linter) checkSections() {
	if l.Objective.Value == "" {
		l.add(l.Errorf(0, "no-objective", "the plan has no objective").WithFix("say what it is for under `## Objective`"))
	}
	if len(l.Criteria) == 0 {
		l.add(l.Errorf(0, "no-criteria", "the plan has no acceptance criteria").
			WithFix("add `### AC-1: title` with Given, When and Then"))
	}
	if len(l.Tasks) == 0 {
		reason := l.ExplainMissingTasks()
		l.add(l.Errorf(reason.Offset, "no-tasks", "the plan has no <task>: %s", reason.Value).
			WithFix(`write each step as <task type="auto"> with <name>, <files>, <action>, <verify> and <done>`))
	} else if len(l.Tasks) > taskWarningThreshold {
		l.add(l.Warnf(l.Tasks[taskWarningThreshold].Start, "many-tasks",
			"the plan has %d tasks; more than %d are hard to review", len(l.Tasks), taskWarningThreshold).
			WithFix("split the plan"))
	}
	if l.Boundaries.Value == "" {
		l.add(l.Errorf(0, "no-boundaries", "the plan has no boundaries").
			WithFix("list what must not change under `## Boundaries`, paths below `### DO NOT CHANGE`"))
	}
	l.checkPlaceholder(l.Objective, "the objective")
}

// checkPlaceholder adds an error and returns true if text is still the template's placeholder. subject names it
// in the message.
func (l *linter) checkPlaceholder(text markdown.LocatedText, subject string) bool {
	isPlaceholder := strings.HasPrefix(text.Value, placeholder)
	if isPlaceholder {
		l.add(l.Errorf(text.Offset, "placeholder", "%s is not filled in", subject).WithFix("replace the TODO"))
	}
	return isPlaceholder
}

// findPlaceholderStep returns the text of the first Given, When or Then that is still a placeholder, or "".
func findPlaceholderStep(criterion planfile.Criterion) string {
	for line := range strings.Lines(criterion.Text) {
		if step, text, _ := strings.Cut(line, " "); slices.Contains([]string{"Given", "When", "Then"}, step) &&
			strings.HasPrefix(text, placeholder) {
			return text
		}
	}
	return ""
}

func (l *linter) checkCriteria() {
	referenced, defined := map[string]bool{}, map[string]bool{}
	for _, criterion := range l.Criteria {
		defined[mdstate.IDKey(criterion.ID)] = true
	}
	for _, task := range l.Tasks {
		done := task.Field("done")
		for _, id := range planfile.ParseCriterionIDs(done.Value) {
			key := mdstate.IDKey(id)
			if !defined[key] && !referenced[key] && len(l.Criteria) > 0 {
				l.add(l.Warnf(done.Body.Start, "unknown-criterion", "task %d names %s, which the plan does not have", task.ID, id).
					WithFix("correct the id, or add the criterion"))
			}
			referenced[key] = true
		}
	}
	seen := map[string]bool{}
	for _, criterion := range l.Criteria {
		key := mdstate.IDKey(criterion.ID)
		switch {
		case seen[key]:
			l.add(l.Errorf(criterion.Start, "duplicate-criterion", "%s is defined twice", criterion.ID).
				WithFix("give this one its own number"))
		case l.checkPlaceholder(markdown.LocatedText{Value: criterion.Title, Offset: criterion.Start}, criterion.ID):
		case l.checkPlaceholder(markdown.LocatedText{Value: findPlaceholderStep(criterion), Offset: criterion.Start},
			"the Given, When or Then of "+criterion.ID):
		case !criterion.IsTestable():
			l.add(l.Errorf(criterion.Start, "untestable-criterion", "%s is not testable", criterion.ID).
				WithFix("state it with Given, When and Then"))
		}
		if !referenced[key] && !seen[key] {
			l.add(l.Errorf(criterion.Start, "uncovered-criterion", "no task says that it satisfies %s", criterion.ID).
				WithFix("name " + criterion.ID + " in a task's <done>"))
		}
		seen[key] = true
	}
}

func (l *linter) checkBoundaries() {
	warned := map[int]bool{}
	for _, entry := range l.Boundaries.ProseEntries {
		warned[entry.Offset] = true
		if !l.checkPlaceholder(entry, "this boundary") {
			l.add(l.Warnf(entry.Offset, "prose-boundary", "teddy cannot enforce the prose in this boundary, only paths").
				WithFix("start it with paths or globs, with any remark after a dash; or move it to SCOPE LIMITS"))
		}
	}
	for _, entry := range l.Boundaries.UnlabelledEntries {
		l.add(l.Warnf(entry.Offset, "unlisted-boundary",
			"this path is not under DO NOT CHANGE, so teddy does not protect it").
			WithFix("put it below `### DO NOT CHANGE`, or below `### SCOPE LIMITS`"))
	}
	for _, protected := range l.Boundaries.Protected {
		if file := strings.TrimPrefix(protected.Value, "/"); phases.IsOutsideProject(file) || isHomePath(protected.Value) {
			l.add(l.Warnf(protected.Offset, "outside-path", "%s is outside the project, so teddy cannot protect it",
				protected.Value).
				WithFix("give a path from the project's root"))
		} else if protected.AmbiguityReason != "" && !warned[protected.Offset] {
			warned[protected.Offset] = true
			l.add(l.Warnf(protected.Offset, "qualified-boundary", "a change to %s is recorded, not refused: %s",
				protected.Value, protected.AmbiguityReason).
				WithFix("list exactly the paths that must not change"))
		}
	}
}

func isHomePath(file string) bool {
	return strings.HasPrefix(file, "/home/") || strings.HasPrefix(file, "/Users/")
}
