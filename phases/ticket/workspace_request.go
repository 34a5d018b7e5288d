package ticket

import (
	"context"

	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/service"
)

// ProvisionRequest creates a ticket's workspace.
type ProvisionRequest struct {
	Ticket *Ticket
	Force  bool // run the steps even if they have already succeeded

	prompter prompter
}

// Describe implements service.Request.
func (r *ProvisionRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpProvisionWorkspace.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Preview implements service.Request.
func (r *ProvisionRequest) Preview(context.Context, service.Call) (service.Preview[Prompt], error) {
	return r.prompter.preview(), nil
}

// Execute implements service.Request.
func (r *ProvisionRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return r.prompter.executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) error {
		if r.Force {
			return m.runInWorkspace(ctx, t, t.Workspace.Reprovision)
		}
		return m.runInWorkspace(ctx, t, t.Workspace.Provision)
	})
}

// StartRequest starts a ticket's services and servers, and checks their health.
type StartRequest struct {
	Ticket *Ticket

	prompter prompter
}

// Describe implements service.Request.
func (r *StartRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpStartWorkspace.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Preview implements service.Request.
func (r *StartRequest) Preview(context.Context, service.Call) (service.Preview[Prompt], error) {
	return r.prompter.preview(), nil
}

// Execute implements service.Request.
func (r *StartRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return r.prompter.executeLocked(
		ctx,
		call,
		r.Ticket,
		func(m *Manager, t *Ticket) error { return m.runInWorkspace(ctx, t, t.Workspace.Start) },
	)
}

// runInWorkspace calls run with the approved Spec of an open ticket.
func (m *Manager) runInWorkspace(ctx context.Context, t *Ticket, run func(context.Context, devenv.Spec) error) error {
	if err := t.requireNotClosed(); err != nil {
		return err
	} else if t.Record.HasEnded() {
		return t.refuse(phases.CodeTicketClosed, "ticket %s has ended", t.ID).WithNext(phases.OpListTickets.Action())
	}
	spec, err := m.requireApproved(ctx, t)
	if err == nil {
		err = run(ctx, spec)
	}
	if err != nil {
		return err
	}
	return m.refreshState(ctx, t)
}

// StopRequest stops what a ticket's workspace started, with the commands that were approved then.
type StopRequest struct {
	service.NoPreview
	Ticket *Ticket
}

// Describe implements service.Request.
func (r StopRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpStopWorkspace.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Execute implements service.Request.
func (r StopRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return executeLocked(
		ctx,
		call,
		r.Ticket,
		func(m *Manager, t *Ticket) error { return t.Workspace.Stop(ctx, m.config.Timeout) },
	)
}

// TeardownRequest stops a ticket's workspace and, unless it holds unlanded work, removes it.
type TeardownRequest struct{ Ticket *Ticket }

// Describe implements service.Request.
func (r TeardownRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpTeardownWorkspace.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Preview implements service.Request.
func (r TeardownRequest) Preview(
	ctx context.Context,
	call service.Call,
) (preview service.Preview[devenv.Status], err error) {
	m, t, err := reloadTicket(ctx, call, r.Ticket)
	if err != nil {
		return preview, err
	}
	_, err = t.Workspace.CheckTeardown(ctx, m.newTeardownOptions(t, nil))
	return service.Preview[devenv.Status]{Details: t.Workspace.Status()}, err
}

// Execute implements service.Request.
func (r TeardownRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) error {
		return t.Workspace.Teardown(ctx, m.newTeardownOptions(t, m.loadApprovedSpec(ctx, t)))
	})
}
