package reconcile

import (
	"cmp"
	"context"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/checkbox"
	"teddy/phases/gate"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/unify"
)

// executeRequest executes line's request as the matching command would.
func executeRequest(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	list *checkbox.List,
	line checkbox.Line,
	emit func(Event),
) (err error) {
	var approved *plan.Proposal
	confirm := func(proposal *plan.Proposal) error {
		approved = proposal
		return requireSettingsShown(ctx, p, state, list, line, proposal)
	}
	svc := service.New(p)
	switch line.Request {
	case checkbox.Approve:
		_, err = svc.Perform(ctx, p.Actor, plan.ApproveRequest{Plan: state}, confirm)
	case checkbox.Amend:
		_, err = svc.Perform(
			ctx,
			p.Actor,
			plan.AmendRequest{Plan: state, Reason: line.Written.Reason},
			func(a *plan.Amendment) error { return confirm(a.Proposal) },
		)
	case checkbox.Withdraw:
		_, err = svc.Execute(ctx, p.Actor, plan.WithdrawRequest{Plan: state}, "")
	case checkbox.Apply:
		err = executeApply(ctx, p, state)
	case checkbox.Finish:
		_, err = svc.Execute(ctx, p.Actor, newFinishRequest(state, line), "")
	case checkbox.Answer:
		_, err = svc.Execute(ctx, p.Actor, apply.AnswerRequest{Plan: state, ID: line.TaskID(), Text: line.Written.Note}, "")
	case checkbox.Block:
		_, err = svc.Execute(ctx, p.Actor, newBlockRequest(state, line), "")
	case checkbox.Unify:
		_, err = svc.Perform(ctx, p.Actor, &unify.Request{Plan: state}, func(review *unify.Review) error {
			for _, deviation := range review.Deviations {
				p.Warn("%s", deviation)
			}
			return nil
		})
	case checkbox.None, checkbox.Advance:
	}
	if err == nil && approved != nil {
		emit(newApprovedCommandsEvent(state, approved))
	}
	return err
}

// previewRequest returns the refusal that a line's request would get before anything runs or changes, or nil. It takes
// no lock.
func previewRequest(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	list *checkbox.List,
	line checkbox.Line,
) *phases.Refusal {
	// The existing refusal is being revalidated, so it must not affect the result.
	line.Written.RefusalReason = ""
	var err error
	if !line.Recorded.Nested {
		err = requireUniqueID(ctx, p, state)
	}
	switch svc := service.New(p.WithReporter(func(project.Event) {})); {
	case err != nil:
	case line.Request == checkbox.Approve && state.State == phases.Draft:
		var approval service.Preview[*plan.Proposal]
		approval, err = svc.Preview(ctx, p.Actor, plan.ApproveRequest{Plan: state})
		if err == nil && approval.Details != nil {
			err = requireSettingsShown(ctx, p, state, list, line, approval.Details)
		}
	case line.Request == checkbox.Amend:
		var amendment service.Preview[*plan.Amendment]
		amendment, err = svc.Preview(ctx, p.Actor, plan.AmendRequest{Plan: state, Reason: line.Written.Reason})
		if err == nil && amendment.Details != nil {
			err = requireSettingsShown(ctx, p, state, list, line, amendment.Details.Proposal)
		}
	case line.Request == checkbox.Apply:
		_, err = svc.Preview(ctx, p.Actor, apply.StartRequest{Plan: state})
	case line.Request == checkbox.Finish:
		_, err = svc.Preview(ctx, p.Actor, newFinishRequest(state, line))
	case line.Request == checkbox.Answer && line.Written.Note == "":
		err = phases.Refuse(list.Locate(line), phases.CodeNeedsNote, "task %d waits for your answer", line.TaskID()).
			WithNext(list.Action(line))
	case line.Request == checkbox.Block:
		_, err = svc.Preview(ctx, p.Actor, newBlockRequest(state, line))
	case line.Request == checkbox.Unify:
		err = gate.Precheck(ctx, p, state, phases.Unify, nil) // the full preview reads every task's diff
	}
	return toRefusal(err)
}

// newApprovedCommandsEvent lists what `teddy approve` would have shown.
func newApprovedCommandsEvent(state *store.PlanState, proposal *plan.Proposal) Event {
	commands := phases.FilterCommandChecks(proposal.Checks)
	event := newEventf(
		Notice,
		"plan %s: %d of %s will run",
		state.ID,
		len(commands),
		phases.Pluralize(len(proposal.Checks), "check"),
	)
	event.Plan, event.Commands = state.ID, slices.Concat(proposal.Setup, proposal.Agents)
	for _, check := range commands {
		event.Commands = append(event.Commands, check.Text)
	}
	return event
}

// newFinishRequest finishes a task for the holder that its line names, unless teddy launched that holder.
func newFinishRequest(state *store.PlanState, line checkbox.Line) apply.FinishRequest {
	request := apply.FinishRequest{Plan: state, ID: line.TaskID(), Note: line.Written.Note}
	if stamp := state.Progress.Task(request.ID); stamp != nil && !line.StampDiffers() && !stamp.Launched {
		request.Holder = stamp.Holder
	}
	return request
}

func newBlockRequest(state *store.PlanState, line checkbox.Line) apply.BlockRequest {
	reason, _ := line.Written.BlockReason()
	return apply.BlockRequest{Plan: state, ID: line.TaskID(), Reason: cmp.Or(reason, line.Written.Reason)}
}

// executeApply starts APPLY or, on a plan that has started, resumes it.
func executeApply(ctx context.Context, p *project.Project, state *store.PlanState) error {
	svc, request, resumes := service.New(p), apply.StartRequest{Plan: state}, state.Progress.Started != nil
	if resumes {
		setup, err := svc.Preview(ctx, p.Actor, request)
		if err == nil && setup.Details.LaunchesAgents {
			err = untickApplied(ctx, p, state)
		}
		if err != nil {
			return err
		}
	}
	started, err := svc.Execute(ctx, p.Actor, request, "")
	if err != nil || started.RanAgents || !resumes {
		return err
	}
	return phases.Refuse(started.Plan.LocateEntry(planfile.AppliedKey), phases.CodeNotSettled,
		"APPLY is in progress, and teddy ticks this box once every task is settled").
		WithNext(status.NextAction(ctx, p, started.Plan))
}

// untickApplied clears the tick that resumed APPLY, since resuming writes no stamp that would replace it.
func untickApplied(ctx context.Context, p *project.Project, state *store.PlanState) error {
	unlock, err := p.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return checkbox.Rewrite(p, func() (*checkbox.List, error) {
		current, err := store.ReloadPlan(ctx, p, state)
		if err != nil {
			return nil, err
		}
		return checkbox.ReadPlan(ctx, p, current)
	}, func(_ *checkbox.List, line checkbox.Line) (markdown.Entry, bool) {
		line.Written.Checked, line.Written.RefusalReason = false, ""
		return line.Written, line.Written.Key == planfile.AppliedKey
	})
}

// requireUniqueID refuses a plan whose ID, and therefore receipt, is shared with another file, as the commands do.
func requireUniqueID(ctx context.Context, p *project.Project, state *store.PlanState) error {
	_, err := store.FindPlan(ctx, p, state.ID)
	return err
}

// resumeUnify completes an interrupted UNIFY if the plan's Unified box is ticked. It runs no check.
func resumeUnify(ctx context.Context, p *project.Project) error {
	journal, err := store.ReadJournal(p)
	if journal == nil || journal.Event != phases.Unify {
		return err
	}
	state, err := store.LoadPlan(ctx, p, p.PlanFileAt(journal.PlanPath()))
	if err != nil {
		return err
	}
	if entry, _ := state.Written.Checklist.Entry(planfile.UnifiedKey); !entry.Checked {
		return nil
	}
	if _, err = service.New(p).
		Execute(ctx, p.Actor, &unify.Request{Plan: state}, ""); phases.HasCode(
		err,
		phases.CodeUnconfirmed,
	) {
		return nil // the journal entry was dropped, so the tick is a new request
	}
	return err
}

// describeRequest returns the progress message for line's request, such as "approving plan 01-02".
func describeRequest(state *store.PlanState, line checkbox.Line) string {
	verb := map[checkbox.Request]string{
		checkbox.Approve:  "approving",
		checkbox.Amend:    "amending",
		checkbox.Withdraw: "withdrawing the approval of",
		checkbox.Apply:    "applying",
		checkbox.Finish:   "finishing",
		checkbox.Answer:   "answering",
		checkbox.Block:    "blocking",
		checkbox.Unify:    "unifying",
	}[line.Request]
	if line.Recorded.Nested {
		verb += " " + line.Name() + " of"
	}
	return verb + " plan " + state.ID
}
