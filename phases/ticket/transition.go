package ticket

import (
	"context"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/devenv"
)

// transitionContext is the state of one transition of one ticket.
type transitionContext struct {
	*Manager
	*evidence
	ticket     *Ticket
	spec       devenv.Spec
	transition phases.Transition
	input      *GateInput
}

// evidence holds the results of a transition's gate steps. It outlives a confirmation prompt, so that no step runs
// twice.
type evidence struct {
	stamp     ticketfile.TransitionRecord
	trees     []string    // the tree that each successful gate step ran on, in the order of the gates
	shipments []*Shipment // nil until the push is prepared
}

// newTransition starts transition, or resumes it if it paused at a prompt and t's commits are unchanged.
func (m *Manager) newTransition(
	ctx context.Context,
	t *Ticket,
	spec devenv.Spec,
	transition phases.Transition,
	input *GateInput,
) (*transitionContext, error) {
	signature, err := m.Signature(ctx)
	stamp := ticketfile.TransitionRecord{
		Stage: string(transition.From),
		To:    string(transition.To),
		By:    signature,
		Gates: markdown.SanitizeStampText(transition.FormatGates()),
	}
	c := &transitionContext{
		m,
		&evidence{stamp: stamp},
		t,
		spec,
		transition,
		input,
	}
	if m.prompter == nil {
		return c, err
	}
	if paused := m.prompter.evidence; paused != nil &&
		paused.stamp.Stage == stamp.Stage && paused.stamp.To == stamp.To && paused.stamp.Gates == stamp.Gates {
		c.evidence = paused
	}
	m.prompter.evidence = nil
	return c, err
}

// retryAction returns the action that retries the transition.
func (c *transitionContext) retryAction() phases.Action {
	return c.transitionAction(c.ticket, c.transition)
}

// runTransition runs the steps of transition's gates, and then checks the gates. A backward transition removes stamps.
// Any other adds one, which is bound to the tree if the gates checked code.
func (m *Manager) runTransition(
	ctx context.Context,
	t *Ticket,
	spec devenv.Spec,
	transition phases.Transition,
	input *GateInput,
) error {
	c, err := m.newTransition(ctx, t, spec, transition, input)
	if err != nil {
		return err
	}
	backIndex := t.stampIndex(transition.To)
	bindsTree := t.IsTreeBound(transition) && backIndex < 0
	if bindsTree {
		if err := c.requireCommitted(ctx); err != nil {
			return err
		}
		c.stamp.Tree = t.Tree
	}
	if err := c.runGateSteps(ctx); err != nil {
		return err
	}
	if bindsTree {
		if err := c.requireCommitted(ctx); err != nil {
			return err
		} else if t.Tree != c.stamp.Tree {
			return c.newTreeChangedError()
		}
	}
	results, err := m.Lifecycle.Evaluate(transition.From, transition.Event, c.buildChecks())
	if err != nil {
		return err
	} else if backIndex >= 0 {
		t.Record.Passed = t.ValidStamps[:backIndex]
		return m.saveTicket(ctx, t)
	}
	return m.stampAndSave(ctx, t, spec, c.stamp, results)
}

// runGateSteps runs, in order, the step of each gate that has no evidence yet.
func (c *transitionContext) runGateSteps(ctx context.Context) error {
	for _, gate := range c.transition.Gates[len(c.trees):] {
		if err := c.runGateStep(ctx, gate); err != nil {
			if phases.HasCode(err, phases.CodeUnconfirmed) {
				c.prompter.evidence = c.evidence
			}
			return err
		}
		c.trees = append(c.trees, c.ticket.Tree)
	}
	return nil
}

// buildChecks returns a check for each gate whose step succeeded. It fails if the step ran on a tree other than the
// stamp's.
func (c *transitionContext) buildChecks() phases.Checks {
	checks := phases.Checks{}
	for i, tree := range c.trees {
		checks[c.transition.Gates[i]] = func() error {
			if c.stamp.Tree != "" && tree != c.stamp.Tree {
				return c.newTreeChangedError()
			}
			return nil
		}
	}
	return checks
}

func (c *transitionContext) newTreeChangedError() error {
	return c.ticket.refuse(phases.CodeTreeChanged,
		"the code of ticket %s changed while it was being checked", c.ticket.ID).
		WithNext(c.retryAction())
}

// stampAndSave adds stamp and saves t. At the end of the lifecycle it tears down the workspace.
func (m *Manager) stampAndSave(
	ctx context.Context,
	t *Ticket,
	spec devenv.Spec,
	stamp ticketfile.TransitionRecord,
	results phases.GateResults,
) error {
	stamp.At = m.Now()
	t.Record.Passed = append(slices.Clip(t.ValidStamps), stamp)
	_, hasNext := m.Lifecycle.FindDefaultTransition(phases.State(stamp.To))
	if !hasNext {
		t.Record.Passed = append(t.Record.Passed, ticketfile.TransitionRecord{Stage: stamp.To, By: stamp.By, At: stamp.At})
	}
	if err := m.saveTransition(ctx, t, results); err != nil {
		return err
	}
	m.clearLoopFailure(t)
	if hasNext {
		return nil
	}
	return m.tearDownEndedTicket(ctx, t, &spec)
}
