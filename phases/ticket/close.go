package ticket

import (
	"cmp"
	"context"

	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/service"
)

// CloseRequest abandons a ticket. Its branch stays.
type CloseRequest struct {
	service.NoPreview
	Ticket *Ticket
	Reason string
}

// Describe implements service.Request.
func (r CloseRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpCloseTicket.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Execute implements service.Request.
func (r CloseRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) error {
		return m.setClosed(ctx, t, &stamps.Cancellation{At: m.Now(), Reason: markdown.SanitizeStampText(r.Reason)})
	})
}

// ReopenRequest opens a closed ticket again, at the stage that it had reached.
type ReopenRequest struct {
	service.NoPreview
	Ticket *Ticket
}

// Describe implements service.Request.
func (r ReopenRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpReopenTicket.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Execute implements service.Request.
func (r ReopenRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) error { return m.setClosed(ctx, t, nil) })
}

func (m *Manager) setClosed(ctx context.Context, t *Ticket, closed *stamps.Cancellation) error {
	if isUnchanged := t.IsOpen() == (closed == nil); isUnchanged || t.Record.HasEnded() {
		return nil
	}
	if t.receipt == nil { // neither operation approves a ticket from another clone
		t.Record = ticketfile.Record{Closed: closed}
		return cmp.Or(m.refreshState(ctx, t), m.writeProgress(t, m.buildProgressEntries(t), t.Written.Checklist))
	}
	t.Record.Closed = closed
	return m.saveTicket(ctx, t)
}
