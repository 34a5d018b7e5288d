package store

import (
	"strconv"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
)

// PlanState is a plan with its derived state.
type PlanState struct {
	mdstate.PlanFile
	State    phases.State
	Written  *planfile.Plan    // the file as it is now
	Approved *planfile.Plan    // the text in the receipt; nil if this clone has none
	Progress planfile.Progress // the trusted stamps
	Edited   bool              // Written differs from Approved
	Missing  bool              // the file is gone, and Written is the receipt

	frozen *planfile.Plan // Approved, with the commands and paths that the receipt froze
}

// Plan returns the plan that teddy acts on: the approved one, with its frozen commands and paths, if there is one.
func (state *PlanState) Plan() *planfile.Plan {
	if state.frozen != nil && state.Progress.Approved != nil {
		return state.frozen
	}
	return state.Written
}

// SetApproved sets Approved to plan, and freezes its commands and paths as currently parsed.
func (state *PlanState) SetApproved(plan *planfile.Plan) { state.Approved, state.frozen = plan, plan }

func (state *PlanState) dropReceipt() { state.Approved, state.frozen, state.Edited = nil, nil, false }

// IsConfigApproved reports whether the commands of CONFIG.md are those that were approved with the plan.
func (state *PlanState) IsConfigApproved(config *configfile.Config) bool {
	return state.Progress.Approved != nil && stamps.MatchesHash(state.Progress.Approved.Config, config.Digest())
}

// Schedule returns the schedule of state.Plan().
func (state *PlanState) Schedule() phases.Schedule { return phases.NewSchedule(state.Plan()) }

// LocateEntry returns the location of the Progress entry with key, or the start of the file if there is none.
func (state *PlanState) LocateEntry(key string) markdown.SourceLocation {
	entry, _ := state.Written.Checklist.Entry(key)
	return state.Written.Locate(entry.Offset)
}

// LocateTask returns the location of the Progress entry of task id.
func (state *PlanState) LocateTask(id int) markdown.SourceLocation {
	return state.LocateEntry(strconv.Itoa(id))
}

// CheckAction lints the plan.
func (state *PlanState) CheckAction() phases.Action { return phases.OpCheck.Action(state.Path) }

// NoteRecipient returns the label with which STATE.md addresses a note to role.
func (state *PlanState) NoteRecipient(role string) string { return state.ID + " " + role }

// Task returns a task and its stamp, or refuses an id that the plan does not have.
func (state *PlanState) Task(id int) (planfile.Task, *planfile.TaskStamp, error) {
	task, stamp := state.Plan().Task(id), state.Progress.Task(id)
	switch {
	case stamp != nil && stamp.Status == planfile.Cancelled:
		return planfile.Task{}, nil, phases.Refuse(state.LocateTask(id), phases.CodeNoTask, "task %d was cancelled", id).
			WithNext(phases.OpStatus.Action())
	case task == nil || stamp == nil:
		return planfile.Task{}, nil,
			phases.Refuse(state.LocateEntry(planfile.AppliedKey), phases.CodeNoTask, "plan %s has no task %d", state.ID, id).
				WithNext(phases.OpStatus.Action())
	}
	return *task, stamp, nil
}
