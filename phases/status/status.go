// Package status computes the status of a project or a plan, and the next step. It has no side effects.
package status

import (
	"context"
	"fmt"
	"slices"
	"time"

	"teddy/internal/adapter/git"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// Status is the status of a project.
type Status struct {
	State     phases.State      `json:"state"`
	Plan      string            `json:"plan"` // "" when idle
	Title     string            `json:"title,omitempty"`
	Path      string            `json:"path,omitempty"`
	Branch    string            `json:"branch,omitempty"`
	Checkout  string            `json:"checkout,omitempty"` // a solo plan's own branch, while it is checked out
	Next      phases.Action     `json:"next"`
	Tasks     []TaskStatus      `json:"tasks"`
	Waiting   []Question        `json:"waiting"`
	Worktrees map[string]string `json:"worktrees"`
	Plans     PlanCount         `json:"plans"`
	Warnings  []string          `json:"warnings,omitempty"`
}

// PlanCount counts a project's plans.
type PlanCount struct {
	Total   int `json:"total"`
	Unified int `json:"unified"`
}

// TaskStatus is the status of a task.
type TaskStatus struct {
	ID                int                 `json:"id"`
	Name              string              `json:"name"`
	Role              string              `json:"role"`
	Wave              int                 `json:"wave"`
	Status            planfile.TaskStatus `json:"status"`
	UnmetDependencies []int               `json:"needs,omitempty"` // the dependencies that are not done
	Ready             bool                `json:"ready"`
	Waiting           bool                `json:"waiting,omitzero"` // for a person
	Holder            string              `json:"holder,omitempty"`
	Expired           bool                `json:"expired,omitzero"`
	Attempts          int                 `json:"attempts,omitzero"`
	Evidence          string              `json:"evidence,omitempty"` // verified or attested
	Commit            string              `json:"commit,omitempty"`
	Reason            string              `json:"reason,omitempty"`
	Started           time.Time           `json:"started,omitzero"`
	Seconds           float64             `json:"seconds,omitzero"`
}

// GetProjectStatus lists the plan directories and reads the current plan. It takes no lock and runs no command.
func GetProjectStatus(ctx context.Context, p *project.Project) (Status, error) {
	files, err := p.ListPlans()
	if err != nil {
		return Status{}, err
	}
	state, err := store.CurrentPlan(ctx, p, files)
	if err != nil {
		return Status{}, err
	}
	status := Status{State: phases.Idle, Worktrees: map[string]string{}}
	if state != nil {
		if status = GetPlanStatus(ctx, p, state); len(store.FilterByID(files, state.ID)) > 1 && !state.State.IsActive() {
			status.Next, status.Warnings = phases.OpRenumber.Action(), append(status.Warnings, "two plans have the id "+state.ID)
		}
	} else {
		status.Next = IdleAction(p)
	}
	if state == nil && len(files) > 0 {
		last := files[len(files)-1]
		if summary, _ := p.Read(last.SummaryPath()); planfile.IsFailedSummary(summary) {
			status.Warnings = []string{
				fmt.Sprintf("plan %s ended in a FAIL; its phase stays open until a plan with `fixes: [%[1]s]` passes", last.ID),
			}
		}
	}
	status.Plans.Total = len(files)
	for _, file := range files {
		if file.HasSummary && (state == nil || file.Path != state.Path) {
			status.Plans.Unified++
		}
	}
	return status, nil
}

// GetPlanStatus returns a Status with only the fields that describe the plan in state.
func GetPlanStatus(ctx context.Context, p *project.Project, state *store.PlanState) Status {
	plan, schedule := state.Plan(), state.Schedule()
	var ready []planfile.Task
	if state.State == phases.Applying {
		ready = schedule.ReadyTasks(state.Progress)
	}
	status := Status{
		State: state.State, Plan: state.ID, Title: state.Written.Title, Path: state.Path, Next: NextAction(ctx, p, state),
		Waiting: ListQuestions(state, ready), Worktrees: map[string]string{}, Warnings: listWarnings(state),
	}
	if state.Progress.Started != nil {
		status.Branch = state.Progress.Started.Branch
		if solo := store.RoleBranch(p, state.ID, phases.SoloRole); plan.IsSolo() && p.Repo != nil {
			if branch, _ := p.Repo.CurrentBranch(ctx); branch == solo {
				status.Checkout = solo
			}
		}
	}
	for _, stamp := range state.Progress.Tasks {
		row := TaskStatus{
			ID:                stamp.ID,
			Name:              stamp.Label,
			Status:            stamp.Status,
			UnmetDependencies: schedule.UnmetDependencies(stamp.ID, state.Progress),
			Ready:             slices.ContainsFunc(ready, func(t planfile.Task) bool { return t.ID == stamp.ID }),
			Waiting:           slices.ContainsFunc(status.Waiting, func(q Question) bool { return q.Task == stamp.ID }),
			Holder:            stamp.Holder,
			Expired:           store.IsLeaseExpired(p, stamp),
			Attempts:          len(stamp.Attempts),
			Commit:            git.AbbreviateHash(stamp.Commit),
			Reason:            stamp.Reason,

			Seconds: stamps.RoundDuration(stamp.Duration).Seconds(),
		}
		if stamp.Holder != "" {
			row.Started = stamp.Started.UTC().Truncate(time.Millisecond)
		}
		if task := plan.Task(stamp.ID); task != nil {
			row.Role, row.Wave = task.Role.Value, task.Wave
		}
		if stamp.Status == planfile.Done {
			row.Evidence = phases.DescribeOutcome(stamp)
		}
		status.Tasks = append(status.Tasks, row)
	}
	for _, worktree := range p.ListWorktrees() {
		if worktree.Plan == state.ID {
			status.Worktrees[project.RoleDisplayName(worktree.Role)] = p.RootInCheckout(worktree.Repo)
			if worktree.Role == phases.IntegrationRole && worktree.Repo.OperationInProgress() != "" {
				status.Warnings = append(
					status.Warnings,
					"the integration worktree has a merge conflict; resolve it there and commit",
				)
			}
		}
	}
	return status
}

func listWarnings(state *store.PlanState) []string {
	var warnings []string
	if errs := markdown.FilterErrors(state.Written.Problems); len(errs) > 0 {
		warnings = append(warnings, errs[0].Error())
	}
	switch approval := state.Written.Progress.Approved; {
	case state.Missing:
		warnings = append(warnings, state.Path+" is missing; the next command that writes restores it")
	case state.State == phases.Draft && state.Edited:
		warnings = append(warnings, "the plan was edited after it was approved")
	case state.State == phases.Draft && approval != nil:
		warnings = append(
			warnings,
			fmt.Sprintf("the stamp says that %s approved it, but this clone has no receipt for that", approval.By),
		)
	}
	return warnings
}
