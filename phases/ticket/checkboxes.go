package ticket

import (
	"bytes"
	"context"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/checkbox"
)

// ReadCheckboxes returns the Progress list of a ticket's file. Only the box of a stage of an open ticket is a request.
func (m *Manager) ReadCheckboxes(t *Ticket) *checkbox.List {
	list := checkbox.ReadTicket(t.Written, m.buildProgressEntries(t))
	for i, line := range list.Lines {
		if !t.IsOpen() ||
			!slices.Contains(m.Lifecycle.Stages(), phases.State(workflowfile.NormalizeStageName(line.Written.Label))) {
			list.Lines[i].Request = checkbox.None
		}
	}
	return list
}

// HasAlteredStamps reports whether the stamps in a ticket's file differ from those in its receipt.
func (m *Manager) HasAlteredStamps(t *Ticket) bool {
	return t.receipt != nil && t.receipt.Source == t.Written.Source &&
		slices.ContainsFunc(m.buildProgressEntries(t), func(expected markdown.Entry) bool {
			_, listed := t.Written.Checklist.Entry(expected.Key)
			return !listed || t.stampDiffers(expected)
		})
}

// RestoreStamps writes the stamps of the receipt into t's file, and reports whether they differed. It does nothing if
// the file was saved again, since the new content may have a tick.
func (m *Manager) RestoreStamps(ctx context.Context, t *Ticket) (restored bool, err error) {
	_, err = m.runWithTicketLock(ctx, t, func(current *Ticket) error {
		if restored = bytes.Equal(current.Written.Src, t.Written.Src) && m.HasAlteredStamps(current); !restored {
			return nil
		}
		return m.dropVoidStamps(ctx, current)
	})
	return restored, err
}
