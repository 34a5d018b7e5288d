package checkbox

import (
	"context"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// ReadPlan pairs each Progress entry of a plan with its recorded entry. That comes from the receipt or, if the
// plan is another clone's, closed, on another branch or has a duplicate id, from the entry's own stamp.
func ReadPlan(ctx context.Context, p *project.Project, state *store.PlanState) (*List, error) {
	written := state.Written
	list := &List{
		Doc: written.Doc, written: written.Checklist, render: written.WithEntries,
		refusedTextFile: "runs/" + store.SanitizeRefName(state.ID) + "/answered.txt",
		parse:           func(src []byte) markdown.Checklist { return planfile.Parse(state.Path, src).Checklist },
		action:          func(line Line) phases.Action { return planRequestAction(state.ID, line) },
	}
	onBranch, err := store.IsOnPlanBranch(ctx, p, state)
	list.Unmanaged = !onBranch ||
		state.Approved == nil &&
			(!state.State.IsOpen() || written.Progress.Approved != nil || written.Progress.Started != nil)
	if !list.Unmanaged && state.Edited {
		_, duplicate := store.FindPlan(ctx, p, state.ID)
		list.Unmanaged = duplicate != nil
	}
	progress := state.Progress
	if list.Unmanaged {
		progress = written.Progress
	}
	for _, recorded := range progress.Entries() {
		entry, found := written.Checklist.Entry(recorded.Key)
		if list.Unmanaged && !found {
			continue
		} else if list.Unmanaged {
			recorded.Label, recorded.Stamp, recorded.Details = entry.Label, entry.Stamp, entry.Details
		}
		withdrawn := list.Unmanaged && state.State == phases.Draft && !entry.Checked
		if recorded.Key == planfile.ApprovedKey && (state.State == phases.Amending || withdrawn) {
			recorded.Checked, recorded.Stamp = false, ""
		}
		line := Line{Recorded: recorded, Written: entry}
		list.Lines = append(list.Lines, line.WithRequest(parsePlanRequest(state, line)))
	}
	return list, err
}

// parsePlanRequest returns the request of line. A tick with a completed stamp is not a request: it was typed,
// pulled or saved from a stale editor buffer.
func parsePlanRequest(state *store.PlanState, line Line) Request {
	switch {
	case line.hasTypedBlock():
		return Block
	case line.IsUnticked() && line.Recorded.Key == planfile.ApprovedKey && state.State == phases.Approved:
		return Withdraw
	case !line.Written.Checked || line.Recorded.Checked:
		return None
	}
	var stamped bool
	switch written := state.Written.Progress; line.Recorded.Key {
	case planfile.ApprovedKey:
		// A command that stamps a task restores the old approval stamp, next to the refusal text and any reason.
		givesReason := state.State == phases.Amending && line.Written.Reason != "" && line.Written.RefusalReason == ""
		stamped = written.Approved != nil && !givesReason
	case planfile.AppliedKey:
		stamped = line.StampDiffers() && (written.Started != nil || line.Recorded.Stamp != "")
	case planfile.UnifiedKey:
		stamped = written.Unified != nil
	default:
		stamp := written.Task(line.TaskID())
		stamped = stamp == nil || stamp.Status == planfile.Done
	}
	if stamped {
		return None
	}
	return RequestForTick(state, line.Recorded)
}

// RequestForTick returns the request that ticking entry would make.
func RequestForTick(state *store.PlanState, entry markdown.Entry) Request {
	switch entry.Key {
	case planfile.ApprovedKey:
		if state.State == phases.Amending {
			return Amend
		}
		return Approve
	case planfile.AppliedKey:
		return Apply
	case planfile.UnifiedKey:
		return Unify
	}
	task, stamp, err := state.Task(Line{Recorded: entry}.TaskID())
	if err == nil && state.State.IsActive() &&
		(stamp.PendingQuestion != "" || task.IsCheckpoint() && stamp.Status == planfile.Pending) {
		return Answer
	}
	return Finish
}

func planRequestAction(plan string, line Line) phases.Action {
	switch line.Request {
	case Approve:
		return phases.OpApprove.Action(plan)
	case Amend:
		return phases.AmendAction()
	case Apply:
		return phases.OpApply.Action(plan)
	case Finish:
		return phases.OpFinishTask.ForTask(line.TaskID())
	case Answer:
		return phases.AnswerAction(line.TaskID())
	case Block:
		return phases.OpBlockTask.ForTask(line.TaskID()).WithReasonPlaceholder()
	case Unify:
		return phases.OpUnify.Action(plan)
	default:
		return phases.OpStatus.Action() // no command withdraws
	}
}
