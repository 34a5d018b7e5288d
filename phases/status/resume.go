package status

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/lint"
	"teddy/phases/project"
	"teddy/phases/store"
)

// ResumeInfo is the next step, with an explanation.
type ResumeInfo struct {
	State       phases.State  `json:"state"`
	Plan        string        `json:"plan"`
	Explanation string        `json:"why"`
	Next        phases.Action `json:"next"`
}

// GetResumeInfo returns the next step after an interruption. It has no side effects.
func GetResumeInfo(ctx context.Context, p *project.Project) (ResumeInfo, error) {
	status, err := GetProjectStatus(ctx, p)
	if err != nil {
		return ResumeInfo{}, err
	}
	info := ResumeInfo{
		status.State,
		status.Plan,
		strings.Join(append([]string{describeStatus(status)}, status.Warnings...), "\n"),
		status.Next,
	}
	if entry, _ := store.ReadJournal(p); entry != nil {
		info.Explanation = "`" + entry.ResumeAction().String() + "` was interrupted; running it again finishes it."
	} else if status.State == phases.Draft || status.State == phases.Amending {
		state, err := store.LoadPlan(ctx, p, p.PlanFileAt(status.Path))
		if err != nil {
			return info, err
		}
		diagnostics, err := lint.CheckPlan(ctx, p, state)
		if errs := markdown.FilterErrors(diagnostics); len(errs) > 0 {
			info.Explanation = fmt.Sprintf("Plan %s has %s to fix.", state.ID, phases.Pluralize(len(errs), "error"))
			info.Next = state.CheckAction()
		}
		return info, err
	}
	return info, nil
}

func describeStatus(status Status) string {
	doneCount := 0
	for _, task := range status.Tasks {
		if task.Status == planfile.Done {
			doneCount++
		}
	}
	text := fmt.Sprintf(
		"Plan %s is %s, with %d of %s done.",
		status.Plan,
		status.State,
		doneCount,
		phases.Pluralize(len(status.Tasks), "task"),
	)
	blockedIndex := slices.IndexFunc(status.Tasks, func(t TaskStatus) bool { return t.Status == planfile.Blocked })
	switch {
	case status.State == phases.Idle:
		return fmt.Sprintf("No plan is open; %d of %d are unified.", status.Plans.Unified, status.Plans.Total)
	case status.State == phases.Draft:
		return "Plan " + status.Plan + " awaits approval."
	case status.State == phases.Approved:
		return "Plan " + status.Plan + " is approved, and has not started."
	case status.State == phases.Amending:
		return text + " It was edited, so claims are paused."
	case len(status.Waiting) > 0:
		return fmt.Sprintf(
			"%s Task %d waits for you: %s\n%s",
			text,
			status.Waiting[0].Task,
			status.Waiting[0].Text,
			AnswerHint,
		)
	case slices.ContainsFunc(status.Tasks, func(t TaskStatus) bool { return t.Expired }):
		return text + " Its agents were stopped; their work is kept."
	case blockedIndex >= 0:
		return fmt.Sprintf(
			"%s Task %d is blocked: %s",
			text,
			status.Tasks[blockedIndex].ID,
			status.Tasks[blockedIndex].Reason,
		)
	}
	return text
}
