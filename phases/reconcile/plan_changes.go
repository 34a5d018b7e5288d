package reconcile

import (
	"context"
	"fmt"

	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/status"
	"teddy/phases/store"
)

// planSnapshot is the state of a plan when it was last read.
type planSnapshot struct {
	state        phases.State
	title        string
	receiptHash  uint64         // changes only when teddy writes a stamp in this clone
	taskStatuses map[int]string // by task ID; nil unless the plan is active
}

// TaskWaiting is the status, in events, of a task that waits for user input.
const TaskWaiting = "waiting"

func newPlanSnapshot(state *store.PlanState) planSnapshot {
	snapshot := planSnapshot{state: state.State, title: state.Written.Title}
	if state.Approved != nil {
		snapshot.receiptHash = hashContent(state.Approved.Src)
	}
	if !state.State.IsActive() {
		return snapshot
	}
	snapshot.taskStatuses = map[int]string{}
	for _, stamp := range state.Progress.Tasks {
		snapshot.taskStatuses[stamp.ID] = string(stamp.Status)
	}
	for _, question := range status.ListQuestions(state, state.Schedule().ReadyTasks(state.Progress)) {
		snapshot.taskStatuses[question.Task] = TaskWaiting
	}
	return snapshot
}

// handlePlanChanges compares state with the snapshot in f. For each change, whichever process made it, it emits an
// event, fires the trigger and invalidates the dependent views and refusals.
func (r *Reactor) handlePlanChanges(
	ctx context.Context,
	f *fileState,
	state *store.PlanState,
	s savedFile,
	byGit bool,
) {
	previous, current := f.plan, newPlanSnapshot(state)
	f.plan = current
	receiptChanged := previous.receiptHash != current.receiptHash && previous.state != ""
	// A file that git merged, as in `pull --autostash`, differs from the index but is not newer than it.
	isLocalChange := receiptChanged && current.receiptHash != 0 ||
		!byGit && (r.project.Repo == nil || s.modTime.After(r.project.Repo.IndexModTime()))
	publish := func(event Event) {
		event.File, event.Plan = state.Path, state.ID
		r.emit(event)
		if isLocalChange && (event.Task == 0 || event.To != string(planfile.Cancelled)) {
			r.triggers.fireTrigger(ctx, event.To, event)
		}
	}
	if previous.state != phases.Unified && (previous.taskStatuses != nil || receiptChanged) {
		for _, event := range listTaskChangeEvents(state, previous, current) {
			publish(event)
		}
	}
	stateChanged := previous.state != current.state
	if stateChanged && (previous.state != "" || r.started && r.watching && state.State.IsOpen()) {
		event := newEventf(PlanStateChanged, "plan %s is %s", state.ID, describeState(state.State))
		event.From = string(previous.state)
		event.To = string(current.state)
		event.Next = status.NextAction(ctx, r.project, state)
		publish(event)
	}
	// The process that writes a stamp also refreshes the views.
	viewsRefreshed := receiptChanged && !state.Edited && previous.state != phases.Amending
	if !byGit && !viewsRefreshed && (stateChanged || previous.title != current.title) &&
		(state.State.IsOpen() || previous.state != "") {
		r.dirtyViews[state.DirectoryName()] = state.Path
	}
	if !byGit && stateChanged {
		r.invalidateRefusals(state.Path)
	}
	if receiptChanged {
		r.reopenProject()
	}
}

func listTaskChangeEvents(state *store.PlanState, previous, current planSnapshot) []Event {
	var events []Event
	for _, stamp := range state.Progress.Tasks {
		from, to := previous.taskStatuses[stamp.ID], current.taskStatuses[stamp.ID]
		if isNewTask := from == "" && to == string(planfile.Pending); to != from && to != "" && !isNewTask {
			events = append(
				events,
				Event{Kind: TaskStatusChanged, Task: stamp.ID, From: from, To: to, Message: describeTaskStatus(stamp, to)},
			)
		}
	}
	return events
}

func describeState(state phases.State) string {
	if state == phases.Draft {
		return "a draft"
	}
	return string(state)
}

func describeTaskStatus(stamp planfile.TaskStamp, status string) string {
	message := fmt.Sprintf("task %d (%s) is %s", stamp.ID, stamp.Label, status)
	switch status {
	case string(planfile.Done):
		return message + ", " + phases.DescribeOutcome(stamp)
	case string(planfile.Running):
		return message + ", held by " + stamp.Holder
	case string(planfile.Blocked):
		return message + ": " + stamp.Reason
	case TaskWaiting:
		return message + " for you"
	}
	return message
}
