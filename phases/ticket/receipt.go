package ticket

import (
	"context"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/store"
)

// loadFromReceipt computes a ticket's state from its receipt. The stamps in written are trusted only for an ended or
// closed ticket.
func (m *Manager) loadFromReceipt(ctx context.Context, written *ticketfile.Ticket) (t *Ticket, err error) {
	t = &Ticket{ID: written.ID, Path: written.Path, Written: written}
	if t.Workspace, err = devenv.Load(m.Project, t.ID); err != nil {
		return nil, err
	}
	if receipt, err := store.ReadTicketReceipt(ctx, m.Project, t.ID); err != nil {
		return nil, err
	} else if receipt != nil {
		if t.receipt = receipt.Text; receipt.Text.Source == written.Source {
			t.Record = receipt.Record
		}
	}
	inactiveWithoutReceipt := t.receipt == nil && (written.Record.HasEnded() || written.Record.Closed != nil)
	endedInOtherClone := t.IsOpen() && written.Record.HasEnded() && !t.Workspace.Exists()
	if inactiveWithoutReceipt || endedInOtherClone {
		t.Record, t.receipt = written.Record, nil
	}
	return t, m.refreshState(ctx, t)
}

// refreshState reads the tips of t's branches and recomputes its lifecycle state.
func (m *Manager) refreshState(ctx context.Context, t *Ticket) (err error) {
	if !t.Record.HasEnded() {
		t.tips, t.Tree, err = t.Workspace.ResolveTips(ctx)
	}
	for _, hash := range t.Record.TreeHashes() {
		if stamps.MatchesHash(*hash, t.Tree) { // a version 1 receipt stores abbreviated hashes
			*hash = t.Tree
		}
	}
	t.LifecycleState = m.Lifecycle.ReplayTransitions(t.Record.Passed, t.Tree)
	return err
}

// buildProgressEntries returns the Progress list for t's state, without its void stamps.
func (m *Manager) buildProgressEntries(t *Ticket) []markdown.Entry {
	record := t.Record
	record.Passed = t.ValidStamps
	var remainingStages []string
	for _, stage := range m.Lifecycle.DefaultPath(t.Stage) {
		if !slices.ContainsFunc(
			t.ValidStamps,
			func(p ticketfile.TransitionRecord) bool { return p.Stage == string(stage) },
		) &&
			!record.HasEnded() {
			remainingStages = append(remainingStages, string(stage))
		}
	}
	return record.Entries(
		remainingStages,
		ticketfile.DetailStages{
			Code: string(m.findCodeTransition().From),
			Ship: string(m.Lifecycle.FindTransitionWithGate(phases.GateShip).From),
		},
	)
}

// saveTicket is saveTransition for a change that adds no stamp.
func (m *Manager) saveTicket(ctx context.Context, t *Ticket) error {
	return m.saveTransition(ctx, t, phases.GateResults{})
}

// saveTransition writes the receipt and then the file, which clears every tick without a stamp. The caller holds t's
// lock.
func (m *Manager) saveTransition(ctx context.Context, t *Ticket, results phases.GateResults) error {
	if err := m.refreshState(ctx, t); err != nil {
		return err
	}
	t.Record.Passed, t.InvalidatedStamps = t.ValidStamps, nil
	entries, previous := m.buildProgressEntries(t), t.receipt.Checklist
	text := ticketfile.Parse(t.Path, t.receipt.WithEntries(entries, previous))
	err := store.WriteTicketReceipt(ctx, m.Project, store.TicketReceipt{Text: text, Record: t.Record}, results)
	if err != nil {
		return err
	}
	t.receipt = text
	return m.writeProgress(t, entries, previous)
}

// writeProgress replaces the Progress list in t's file with entries.
func (m *Manager) writeProgress(t *Ticket, entries []markdown.Entry, previous markdown.Checklist) error {
	return m.Update(t.Path, func(src []byte) ([]byte, error) {
		written := t.Written
		if src != nil {
			if written = ticketfile.Parse(t.Path, src); len(markdown.FilterErrors(written.Problems)) > 0 {
				return src, nil // invalid mid-edit; the stamps are restored once it parses
			}
		}
		annotated := slices.Clone(entries)
		for i := range annotated {
			existing, _ := written.Checklist.Entry(annotated[i].Key)
			if !annotated[i].Checked {
				annotated[i].Note, annotated[i].Reason = existing.Note, existing.Reason
			}
		}
		src = written.WithEntries(annotated, previous)
		t.Written = ticketfile.Parse(t.Path, src)
		return src, nil
	})
}

// stampDiffers reports whether the file's entry has a different stamp from expected, or lacks its tick.
func (t *Ticket) stampDiffers(expected markdown.Entry) bool {
	actual, _ := t.Written.Checklist.Entry(expected.Key)
	return actual.Stamp != expected.Stamp || expected.Checked && !actual.Checked
}
