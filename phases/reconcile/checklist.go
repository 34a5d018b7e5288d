package reconcile

import (
	"context"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/checkbox"
	"teddy/phases/project"
	"teddy/phases/store"
)

// checklistReconciler computes, for one version of a plan's file, the correct Progress list and the requests to
// execute. Its caller holds the project's lock.
type checklistReconciler struct {
	project      *project.Project
	state        *store.PlanState
	jobs         map[string]*job // the running and just-ended jobs, by entry key
	writtenByGit bool            // git has just checked the file out

	list       *checkbox.List
	hasPending bool // an earlier request of the plan is pending
	hasBarrier bool // a pending request is top-level, so all later requests must wait

	requests []checkbox.Line  // output: the requests to execute
	entries  []markdown.Entry // output: the correct Progress list
	events   []Event          // output: the events to emit after the list is written
}

func (c *checklistReconciler) reconcile(ctx context.Context) (err error) {
	if c.state.Written.HasConflict() { // the user must resolve the merge conflict first
		return nil
	}
	if c.list, err = checkbox.ReadPlan(ctx, c.project, c.state); err != nil {
		return err
	}
	for _, j := range c.jobs {
		if !j.ended {
			c.markPending(j.line)
		}
	}
	for _, line := range c.list.Lines {
		entry, err := c.reconcileLine(ctx, line)
		if err != nil {
			return err
		}
		if c.isEditedApproval(line) && !entry.Checked && entry.RefusalReason == "" {
			entry.RefusalReason = formatEditedReason(c.state)
		}
		c.entries = append(c.entries, entry)
	}
	return nil
}

func (c *checklistReconciler) isPlanEdited() bool {
	return c.state.Edited && c.state.State.IsOpen() && !c.list.Unmanaged
}

// isStaleSave reports whether an outdated editor buffer overwrote newer stamps.
func (c *checklistReconciler) isStaleSave() bool {
	return slices.ContainsFunc(
		c.list.Lines,
		func(line checkbox.Line) bool { return line.StampDiffers() && !c.isEditedApproval(line) },
	)
}

func (c *checklistReconciler) isEditedApproval(line checkbox.Line) bool {
	return line.Recorded.Key == planfile.ApprovedKey && c.isPlanEdited()
}

// markPending records that line's request is pending, so that the ticks of one save are executed in order.
func (c *checklistReconciler) markPending(line checkbox.Line) {
	c.hasPending = true
	c.hasBarrier = c.hasBarrier || !line.Recorded.Nested
}

func (c *checklistReconciler) reconcileLine(ctx context.Context, line checkbox.Line) (markdown.Entry, error) {
	j := c.jobs[line.Recorded.Key]
	switch {
	case j != nil && !j.ended:
		j.cancelIfUnticked(line)
		if line.Request != checkbox.None {
			return line.PendingEntry(), nil
		}
	case j != nil && j.resultAppliesTo(line, c.state) && j.err != nil:
		return c.refuseRequest(line, toRefusal(j.err)), nil
	case j != nil && j.resultAppliesTo(line, c.state) && line.Request == j.line.Request:
		return c.restoreEntry(line), nil // the job succeeded without adding a stamp
	case line.Request != checkbox.None:
		return c.scheduleRequest(ctx, line)
	}
	// Applied is ticked without a new stamp, so only the other lines distinguish a stale save from an untick.
	if line.IsUnticked() && (line.Recorded.Key != planfile.AppliedKey || !c.isStaleSave()) {
		return c.refuseRequest(line, newUntickRefusal(c.state, line)), nil
	}
	if line.StampDiffers() && !c.isEditedApproval(line) && !c.list.Unmanaged {
		c.addEvent(line, newEventf(Repaired, "restored the stamp of %s in plan %s", line.Name(), c.state.ID))
	}
	entry := c.restoreEntry(line)
	entry.RefusalReason = c.revalidateReason(ctx, line)
	return entry, nil
}

// restoreEntry returns line's recorded entry, with any note or reason that the user typed and teddy has not recorded
// yet.
func (c *checklistReconciler) restoreEntry(line checkbox.Line) markdown.Entry {
	entry := line.RestoredEntry()
	if stamp := c.state.Progress.Task(line.TaskID()); stamp != nil && stamp.Note == entry.Note {
		entry.Note = ""
	}
	if !c.isPlanEdited() && c.isLastAmendmentReason(entry.Reason) {
		entry.Reason = ""
	}
	return entry
}

func (c *checklistReconciler) isLastAmendmentReason(reason string) bool {
	if reason == "" {
		return false
	}
	logged := c.state.Plan().AmendmentReasons()
	return len(logged) > 0 && logged[len(logged)-1] == markdown.ToSingleLine(reason)
}

// scheduleRequest queues, defers, ignores or refuses line's request, and returns the entry to write.
func (c *checklistReconciler) scheduleRequest(ctx context.Context, line checkbox.Line) (markdown.Entry, error) {
	fromGit, err := isFromGit(ctx, c.project, c.list, line)
	refuse := func(code phases.Code, message string) (markdown.Entry, error) {
		return c.refuseRequest(line, phases.Refuse(c.state.LocateEntry(line.Recorded.Key), code, "%s", message).
			WithNext(c.list.Action(line))), nil
	}
	switch {
	case err != nil:
		return line.Written, err
	case fromGit && (c.state.Approved == nil || c.list.Unmanaged || c.writtenByGit):
		event := newEventf(
			Ignored,
			"the box of %s in plan %s came from git unchanged, so it is not a request",
			line.Name(),
			c.state.ID,
		)
		event.Code, event.Next = phases.CodeFromGit, c.list.Action(line)
		c.addEvent(line, event)
		return line.PendingEntry(), nil
	case fromGit:
		return refuse(phases.CodeFromGit, "this line came from git unchanged, so it is not a request; "+
			"to make one, edit it again and keep this message")
	case c.project.IsLocked(store.RunnerLock):
		return c.refuseRequest(line, c.list.RefuseWhileAgentsRun(line)), nil
	case line.Request == checkbox.Block && line.Written.Checked && !line.Recorded.Checked:
		return refuse(phases.CodeAmbiguousTick, "a task cannot be both ticked and blocked")
	case c.tickPredatesEdit(line):
		return c.restoreEntry(line), nil
	case (line.Request == checkbox.Unify || line.Request == checkbox.Block) && c.isStaleSave():
		return refuse(phases.CodeStaleSave, "this was saved over newer stamps; reload the file, and ask again")
	case c.hasBarrier, c.hasPending && line.Request == checkbox.Unify:
		c.markPending(line)
		return line.PendingEntry(), nil
	}
	if line.Recorded.Nested {
		refusal := c.previewRequest(ctx, line)
		if refusal != nil && refusal.Code == phases.CodeNotReady && c.mayBecomeReady(ctx) {
			return line.PendingEntry(), nil
		} else if refusal != nil {
			return c.refuseRequest(line, refusal), nil
		}
	}
	c.markPending(line)
	c.requests = append(c.requests, line)
	return line.PendingEntry(), nil
}

// mayBecomeReady reports whether a dependency may complete soon: another request is pending, or a ticked task is about
// to start.
func (c *checklistReconciler) mayBecomeReady(ctx context.Context) bool {
	c.hasPending = c.hasPending || slices.ContainsFunc(c.list.Lines, func(line checkbox.Line) bool {
		if line.Request != checkbox.Finish || c.jobs[line.Recorded.Key] != nil || c.previewRequest(ctx, line) != nil {
			return false
		}
		fromGit, err := isFromGit(ctx, c.project, c.list, line)
		return err == nil && !fromGit
	})
	return c.hasPending
}

// tickPredatesEdit reports whether line's tick is the one that approved the plan, saved again with an edit from a stale
// editor buffer. A tick is new only if it follows teddy's notice that the plan was edited.
func (c *checklistReconciler) tickPredatesEdit(line checkbox.Line) bool {
	if !c.isEditedApproval(line) || line.Written.RefusalReason != "" {
		return false
	}
	if line.Request == checkbox.Amend && !c.isLastAmendmentReason(line.Written.Reason) {
		return false
	}
	return planfile.Parse(c.state.Path, c.list.ReadLastRefusedText(c.project)).Digest() != c.state.Written.Digest()
}

// refuseRequest adds a Refused event and returns line's reverted entry, which keeps the user's note and reason.
func (c *checklistReconciler) refuseRequest(line checkbox.Line, refusal *phases.Refusal) markdown.Entry {
	recorded := c.restoreEntry(line)
	line.Written.Note, line.Written.Reason = recorded.Note, recorded.Reason
	entry := line.RefusedEntry(refusal)
	c.addEvent(line, Event{Kind: Refused}.withRefusal(refusal))
	return entry
}

func (c *checklistReconciler) addEvent(line checkbox.Line, event Event) {
	event.File = c.state.Path
	event.Line = c.state.LocateEntry(line.Recorded.Key).Line
	event.Plan = c.state.ID
	event.Task = line.TaskID()
	c.events = append(c.events, event)
}

func (c *checklistReconciler) previewRequest(ctx context.Context, line checkbox.Line) *phases.Refusal {
	return previewRequest(ctx, c.project, c.state, c.list, line)
}
