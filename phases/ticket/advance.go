package ticket

import (
	"context"

	"teddy/mdstate/markdown"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/service"
)

// GateInput is what a caller supplies to the gates.
type GateInput struct {
	Verdict *Verdict
	Agent   *attempt.AgentConfig // runs the review if Verdict is nil; if nil, no agent is launched

	// AsIs is the user's reason to continue without a plan, or with open findings.
	AsIs string
	// AllowFindings is the user's reason to push despite the findings of the privacy scan.
	AllowFindings string
	// AllowFiles are the files named like secrets that AllowFindings covers, each as REPO/PATH.
	AllowFiles []string
}

// addFlags adds the override flags to action, since they determine who may request it.
func (input GateInput) addFlags(action phases.Action) phases.Action {
	return action.WithFlag("as-is", input.AsIs).WithFlag("allow-findings", input.AllowFindings)
}

// AdvanceRequest runs the transitions up to the stage To, and stamps each stage that the ticket leaves. If the ticket
// is at or past To, it only repairs the file.
type AdvanceRequest struct {
	Ticket *Ticket
	From   string // the stage that the ticket must be at; "" for any
	To     string // the stage to reach; "" for the next one
	GateInput

	prompter prompter
}

// Describe implements service.Request.
func (r *AdvanceRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return r.addFlags(phases.OpAdvanceTicket.Action(r.Ticket.ID)), r.Ticket.Locate()
}

// Preview implements service.Request.
func (r *AdvanceRequest) Preview(context.Context, service.Call) (service.Preview[Prompt], error) {
	return r.prompter.preview(), nil
}

// Execute implements service.Request.
func (r *AdvanceRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return r.prompter.executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) error {
		if r.From != "" {
			if _, err := m.requireApproved(ctx, t); err != nil {
				return err
			} else if r.From != string(t.Stage) {
				return t.refuse(phases.CodeWrongStage, "the stage %s must be passed before %s", t.Stage, r.From).
					WithNext(m.GetStatus(ctx, t).Next)
			}
		}
		return m.advance(ctx, t, phases.State(workflowfile.NormalizeStageName(r.To)), &r.GateInput)
	})
}

func (m *Manager) advance(ctx context.Context, t *Ticket, target phases.State, input *GateInput) error {
	route, err := m.findRoute(t, target)
	if err != nil || t.Record.HasEnded() {
		return err
	}
	spec, err := m.requireApproved(ctx, t)
	if err != nil {
		return err
	}
	if err := m.dropVoidStamps(ctx, t); err != nil {
		return err
	}
	for _, transition := range route {
		// Stamps from another clone were dropped, or the code has changed, so the route is out of date.
		if t.Stage != transition.From {
			return m.advance(ctx, t, target, input)
		}
		if err := m.runTransition(ctx, t, spec, transition, input); err != nil {
			return err
		}
	}
	return nil
}

// dropVoidStamps removes the void stamps with a warning, and restores the others.
func (m *Manager) dropVoidStamps(ctx context.Context, t *Ticket) error {
	for _, stamp := range t.InvalidatedStamps {
		m.Warn("ticket %s: its %s stamp is void, since the code or the lifecycle changed after it", t.ID, stamp.Stage)
	}
	return m.saveTicket(ctx, t)
}

// findRoute returns the transitions to target, or to the next stage if target is "". It returns none if t is at or past
// target.
func (m *Manager) findRoute(t *Ticket, target phases.State) ([]phases.Transition, error) {
	if err := t.requireNotClosed(); err != nil || target == t.Stage {
		return nil, err
	}
	transition, found := m.Lifecycle.FindDefaultTransition(t.Stage)
	switch {
	case target == "":
	case t.stampIndex(target) >= 0: // an earlier stage needs a direct transition
		transition, found = m.Lifecycle.Find(t.Stage, phases.Event(target))
	default:
		if route, ok := m.Lifecycle.FindPath(t.Stage, target); ok {
			return route, nil
		}
		return nil, m.newNoRouteError(t.Locate(), t.Stage, string(target))
	}
	if !found {
		return nil, nil
	}
	return []phases.Transition{transition}, nil
}

// transitionAction returns the action that runs transition for t.
func (m *Manager) transitionAction(t *Ticket, transition phases.Transition) phases.Action {
	if transition.HasGate(phases.GateShip) && transition.From == m.Lifecycle.FindTransitionWithGate(phases.GateShip).From {
		return phases.OpShipTicket.Action(t.ID)
	}
	return phases.OpAdvanceTicket.Action(t.ID).WithFlag("to", string(transition.To))
}
