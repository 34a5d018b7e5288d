package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
)

// RepairPlan rewrites the stamps and views that an editor or a crash left out of date with the receipt.
func RepairPlan(ctx context.Context, p *project.Project, state *PlanState) error {
	unlock, err := p.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if state, err = ReloadPlan(ctx, p, state); err != nil {
		return err
	}
	if onBranch, err := IsOnPlanBranch(ctx, p, state); err != nil || !onBranch {
		return err
	}
	if state.Progress.Approved != nil && state.Approved != nil {
		if err := writeStamps(p, state, state.Progress); err != nil {
			return err
		}
	}
	return RefreshViews(ctx, p, state)
}

// Transaction is one change of a plan's state, under the project's lock.
type Transaction struct {
	Plan *PlanState // read under the lock; the caller edits it

	project         *project.Project
	initialState    phases.State
	initialProgress planfile.Progress
	unlock          func()
}

// Begin acquires the project's lock and reloads the plan.
func Begin(ctx context.Context, p *project.Project, state *PlanState) (*Transaction, error) {
	unlock, err := p.Lock(ctx)
	if err != nil {
		return nil, err
	}
	if state, err = ReloadPlan(ctx, p, state); err != nil || ctx.Err() != nil {
		unlock()
		return nil, cmp.Or(err, context.Cause(ctx))
	}
	return &Transaction{state, p, state.State, state.Progress.Clone(), unlock}, nil
}

// Close releases the lock.
func (t *Transaction) Close() { t.unlock() }

// Commit writes the receipt, then the plan, then the views. The receipt is the commit point: the other files
// are derived from it. results must be those of a transition to the new state.
func (t *Transaction) Commit(ctx context.Context, results phases.GateResults) error {
	ctx, p, state := context.WithoutCancel(ctx), t.project, t.Plan
	if state.Progress.Started != nil {
		state.Progress.Settled = state.Schedule().IsSettled(state.Progress)
	}
	state.updateEdited()
	state.State = phases.DeriveState(state.Progress, state.Edited)
	if err := t.requireResults(results); err != nil {
		return err
	}
	if err := writeReceipt(ctx, p, state); err != nil {
		return err
	}
	if err := writeStamps(p, state, t.initialProgress); err != nil {
		return err
	}
	if state.State == t.initialState && !isStateViewStale(p, state) {
		return nil
	}
	return RefreshViews(ctx, p, state)
}

// CommitMove is Commit for a transition that moves the user's branch. The caller calls
// ClearJournal once its own part of the work is done too.
func (t *Transaction) CommitMove(ctx context.Context, results phases.GateResults, entry *JournalEntry) error {
	if err := t.requireResults(results); err != nil {
		return err
	}
	entry.Event = results.Transition().Event
	return applyJournalEntry(context.WithoutCancel(ctx), t.project, entry)
}

func (t *Transaction) requireResults(results phases.GateResults) error {
	transition, to := results.Transition(), t.Plan.State
	// The particular active state is derived from the tasks and the text, so any active state is accepted.
	reachesTarget := transition.To == to || transition.To.IsActive() && to.IsActive()
	if transition.From != t.initialState || !reachesTarget {
		return fmt.Errorf("plan %s: no gate results for a transition from %s to %s", t.Plan.ID, t.initialState, to)
	}
	return nil
}

func writeReceipt(ctx context.Context, p *project.Project, state *PlanState) error {
	switch {
	case state.Approved == nil:
		return nil
	case state.Progress.Approved == nil:
		state.dropReceipt()
		return p.Repo.DeleteRef(ctx, ReceiptRef(p, state.ID))
	}
	if latest, err := readRecord(p, latestRecord); err != nil || string(latest) != state.Path {
		active, err := ActivePlan(ctx, p)
		if err == nil && active == nil {
			err = writeRecord(p, latestRecord, []byte(state.Path))
		}
		if err != nil {
			return err
		}
	}
	receipt, err := EncodeReceipt(ctx, p, state)
	if err != nil {
		return err
	}
	return writeBlobIfChanged(ctx, p, ReceiptRef(p, state.ID), receipt)
}

func writeStamps(p *project.Project, state *PlanState, before planfile.Progress) error {
	return p.Update(state.Path, func(src []byte) ([]byte, error) {
		written := state.Written
		if src != nil && !bytes.Equal(src, written.Src) {
			written = planfile.Parse(state.Path, src)
		}
		if !written.Checklist.Found && len(markdown.FilterErrors(written.Problems)) > 0 {
			return src, nil // unparsable during an edit; the stamps are restored once it parses
		}
		return written.WithProgress(before, state.Progress), nil
	})
}
