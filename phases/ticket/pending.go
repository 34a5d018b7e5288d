package ticket

import (
	"context"
	"slices"

	"teddy/internal/adapter/forge"
	"teddy/internal/adapter/shell"
	"teddy/mdstate/configfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/status"
	"teddy/phases/store"
)

func (m *Manager) hasAgent() bool { return m.config.Agent+m.config.AgentCmd != "" }

// findPendingAction returns t's next action, and in waitReason what the user must do, or "" if no user action is
// needed.
func (m *Manager) findPendingAction(ctx context.Context, t *Ticket) (waitReason string, next phases.Action, err error) {
	spec, err := m.loadSpec(t)
	if err != nil {
		return "", next, err
	} else if pending := m.listPendingApprovals(ctx, t, spec); len(pending) > 0 {
		return "", next, NewUnapprovedError(t.ID, pending)
	}
	transition, ok := m.Lifecycle.FindDefaultTransition(t.Stage)
	if !ok {
		return "", next, t.refuse(phases.CodeNoStage, "the lifecycle has no transition from the stage %s", t.Stage).
			WithNext(phases.OpCloseTicket.Action(t.ID).WithReasonPlaceholder())
	}
	next = m.transitionAction(t, transition)
	switch {
	case transition.HasGate(phases.GatePlans, phases.GateCommits) && t.Workspace.State == devenv.Created:
		next = phases.OpProvisionWorkspace.Action(t.ID)
	case transition.HasGate(phases.GatePlans, phases.GateCommits):
		waitReason, action, err := m.findPendingCodeAction(ctx, t)
		return waitReason, action.Or(next), err
	case transition.HasGate(phases.GateReview) && m.hasAgent():
		return "", phases.OpReviewTicket.Action(t.ID), nil
	case transition.HasGate(phases.GateReview):
		return "it needs a review", newReviewAction(t), nil
	case transition.HasGate(phases.GatePerson):
		return "the stage " + string(t.Stage) + " needs a person's confirmation", next, nil
	case transition.HasGate(phases.GateShip) && m.settings.Push != configfile.PushAuto:
		return "it is ready to ship", next, nil
	case transition.HasGate(phases.GateMerged):
		waitReason, next = m.findPendingMergeAction(t)
	}
	return waitReason, next, nil
}

func (m *Manager) findPendingCodeAction(
	ctx context.Context,
	t *Ticket,
) (waitReason string, next phases.Action, err error) {
	hasCode := false
	for _, repo := range t.Workspace.Repos {
		_, state, err := m.listPlans(ctx, t, repo)
		if err != nil || t.Tree == "" {
			return "", phases.Action{}, err
		}
		if state != nil {
			planReason, planAction := m.findPendingPlanAction(ctx, t, repo, state)
			if next.IsZero() || waitReason == "" && planReason != "" {
				waitReason, next = planReason, planAction
			}
			continue
		}
		changed, err := m.listChangedFiles(ctx, t, repo)
		if hasCode = hasCode || len(changed) > 0; err != nil {
			return "", next, err
		}
	}
	findings := t.openFindings()
	plannerDone := !slices.ContainsFunc(
		t.Workspace.Repos,
		func(repo *devenv.Repo) bool { return len(t.listAttempts(plannerJobName(repo))) == 0 },
	)
	switch {
	case !next.IsZero():
		return waitReason, next, nil
	case hasCode && len(findings) == 0:
		return "", next, nil
	case m.hasAgent() && !plannerDone:
		return "", phases.OpTickLoop.Action(), nil
	case len(findings) > 0:
		return phases.Pluralize(len(findings), "finding") + " to answer", m.newPlanAction(t), nil
	}
	return "it needs a plan", m.newPlanAction(t), nil
}

func (m *Manager) findPendingPlanAction(
	ctx context.Context,
	t *Ticket,
	repo *devenv.Repo,
	state *store.PlanState,
) (waitReason string, next phases.Action) {
	planStatus, name := status.GetPlanStatus(ctx, m.openRepoProject(repo), state), "plan "+state.ID+" in "+repo.Name
	next = m.scopeAction(repo.Root(), planStatus.Next)
	attempts := t.listAttempts(plannerJobName(repo))
	switch {
	case state.State == phases.Draft && len(attempts) > 0 && attempts[len(attempts)-1].Status == stamps.AttemptNeedsInput:
		question := attempts[len(attempts)-1].Question
		return "the planner asks: " + question + " (answer in " + t.Path + ")", phases.OpRetryTicket.Action(t.ID)
	case state.State == phases.Draft:
		return name + " awaits approval", next
	case state.State == phases.Amending:
		return name + " was edited", next
	case len(planStatus.Waiting) > 0:
		return name + " asks: " + planStatus.Waiting[0].Text, next
	case state.State == phases.Applied && findUnifyBlocker(state) != "":
		return name + ": " + findUnifyBlocker(state), next
	case m.hasAgent():
		return "", phases.OpTickLoop.Action()
	}
	return name + " is " + string(state.State), next
}

func (m *Manager) findPendingMergeAction(t *Ticket) (waitReason string, next phases.Action) {
	next = phases.OpSyncTickets.Action(t.ID)
	for _, pull := range t.Record.Pulls {
		switch repo := t.Workspace.FindRepo(pull.Repo); {
		case pull.State == forge.Merged:
		case pull.State == forge.Closed:
			return pull.URL + " was closed without merging", phases.OpCloseTicket.Action(t.ID).WithReasonPlaceholder()
		case pull.Checks == forge.Failing:
			return "checks fail on " + pull.URL, next
		case pull.State == pullStateLocal && repo != nil:
			merge := phases.ShellAction("git merge %s", shell.Quote(t.Workspace.Branch))
			return "merge " + pull.Repo + " into " + repo.Base + ", then sync", m.scopeAction(repo.Source, merge)
		case pull.URL == "":
			waitReason = "merge the branch of " + pull.Repo
		case pull.Review == forge.Approved && pull.Checks != forge.Pending:
			waitReason = pull.URL + " is ready to merge"
		}
	}
	return waitReason, next
}
