package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/checkbox"
	"teddy/phases/project"
	"teddy/phases/store"
)

const ticketsDir = mdstate.Dir + "/tickets"

// protectStamps returns the reason to refuse an edit of one of teddy's own files, or "".
// An agent may write plans and tick a task, which is only a request.
func protectStamps(ctx context.Context, target editTarget, e edit) string {
	switch {
	case phases.MatchesPath(mdstate.RuntimeDir, target.file) && !e.isRemoval:
		return target.file + " is teddy's own record, which only teddy writes."
	case phases.MatchesPath(mdstate.PhasesDir, target.file) &&
		strings.HasSuffix(strings.ToUpper(target.file), "SUMMARY.MD") &&
		!pathExists(target.path):
		return "a SUMMARY says that a plan was checked and merged, so only `teddy unify` writes one."
	case e.isRemoval && containsStampedPlan(ctx, target):
		return target.file + " holds a plan's stamps, which only teddy changes. To give the plan up, " +
			"ask the user to run `teddy cancel`."
	case !mdstate.IsPlanPath(target.file) && !phases.MatchesPath(ticketsDir, target.file):
		return ""
	}
	src, _ := mdstate.ReadFile(target.path, target.file)
	before := parseProgressEntries(string(src))
	text, exact := e.applyTo(string(src))
	after := parseProgressEntries(text)
	if !exact {
		if len(e.replacements) == 0 {
			if slices.ContainsFunc(before, isStamped) || containsTick(e.script) {
				return "teddy cannot tell what this does to the stamps in " + target.file + ". " +
					"Change the plan's text with your edit tool, and leave its Progress list to teddy."
			}
			return ""
		}
		before, after = nil, nil
		for _, s := range e.replacements {
			before = append(before, parseProgressEntries("## Progress\n\n"+s.oldText)...)
			after = append(after, parseProgressEntries("## Progress\n\n"+s.newText)...)
		}
	}
	if label := findTamperedEntry(before, after, phases.MatchesPath(ticketsDir, target.file)); label != "" {
		return fmt.Sprintf("this would change the line %q in the Progress list of %s. Only teddy writes stamps, "+
			"and only a person ticks Approved or Unified. Leave that list as it is; `teddy status` names the command to run.",
			label, target.file)
	}
	if task := findAnsweredTask(ctx, target, src, before, after); task != "" {
		return fmt.Sprintf("task %s waits for a person, and a tick would answer for them. Ask the user, "+
			"who runs `teddy answer %[1]s \"TEXT\"`.", task)
	}
	return ""
}

// containsTick reports whether script contains a ticked checkbox, with or without escaped brackets.
func containsTick(script string) bool {
	return strings.Contains(strings.ReplaceAll(strings.ToLower(script), `\`, ""), "x]")
}

// findAnsweredTask returns the ID of a task that waits for a human answer and is ticked in after but not in before,
// or "".
func findAnsweredTask(ctx context.Context, target editTarget, src []byte, before, after []markdown.Entry) string {
	if !mdstate.IsPlanPath(target.file) {
		return ""
	}
	state, _ := store.LoadPlanText(ctx, target.project, target.project.PlanFileAt(target.file), src)
	for _, entry := range after {
		old, _ := (markdown.Checklist{Entries: before}).Entry(entry.Key)
		if state != nil && entry.Checked && !old.Checked && checkbox.RequestForTick(state, entry) == checkbox.Answer {
			return entry.Key
		}
	}
	return ""
}

// findHumanOnlyTick describes the first human-only action that a ticked checkbox requests from `teddy sync`, or
// returns "".
func findHumanOnlyTick(ctx context.Context, p *project.Project) string {
	files, _ := p.ListPlans()
	actions := make([]string, len(files))
	// Ignore read errors: `teddy sync` reports them.
	_ = store.ForEachPlan(ctx, p, files, store.SkipUnified, func(i int, state *store.PlanState, _ error) {
		if state != nil && state.State.IsOpen() {
			actions[i] = describeHumanOnlyTick(ctx, p, state)
		}
	})
	if action := cmp.Or(actions...); action != "" {
		return action + ", as a ticked box asks"
	}
	return ""
}

// describeHumanOnlyTick describes the first human-only request in the checkboxes of state, or returns "".
func describeHumanOnlyTick(ctx context.Context, p *project.Project, state *store.PlanState) string {
	list, _ := checkbox.ReadPlan(ctx, p, state)
	for _, line := range list.Requests() {
		if privilege, description := list.Action(line).RequiredPrivilege(); privilege == phases.HumanOnly {
			return strings.Replace(description, "a plan", "plan "+state.ID, 1)
		}
	}
	return ""
}

func containsStampedPlan(ctx context.Context, dir editTarget) bool {
	state, _ := store.LatestPlan(ctx, dir.project)
	return state != nil && state.Progress.Approved != nil && phases.MatchesPath(dir.file, state.Path)
}

// parseProgressEntries returns the checkbox entries of the Progress list in text.
func parseProgressEntries(text string) []markdown.Entry {
	return markdown.Parse("", []byte(text)).Checklist("progress").Entries
}

func isStamped(entry markdown.Entry) bool { return entry.Stamp != "" || len(entry.Details) > 0 }

// findTamperedEntry returns the label of an entry whose stamp changes, that is stamped and gets unticked, or that
// gets a tick which only a human may set. It returns "" if there is none.
func findTamperedEntry(before, after []markdown.Entry, isTicket bool) string {
	oldList, newList := markdown.Checklist{Entries: before}, markdown.Checklist{Entries: after}
	for _, entry := range slices.Concat(before, after) {
		if !isTicket && !entry.Nested &&
			!slices.Contains([]string{planfile.ApprovedKey, planfile.AppliedKey, planfile.UnifiedKey}, entry.Key) {
			continue // an entry that teddy does not manage
		}
		old, _ := oldList.Entry(entry.Key)
		changed, _ := newList.Entry(entry.Key)
		isRequest := !isTicket && (entry.Nested || entry.Key == planfile.AppliedKey)
		if old.Stamp != changed.Stamp || !slices.Equal(old.Details, changed.Details) ||
			old.Checked && !changed.Checked && isStamped(old) || changed.Checked && !old.Checked && !isRequest {
			return entry.Label
		}
	}
	return ""
}
