package ticket

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/devenv"
	"teddy/phases/project"
	"teddy/phases/service"
)

// IterationResult is the result of one iteration over the tickets.
type IterationResult struct {
	StageChanges []StageChange `json:"moves"`
	Failures     []Failure     `json:"failures"`
	Tickets      []Status      `json:"tickets"` // the tickets that are open or need user action
}

// StageChange is a change of a ticket's stage.
type StageChange struct {
	Ticket string       `json:"ticket"`
	From   phases.State `json:"from"`
	To     phases.State `json:"to"`
}

// Failure is the error that stopped one ticket.
type Failure struct {
	Ticket string `json:"ticket"`
	*phases.Refusal
}

// TickRequest syncs every ticket, releases the tasks with expired leases, and advances each ticket until a gate fails
// or needs user input. It launches Agent, or else CONFIG.md's agent, if either is set.
type TickRequest struct {
	service.NoPreview
	Agent attempt.AgentConfig
}

// Describe implements service.Request.
func (r TickRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return r.Agent.AddFlags(phases.OpTickLoop.Action()), markdown.StartOfFile(mdstate.ConfigFile)
}

// Execute implements service.Request.
func (r TickRequest) Execute(ctx context.Context, call service.Call) (IterationResult, error) {
	m, err := Open(call.Project())
	if err != nil {
		return IterationResult{}, err
	}
	m.Actor.Client = "teddy loop" // distinguishes the loop's stamps from the user's
	return m.forEachTicket(ctx, nil, func(t *Ticket) (*Ticket, error) {
		if !t.IsOpen() && !t.Workspace.Exists() {
			return t, nil
		}
		return m.runWithTicketLock(ctx, t, func(t *Ticket) error {
			m.clearLoopFailure(t)
			if err := m.syncTicket(ctx, t); err != nil {
				return err
			}
			return m.advanceUnattended(ctx, t, m.resolveAgent(r.Agent))
		})
	})
}

// forEachTicket calls visit for each of ids, or for all tickets if ids is empty. A failure does not stop the iteration.
func (m *Manager) forEachTicket(
	ctx context.Context,
	ids []string,
	visit func(*Ticket) (*Ticket, error),
) (result IterationResult, err error) {
	if len(ids) == 0 {
		if ids, err = m.ListIDs(); err != nil {
			return result, err
		}
	}

	for _, id := range ids {
		t, err := m.loadTicket(ctx, id)
		if err == nil {
			from := t.Stage
			if t, err = visit(t); t.Stage != from {
				result.StageChanges = append(result.StageChanges, StageChange{id, from, t.Stage})
			}
		}
		refusal := phases.AsRefusal(err)
		switch {
		case ctx.Err() != nil:
			return result, context.Cause(ctx)
		case err == nil || phases.HasCode(err, phases.CodeWaiting, phases.CodeUnapproved, phases.CodeTicketBusy):
			continue
		case refusal == nil:
			refusal = &phases.Refusal{Code: phases.CodeFailed, Message: err.Error(), Next: phases.OpShowTicket.Action(id)}
		}
		result.Failures = append(result.Failures, Failure{id, refusal})
		if t != nil {
			_ = m.recordLoopFailure(t, refusal) // the failure is in result even if this write fails
		}
	}
	result.Tickets, err = m.List(ctx)
	result.Tickets = slices.DeleteFunc(
		result.Tickets,
		func(s Status) bool { return !slices.Contains(ids, s.ID) || !s.Open && s.Waiting == "" },
	)
	return result, err
}

// advanceUnattended runs default transitions until one is refused. If agent is not nil, findings and test failures
// return t to the planner.
func (m *Manager) advanceUnattended(ctx context.Context, t *Ticket, agent *attempt.AgentConfig) error {
	for t.IsOpen() {
		spec, err := m.requireApproved(ctx, t)
		if err == nil {
			err = m.dropVoidStamps(ctx, t)
		}
		transition, ok := m.Lifecycle.FindDefaultTransition(t.Stage)
		// Skip GateMerged: syncTicket already queried the pull requests in this iteration.
		if err != nil || !ok || transition.HasGate(phases.GateMerged) {
			return err
		}
		if transition.HasGate(phases.GatePlans, phases.GateCommits) {
			if err := m.runPlanLoops(ctx, t, spec, agent); err != nil {
				return err
			}
		}
		err = m.runTransition(ctx, t, spec, transition, &GateInput{Agent: agent})
		switch refusal := phases.AsRefusal(err); {
		case err == nil, phases.HasCode(err, phases.CodeSentBack):
		case phases.HasCode(err, phases.CodeTestsFailed) && agent != nil && t.stampIndex(m.findCodeTransition().From) >= 0:
			if err := m.saveFailureOutput(t, refusal.Output); err != nil {
				return err
			}
			if err := m.returnToCodeStage(ctx, t, "teddy", []string{refusal.Message}); err != nil {
				return err
			}
		default:
			return err
		}
	}
	return nil
}

func (m *Manager) runPlanLoops(ctx context.Context, t *Ticket, spec devenv.Spec, agent *attempt.AgentConfig) error {
	if err := cmp.Or(t.Workspace.Provision(ctx, spec), m.refreshState(ctx, t)); err != nil {
		return err
	}
	var errs []error
	for _, repo := range t.Workspace.Repos {
		if ctx.Err() == nil && repo.Worktree() != nil {
			errs = append(errs, m.runPlanLoop(ctx, t, repo, agent))
		}
	}
	return errors.Join(errs...)
}

const loopLock = "loop"

// LockLoop acquires the lock that limits a project to one running loop.
func LockLoop(ctx context.Context, p *project.Project) (unlock func(), err error) {
	if err := service.Authorize(p, phases.OpStartLoop.Action(), markdown.SourceLocation{}); err != nil {
		return nil, err
	}
	if unlock, err = ResolveHomeProject(p).LockIfFree(ctx, loopLock); unlock == nil && err == nil {
		err = phases.Refuse(markdown.SourceLocation{}, phases.CodeLoopRunning, "the loop is running already").
			WithNext(phases.OpLoopStatus.Action())
	}
	return unlock, err
}
