package reconcile

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/checkbox"
	"teddy/phases/store"
)

// The refusal reason beside a box ends in its code, which tells a later run how to revalidate it.

var (
	// transientCodes are the refusals that the next save clears.
	transientCodes = []phases.Code{
		phases.CodeStaleSave,
		phases.CodeTeammatesRunning,
		phases.CodeStamped,
		phases.CodeNotSettled,
		phases.CodeAmbiguousTick,
		phases.CodeNoReason,
		phases.CodeFailed,
	}
	// previewCodes are the refusals that previewRequest can detect for a started plan. The others result from running a
	// command, and remain until the box is ticked again.
	previewCodes = []phases.Code{
		phases.CodeWrongState, phases.CodeWrongBranch, phases.CodeInterrupted, phases.CodeSettingsChanged, phases.CodeInvalid,
		phases.CodeDuplicateID, phases.CodeNoTask, phases.CodeNotReady, phases.CodeHeld, phases.CodeBlocked,
		phases.CodeNeedsPerson, phases.CodeNoAgent, phases.CodeUnknownAgent, phases.CodeMissingAgent,
	}
)

// revalidateReason returns the refusal reason that line should show, or "" if it no longer applies.
func (c *checklistReconciler) revalidateReason(ctx context.Context, line checkbox.Line) string {
	reason := line.Written.RefusalReason
	code := checkbox.ParseCode(reason)
	switch {
	case reason == "" || code == phases.CodeEditedPlan || line.StampDiffers():
		return ""
	case code == phases.CodeTeammatesRunning && c.project.IsLocked(store.RunnerLock):
		return reason
	case line.Recorded.Checked || !c.state.State.IsOpen() || slices.Contains(transientCodes, code):
		if bytes.Equal(c.list.ReadLastRefusedText(c.project), c.state.Written.Src) {
			return reason
		}
		return ""
	case code == phases.CodeFromGit:
		return reason
	case (code == phases.CodeNeedsNote || code == phases.CodeNoChange) && line.Written.Note != "":
		return ""
	}
	if line.Recorded.Nested && line.Written.Reason != "" { // a refused Block request leaves its reason on the line
		refusal := c.previewRequest(ctx, line.WithRequest(checkbox.Block))
		if refusal != nil && strings.HasPrefix(reason, checkbox.FormatCause(refusal)) {
			return reason
		}
	}
	switch refusal := c.previewRequest(ctx, line.WithRequest(checkbox.RequestForTick(c.state, line.Recorded))); {
	case refusal == nil && c.state.Progress.Started != nil && line.Recorded.Key != planfile.ApprovedKey &&
		!slices.Contains(previewCodes, code):
		return reason
	case refusal == nil || refusal.Code != code:
		return ""
	case strings.HasPrefix(reason, checkbox.FormatCause(refusal)):
		return reason
	default:
		return line.FormatRefusal(refusal)
	}
}

// formatEditedReason returns the reason that is shown beside Approved while the plan differs from the approved text.
func formatEditedReason(state *store.PlanState) string {
	if state.State == phases.Amending {
		return checkbox.AppendCode(
			"the plan was edited after APPLY started; to accept that, add `— reason: WHY` and tick again",
			phases.CodeEditedPlan,
		)
	}
	return checkbox.AppendCode(
		"the plan was edited after it was approved; tick again to approve it as it is now",
		phases.CodeEditedPlan,
	)
}

// newUntickRefusal returns the refusal for unticking a stamped line.
func newUntickRefusal(state *store.PlanState, line checkbox.Line) *phases.Refusal {
	refusal := phases.Refuse(state.LocateEntry(line.Recorded.Key), phases.CodeStamped,
		"unticking %s undoes nothing", line.Name())
	switch {
	case state.State == phases.Unified:
		return refusal.WithNext(phases.OpRollback.Action(state.ID))
	case !state.State.IsOpen():
		return refusal.WithNext(phases.NewPlanAction())
	case line.Recorded.Nested:
		refusal.Message += "; add a task that changes its work"
		return refusal.WithNext(phases.AmendAction())
	}
	return refusal.WithNext(phases.OpCancel.Action(state.ID))
}
