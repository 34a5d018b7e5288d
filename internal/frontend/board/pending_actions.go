package board

import (
	"context"
	"fmt"
	"slices"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

// pendingAction is an item in "Waiting for you": an action that only the user can take.
type pendingAction struct {
	Subject, Text string
	Link          string
	Command       phases.Action
	IsBlocker     bool
}

// maxActionsPerKind limits the pending actions of each kind, so that one kind does not hide the others.
const maxActionsPerKind = 3

func (pg *page) addPendingActions(ctx context.Context, p *project.Project, entries []*planEntry) error {
	active, err := store.ActivePlan(ctx, p)
	if active != nil {
		pg.addPlanActions(status.GetPlanStatus(ctx, p, active))
	}
	pg.recordError(err)

	drafts := slices.DeleteFunc(slices.Clone(entries), func(e *planEntry) bool { return e.State != phases.Draft })
	if len(drafts) > maxActionsPerKind {
		draftSearch := pg.Location
		draftSearch.Search = "draft"
		pg.addAction(
			pendingAction{
				Subject: phases.Pluralize(len(drafts), "draft"),
				Text:    "await approval",
				Link:    draftSearch.PlanURL(drafts[0].ID, 0),
			},
		)
		drafts = nil
	}
	for _, draft := range drafts {
		pg.addAction(
			pendingAction{
				Subject: "Draft " + draft.ID,
				Text:    draft.Title,
				Link:    pg.Location.PlanURL(draft.ID, 0),
				Command: phases.OpApprove.Action(draft.ID),
			},
		)
	}

	src, err := p.Read(mdstate.StateFile)
	blockers := statefile.Parse(mdstate.StateFile, src).Notes(statefile.Blocker)
	if omittedCount := len(blockers) - maxActionsPerKind; omittedCount > 0 {
		blockers = append(
			blockers[omittedCount:],
			statefile.Note{Text: fmt.Sprintf("and %d more in %s", omittedCount, mdstate.StateFile)},
		)
	}
	for _, blocker := range blockers {
		pg.addAction(pendingAction{Subject: "Blocker", Text: blocker.Text, IsBlocker: true})
	}
	return err
}

func (pg *page) addAction(r pendingAction) { pg.Waiting = append(pg.Waiting, r) }

func (pg *page) addPlanActions(status status.Status) {
	addTaskAction := func(id int, text string, command phases.Action, isBlocker bool) {
		pg.addAction(pendingAction{fmt.Sprint("Task ", id), text, pg.Location.PlanURL(status.Plan, id), command, isBlocker})
	}
	for _, request := range status.Waiting {
		addTaskAction(request.Task, request.Text, phases.AnswerAction(request.Task), false)
	}
	blocked := false
	for _, task := range status.Tasks {
		switch {
		case task.Status == planfile.Blocked:
			addTaskAction(task.ID, "Blocked: "+task.Reason, phases.OpRetryTask.ForTask(task.ID), true)
			blocked = true
		case task.Expired:
			addTaskAction(task.ID, "Its agent is gone; the work is kept", phases.OpResume.Action(), false)
		case task.Status == planfile.Running && !task.Waiting:
			pg.limitRefreshInterval(taskRefreshSeconds)
		}
	}
	planAction := pendingAction{
		Subject: "Plan " + status.Plan,
		Link:    pg.Location.PlanURL(status.Plan, 0),
		Command: status.Next,
	}
	if status.State == phases.Amending {
		planAction.Text = "It was edited, so claims are paused until you accept the amendment"
	} else if status.State == phases.Applied && !blocked {
		planAction.Text = "The work is done and awaits your review"
	}
	if planAction.Text != "" {
		pg.addAction(planAction)
	}
}
