package ticket

import (
	"context"
	"strings"

	"teddy/internal/adapter/shell"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/status"
	"teddy/phases/store"
)

// runGateStep runs the step whose result gate checks.
func (c *transitionContext) runGateStep(ctx context.Context, gate phases.Gate) error {
	switch gate {
	case phases.GateWorkspace:
		return c.provisionWorkspace(ctx)
	case phases.GateReady:
		return c.requireWorkspaceReady(ctx)
	case phases.GateCommits, phases.GatePlans:
		return c.requireCodeChanges(ctx, gate)
	case phases.GateTests:
		return c.runTests(ctx)
	case phases.GateReview:
		return c.runReview(ctx)
	case phases.GatePerson:
		return c.requireConfirmation("pass the stage "+string(c.transition.From), nil)
	case phases.GateShip:
		return wrapForgeError(c.ship(ctx), c.ticket.Locate(), c.retryAction())
	case phases.GateMerged:
		return c.runMergedGate(ctx)
	default:
		command, _ := gate.Command() // lint refuses any other gate
		return c.runCommandGate(ctx, command)
	}
}

func (c *transitionContext) provisionWorkspace(ctx context.Context) error {
	if err := c.ticket.Workspace.Provision(ctx, c.spec); err != nil {
		return err
	}
	if err := c.refreshState(ctx, c.ticket); err != nil || c.ticket.Stage == c.transition.From {
		return err
	}
	return c.newTreeChangedError()
}

func (c *transitionContext) requireWorkspaceReady(ctx context.Context) error {
	if err := c.ticket.Workspace.Start(ctx, c.spec); err != nil || c.ticket.Workspace.State == devenv.Ready {
		return err
	}
	return phases.Refuse(markdown.StartOfFile(c.spec.Overlay.Path), phases.CodeNotReady,
		"the overlay has no health check; give a server a ready URL or command").
		WithNext(c.retryAction())
}

// requireConfirmation prompts the user to confirm a step. description completes "a person must confirm: …".
func (c *transitionContext) requireConfirmation(description string, shipments []*Shipment) error {
	if c.prompter == nil {
		return c.ticket.refuse(phases.CodeWaiting, "a person must confirm: %s", description).WithNext(c.retryAction())
	}
	return c.prompter.requireConfirmation(c.newPrompt(shipments), c.ticket.Locate(), c.retryAction())
}

func (c *transitionContext) newPrompt(shipments []*Shipment) Prompt {
	return Prompt{Decision: &Decision{c.ticket.ID, c.transition.From, c.transition.To, shipments}}
}

// requireCommitted provisions the workspace, and calls requireClean.
func (c *transitionContext) requireCommitted(ctx context.Context) error {
	if err := c.provisionWorkspace(ctx); err != nil {
		return err
	}
	return c.requireClean(ctx)
}

// requireClean refuses if a worktree has uncommitted changes, an open plan or an unfinished operation.
func (c *transitionContext) requireClean(ctx context.Context) error {
	for _, repo := range c.ticket.Workspace.Repos {
		if _, open, err := c.listPlans(ctx, c.ticket, repo); err != nil {
			return err
		} else if open != nil {
			return c.ticket.refuse(phases.CodeWaiting, "plan %s in %s is not unified", open.ID, repo.Name).
				WithNext(c.scopeAction(repo.Root(), status.NextAction(ctx, c.openRepoProject(repo), open)))
		}
		if journal, _ := store.ReadJournal(c.openRepoProject(repo)); journal != nil {
			return c.ticket.refuse(phases.CodeWaiting, "`%s` has not finished in %s", journal.ResumeAction(), repo.Name).
				WithNext(c.scopeAction(repo.Root(), journal.ResumeAction()))
		}
		worktree := repo.Worktree()
		if worktree == nil {
			return c.ticket.refuse(phases.CodeNoWorktree,
				"the worktree of %s is missing, and the ticket no longer lists it", repo.Name).
				WithNext(phases.OpTeardownWorkspace.Action(c.ticket.ID))
		}
		if err := worktree.RequireBranch(ctx, c.ticket.Locate()); err != nil {
			return err
		}
		if uncommitted, _, err := c.listUncommittedFiles(ctx, repo); err != nil {
			return err
		} else if len(uncommitted) > 0 {
			return c.ticket.refuse(phases.CodeDirtyWorkspace,
				"%s has uncommitted changes to %s, which would not ship", repo.Name, phases.JoinTruncated(uncommitted)).
				WithNext(phases.ShellAction("git -C %s status", shell.Quote(repo.Dir)))
		}
	}
	return nil
}

// listUncommittedFiles lists the uncommitted changes in repo. A private file is returned separately, and blocks
// nothing, only if the branch does not track it: otherwise the tests would run on content that differs from what ships.
func (m *Manager) listUncommittedFiles(ctx context.Context, repo *devenv.Repo) (files, private []string, err error) {
	worktree := repo.Worktree()
	dirty, err := worktree.ListUncommittedChanges(ctx)
	isNew := func(file string) bool {
		committed, err := worktree.Repo.ResolveRevision(ctx, "HEAD:"+m.openRepoProject(repo).RepoPath(file))
		return committed == "" && err == nil
	}
	for _, file := range dirty {
		switch {
		case phases.IsManagedPath(file):
		case repo.IsPrivateFile(file) && isNew(file):
			private = append(private, file)
		default:
			files = append(files, file)
		}
	}
	return files, private, err
}

// requireCodeChanges implements GateCommits and GatePlans. Only GatePlans requires a unified plan in each changed
// repository.
func (c *transitionContext) requireCodeChanges(ctx context.Context, gate phases.Gate) error {
	if err := c.requireCommitted(ctx); err != nil {
		return err
	}
	var plans, unplanned []string
	hasCode := len(c.ticket.Record.Pulls) > 0
	for _, repo := range c.ticket.Workspace.Repos {
		files, err := c.listChangedFiles(ctx, c.ticket, repo)
		if err != nil {
			return err
		}
		unified, _, err := c.listPlans(ctx, c.ticket, repo)
		if err != nil {
			return err
		}
		for _, state := range unified {
			plans = append(plans, state.ID+" in "+repo.Name)
		}
		hasCode = hasCode || len(files) > 0
		if len(files) > 0 && len(unified) == 0 {
			unplanned = append(unplanned, repo.Name)
		}
	}
	c.stamp.Plans = strings.Join(plans, ", ")
	var refusal *phases.Refusal
	switch findings := c.ticket.openFindings(); {
	case !hasCode:
		return c.ticket.refuse(phases.CodeWaiting, "ticket %s has no code yet", c.ticket.ID).
			WithNext(c.newPlanAction(c.ticket))
	case len(findings) > 0:
		refusal = c.ticket.refuse(phases.CodeWaiting,
			"nothing has changed since %s found: %s", findings[0].By, findings[0].Text).
			WithNext(c.newPlanAction(c.ticket))
	case gate == phases.GatePlans && len(unplanned) > 0:
		refusal = c.ticket.refuse(phases.CodeNoPlan,
			"the change to %s was made by no plan that was unified here", phases.JoinTruncated(unplanned)).
			WithNext(c.retryAction().WithPlaceholder("as-is", `"WHY"`))
	default:
		return nil
	}
	if markdown.ToSingleLine(c.input.AsIs) == "" {
		return refusal
	}
	c.recordOverride(refusal.Message, c.input.AsIs)
	return nil
}

// recordOverride records in the stamp that the user overrode refusalMessage, and the reason.
func (c *transitionContext) recordOverride(refusalMessage, reason string) {
	c.stamp.Override = markdown.SanitizeStampText(reason) +
		" (despite: " + markdown.SanitizeStampText(refusalMessage) + ")"
}

func (m *Manager) newPlanAction(t *Ticket) phases.Action {
	root := t.Workspace.FindRepo("").Root()
	if m.callerTicket == t.ID {
		root = m.CallerProject.Root
	}
	return m.scopeAction(root, phases.NewPlanAction())
}

func (c *transitionContext) findRepoSpec(repo *devenv.Repo) devenv.RepoSpec {
	for _, spec := range c.spec.ResolveRepos(c.Project) {
		if spec.Name == repo.Name {
			return spec
		}
	}
	return devenv.RepoSpec{}
}

func (c *transitionContext) newStep(name, command string, repo *devenv.Repo) devenv.Step {
	return devenv.Step{
		Name:     name,
		Command:  command,
		Dir:      repo.Root(),
		Timeout:  c.config.Timeout,
		Location: c.ticket.Locate(),
		Next:     c.retryAction(),
		Env:      []string{"TICKET_REPO=" + repo.Name},
	}
}

// runCommandSteps runs steps in order, and adds each to the stamp's evidence.
func (c *transitionContext) runCommandSteps(ctx context.Context, steps []devenv.Step) error {
	for _, step := range steps {
		if err := c.ticket.Workspace.Run(ctx, step); err != nil {
			return err
		}
		c.stamp.Evidence = append(c.stamp.Evidence, step.Name+": "+markdown.FormatCodeSpan(step.Command))
	}
	return nil
}

// runCommandGate runs the command of a custom gate in each repository.
func (c *transitionContext) runCommandGate(ctx context.Context, command string) error {
	if !c.ticket.HasPassedGate(phases.GateMerged) {
		if err := c.provisionWorkspace(ctx); err != nil {
			return err
		}
	}
	var steps []devenv.Step
	for _, repo := range c.ticket.Workspace.Repos {
		steps = append(steps, c.newStep(string(c.transition.From)+" of "+repo.Name, command, repo))
	}
	if !c.ticket.Workspace.Exists() {
		return c.ticket.refuse(phases.CodeNoWorktree,
			"ticket %s has no workspace to run %s in", c.ticket.ID, markdown.FormatCodeSpan(command)).
			WithNext(phases.OpProvisionWorkspace.Action(c.ticket.ID))
	}
	return c.ticket.Workspace.RunIgnoringNewFiles(ctx, func() error { return c.runCommandSteps(ctx, steps) })
}
