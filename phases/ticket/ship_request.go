package ticket

import (
	"cmp"
	"context"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/service"
)

// ShipRequest advances a ticket through the transition that has GateShip.
type ShipRequest struct {
	Ticket *Ticket
	GateInput
	// DryRun makes Preview query the remotes and describe the push, which otherwise only Execute does.
	DryRun bool

	prompter prompter
}

// Describe implements service.Request.
func (r *ShipRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return r.addFlags(phases.OpShipTicket.Action(r.Ticket.ID)), r.Ticket.Locate()
}

func (m *Manager) findShipTransition(t *Ticket) (phases.Transition, error) {
	transition := m.Lifecycle.FindTransitionWithGate(phases.GateShip)
	if transition.To == "" {
		return transition, phases.Refuse(markdown.StartOfFile(mdstate.WorkflowFile), phases.CodeNoStage,
			"no row of the lifecycle has the gate ship").
			WithNext(phases.OpAdvanceTicket.Action(t.ID))
	}
	return transition, nil
}

// Preview implements service.Request. It is empty for a ticket that has shipped.
func (r *ShipRequest) Preview(ctx context.Context, call service.Call) (preview service.Preview[Prompt], err error) {
	if !r.DryRun {
		return r.prompter.preview(), nil
	}
	m, t, err := reloadTicket(ctx, call, r.Ticket)
	if err != nil {
		return preview, err
	}
	transition, err := m.findShipTransition(t)
	if err != nil || t.HasPassedGate(phases.GateShip, phases.GateMerged) {
		return preview, err
	} else if t.Stage != transition.From {
		return preview, t.refuse(phases.CodeWrongStage,
			"ticket %s is at the stage %s, and a dry run passes no gates", t.ID, t.Stage).
			WithNext(m.GetStatus(ctx, t).Next)
	}
	spec, err := m.loadSpec(t)
	if err = cmp.Or(t.requireNotClosed(), err); err != nil {
		return preview, err
	} else if pending := m.listPendingApprovals(ctx, t, spec); len(pending) > 0 {
		return Prompt{Approvals: pending}.preview(), nil
	}
	c, err := m.newTransition(ctx, t, spec, transition, &r.GateInput)
	if err == nil {
		err = c.requireClean(ctx)
	}
	if err != nil {
		return preview, err
	}
	c.stamp.Tree = t.Tree
	shipments, _, err := c.prepareShipments(ctx)
	return c.newPrompt(shipments).preview(), wrapForgeError(err, t.Locate(), c.retryAction())
}

// Execute implements service.Request.
func (r *ShipRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return r.prompter.executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) error {
		transition, err := m.findShipTransition(t)
		if err != nil {
			return err
		}
		return m.advance(ctx, t, transition.To, &r.GateInput)
	})
}
