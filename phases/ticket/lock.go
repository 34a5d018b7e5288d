package ticket

import (
	"context"

	"teddy/phases"
	"teddy/phases/service"
)

func ticketLockName(id string) string { return "tickets/" + id + "/lease" }

// executeLocked opens a Manager for call, and calls change under t's lock.
func executeLocked(
	ctx context.Context,
	call service.Call,
	t *Ticket,
	change func(*Manager, *Ticket) error,
) (*Ticket, error) {
	m, err := Open(call.Project())
	if err != nil {
		return t, err
	}
	return m.runWithTicketLock(ctx, t, func(t *Ticket) error { return change(m, t) })
}

// runWithTicketLock reloads t under its lock, and calls change. The operating system holds the lock for as long as the
// process lives, so no other process can take over the work.
func (m *Manager) runWithTicketLock(ctx context.Context, t *Ticket, change func(*Ticket) error) (*Ticket, error) {
	unlock, err := m.LockIfFree(ctx, ticketLockName(t.ID))
	if err != nil {
		return t, err
	} else if unlock == nil {
		return t, t.refuse(phases.CodeTicketBusy, "ticket %s is locked by another teddy process", t.ID).
			WithNext(phases.OpShowTicket.Action(t.ID))
	}
	defer unlock()
	reloaded, err := m.loadTicket(ctx, t.ID)
	if err != nil {
		return t, err
	}
	reloaded.ownsLock = true
	defer func() { reloaded.ownsLock = false }()
	return reloaded, change(reloaded)
}

// reloadTicket opens a Manager and reloads t without its lock, for a request's Preview.
func reloadTicket(ctx context.Context, call service.Call, t *Ticket) (*Manager, *Ticket, error) {
	m, err := Open(call.Project())
	if err != nil {
		return nil, nil, err
	}
	t, err = m.loadTicket(ctx, t.ID)
	return m, t, err
}
