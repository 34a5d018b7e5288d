package ticket

import (
	"cmp"
	"context"
	"slices"

	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/attempt"
	"teddy/phases/devenv"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/phases/unify"
)

// runPlanLoop runs PLAN, APPLY and UNIFY in t's worktree of repo until user input is needed: agent drafts a plan and,
// once the user has approved it, applies it.
func (m *Manager) runPlanLoop(ctx context.Context, t *Ticket, repo *devenv.Repo, agent *attempt.AgentConfig) error {
	p := m.openRepoProject(repo)
	if journal, _ := store.ReadJournal(p); journal != nil && journal.Event == phases.Unify {
		state, err := store.LoadPlan(ctx, p, p.PlanFileAt(journal.PlanPath()))
		if err == nil {
			err = landPlan(ctx, p, state)
		}
		if err != nil {
			return err
		}
	}
	unified, state, err := m.listPlans(ctx, t, repo)
	if err != nil {
		return err
	}
	switch {
	case state != nil && agent == nil:
		isExpired := func(stamp planfile.TaskStamp) bool { return store.IsLeaseExpired(p, stamp) }
		if state.State == phases.Applying && slices.ContainsFunc(state.Progress.Tasks, isExpired) {
			// StartRequest releases the tasks whose leases have expired.
			_, err = service.New(p).Execute(ctx, p.Actor, apply.StartRequest{Plan: state, NoAgents: true}, "")
		}
	case agent == nil:
	case state == nil || state.State == phases.Draft:
		return m.runPlanner(ctx, t, repo, state, len(unified) > 0, *agent)
	default:
		// saveTicket removes any tick that an agent put in the ticket; APPLY reverts those in the plan.
		err = cmp.Or(applyAndUnifyPlan(ctx, p, state, *agent), m.saveTicket(ctx, t))
	}
	if refusal := phases.AsRefusal(err); refusal != nil {
		if refusal.Next = m.scopeAction(p.Root, refusal.Next); refusal.File != "" {
			refusal.File = p.Abs(refusal.File)
		}
	}
	return err
}

func applyAndUnifyPlan(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	agent attempt.AgentConfig,
) error {
	if state.State == phases.Approved || state.State == phases.Applying {
		if p.IsLocked(store.RunnerLock) {
			return nil
		}
		started, err := service.New(p).Execute(ctx, p.Actor, apply.StartRequest{Plan: state, Agents: agent}, "")
		if err != nil {
			return err
		}
		state = started.Plan
	}
	if state.State != phases.Applied || findUnifyBlocker(state) != "" {
		return nil
	}
	return landPlan(ctx, p, state)
}

// landPlan unifies without confirmation, since the work reaches only the ticket's branch, which is reviewed later.
func landPlan(ctx context.Context, p *project.Project, state *store.PlanState) error {
	_, err := service.New(p).Perform(ctx, p.Actor, &unify.Request{Plan: state}, func(*unify.Review) error { return nil })
	return err
}

// findUnifyBlocker returns why a settled plan cannot be unified unattended, or "" if it can.
func findUnifyBlocker(state *store.PlanState) string {
	for _, task := range state.Progress.Tasks {
		if task.Status == planfile.Blocked {
			return "task " + task.Key() + " is blocked: " + task.Reason
		}
	}
	isManual := func(check planfile.Check) bool { return check.Kind != planfile.CheckCommand }
	if slices.ContainsFunc(state.Plan().Verification, isManual) {
		return "its manual checks need attesting"
	}
	return ""
}
