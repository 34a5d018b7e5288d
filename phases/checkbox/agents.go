package checkbox

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// RefuseWhileAgentsRun is the refusal of every request that is made while launched agents run.
func (l *List) RefuseWhileAgentsRun(line Line) *phases.Refusal {
	return phases.Refuse(l.Locate(line), phases.CodeTeammatesRunning,
		"while launched teammates run, teddy cannot tell who edited this").
		WithNext(l.Action(line))
}

// RunAgents holds the runner lock while run launches agents, and then reverts every request that they may have
// written, so that none is mistaken for a person's.
func RunAgents(ctx context.Context, p *project.Project, run func() error) error {
	unlock, err := store.AcquireRunnerLock(ctx, p)
	if err != nil {
		return err
	}
	err = run()
	unlock()
	return errors.Join(err, RevertAgentEdits(ctx, p))
}

// RevertAgentEdits reverts every request in the open plans and the tickets.
func RevertAgentEdits(ctx context.Context, p *project.Project) error {
	ctx = context.WithoutCancel(ctx)
	if p.IsLocked(store.RunnerLock) {
		return nil // another runner is active, and reverts them when it finishes
	}
	unlock, err := p.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	plans, plansErr := p.ListPlans()
	tickets, ticketsErr := ListTicketFiles(p)
	errs := []error{plansErr, ticketsErr}
	for _, plan := range slices.DeleteFunc(plans, func(plan mdstate.PlanFile) bool { return plan.HasSummary }) {
		errs = append(errs, revertRequests(ctx, p, func() (*List, error) {
			state, err := store.LoadPlan(ctx, p, plan)
			if err != nil {
				return nil, err
			}
			return ReadPlan(ctx, p, state)
		}))
	}
	for _, file := range tickets {
		errs = append(errs, revertRequests(ctx, p, func() (*List, error) {
			src, err := p.Read(file)
			return ReadTicket(ticketfile.Parse(file, src), nil), err
		}))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return store.MarkAgentEditsReverted(p)
}

func revertRequests(ctx context.Context, p *project.Project, read func() (*List, error)) error {
	var reverted string
	var gitErr error
	err := Rewrite(p, read, func(list *List, line Line) (markdown.Entry, bool) {
		if line.Request == None {
			return line.Written, false
		}
		fromGit, err := list.IsFromGit(ctx, p, line)
		if gitErr = cmp.Or(gitErr, err); fromGit || err != nil {
			return line.Written, false
		}
		reverted = list.Doc.Path
		return line.RefusedEntry(list.RefuseWhileAgentsRun(line)), true
	})
	if _, unreadable := errors.AsType[markdown.Diagnostic](err); unreadable {
		return nil // an unreadable file has no requests, and lint reports it
	} else if reverted != "" {
		p.Warn("a checkbox of %s was edited while teammates ran, and was reverted", reverted)
	}
	return cmp.Or(err, gitErr)
}
