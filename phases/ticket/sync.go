package ticket

import (
	"cmp"
	"context"
	"slices"

	"teddy/internal/adapter/forge"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/service"
)

// SyncRequest updates tickets from their pull requests. A request for changes returns a ticket to the code stage. When
// all are merged the ticket advances, and at the last stage its workspace is torn down.
type SyncRequest struct {
	service.NoPreview
	IDs []string // empty for all tickets
}

// Describe implements service.Request.
func (r SyncRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpSyncTickets.Action(r.IDs...), markdown.SourceLocation{}
}

// Execute implements service.Request.
func (r SyncRequest) Execute(ctx context.Context, call service.Call) (IterationResult, error) {
	m, err := Open(call.Project())
	if err != nil {
		return IterationResult{}, err
	}
	return m.forEachTicket(ctx, r.IDs, func(t *Ticket) (*Ticket, error) {
		if len(t.Record.Pulls) > 0 {
			m.clearLoopFailure(t)
		}
		if t.IsOpen() && len(t.Record.Pulls) == 0 || !t.IsOpen() && !t.Workspace.Exists() {
			return t, nil
		}
		return m.runWithTicketLock(ctx, t, func(t *Ticket) error { return m.syncTicket(ctx, t) })
	})
}

func (m *Manager) syncTicket(ctx context.Context, t *Ticket) error {
	if t.Record.HasEnded() {
		return m.tearDownEndedTicket(ctx, t, m.loadApprovedSpec(ctx, t))
	} else if !t.IsOpen() || len(t.Record.Pulls) == 0 || t.HasPassedGate(phases.GateMerged) {
		return nil
	}
	spec, err := m.requireApproved(ctx, t)
	if err != nil {
		return err
	}
	if err := m.refreshPulls(ctx, t); err != nil {
		return err
	}
	transition := m.Lifecycle.FindTransitionWithGate(phases.GateMerged)
	unmerged, err := m.listUnmergedRepos(ctx, t)
	if err != nil || len(unmerged) > 0 || transition.From == "" {
		return err
	}
	if t.Stage != transition.From {
		if t.HasPassedGate(phases.GateShip) {
			return nil // the intermediate stages must be passed first
		}
		return m.recordExternalMerge(ctx, t, spec, transition, unmerged)
	}
	return m.runTransition(ctx, t, spec, transition, &GateInput{})
}

// recordExternalMerge stamps a ticket that was merged although it had returned to an earlier stage, or its code had
// changed. The merge has already happened, so the transition's other gates are skipped.
func (m *Manager) recordExternalMerge(
	ctx context.Context,
	t *Ticket,
	spec devenv.Spec,
	transition phases.Transition,
	unmerged []string,
) error {
	transition.Gates = []phases.Gate{phases.GateMerged}
	results, err := phases.Machine{transition}.Evaluate(transition.From, transition.Event, phases.Checks{
		phases.GateMerged: func() error { return m.requireMerged(ctx, t, unmerged) },
	})
	signature, signatureErr := m.Signature(ctx)
	if err = cmp.Or(err, signatureErr); err != nil {
		return err
	}
	return m.stampAndSave(
		ctx,
		t,
		spec,
		ticketfile.TransitionRecord{
			Stage: string(transition.From),
			To:    string(transition.To),
			By:    signature,
			Gates: transition.FormatGates(),
		},
		results,
	)
}

func (m *Manager) requireMerged(ctx context.Context, t *Ticket, unmerged []string) error {
	if len(unmerged) == 0 {
		return nil
	}
	return t.refuse(phases.CodeWaiting, "the change to %s is not merged yet", phases.JoinTruncated(unmerged)).
		WithNext(m.GetStatus(ctx, t).Next)
}

// runMergedGate implements GateMerged.
func (c *transitionContext) runMergedGate(ctx context.Context) error {
	if err := c.refreshPulls(ctx, c.ticket); err != nil {
		return err
	}
	unmerged, err := c.listUnmergedRepos(ctx, c.ticket)
	if err != nil {
		return err
	}
	return c.requireMerged(ctx, c.ticket, unmerged)
}

// listUnmergedRepos lists the repositories whose change is not merged, whether or not it was shipped.
func (m *Manager) listUnmergedRepos(ctx context.Context, t *Ticket) ([]string, error) {
	var names []string
	for _, repo := range t.Workspace.Repos {
		pull := t.Record.FindPull(repo.Name)
		isUnmerged := pull != nil && pull.State != forge.Merged
		if pull == nil && t.Tree != "" {
			landed, err := repo.HasLanded(ctx, t.tips[repo.Name])
			changed, changedErr := m.listChangedFiles(ctx, t, repo)
			if err = cmp.Or(err, changedErr); err != nil {
				return nil, err
			}
			isUnmerged = !landed && len(changed) > 0
		}
		if isUnmerged {
			names = append(names, repo.Name)
		}
	}
	return names, nil
}

// refreshPulls updates the record of each pull request. After an error it still updates the others, and returns the
// first error.
func (m *Manager) refreshPulls(ctx context.Context, t *Ticket) error {
	var firstErr error
	for _, repo := range t.Workspace.Repos {
		if pull := t.Record.FindPull(repo.Name); pull != nil && pull.State != forge.Merged && repo.Git() != nil {
			firstErr = cmp.Or(
				firstErr,
				wrapForgeError(m.refreshPull(ctx, t, repo, pull), t.Locate(), phases.OpSyncTickets.Action(t.ID)),
			)
		}
	}
	return cmp.Or(m.dropVoidStamps(ctx, t), firstErr)
}

func (m *Manager) refreshPull(ctx context.Context, t *Ticket, repo *devenv.Repo, record *ticketfile.PullRequest) error {
	forgeRepo := m.findForgeRepo(ctx, t, repo)
	if forgeRepo.Kind == "" {
		return refreshBranchState(ctx, repo, record)
	}
	pull, err := m.findPull(ctx, t, repo, forgeRepo)
	if pull == nil {
		return err
	}
	record.URL, record.State = markdown.ToSingleLine(pull.URL), pull.State
	if pull.State == forge.Merged {
		_, _ = repo.Git().Fetch(ctx, repo.Remote, repo.Base) // best effort: updates the remote-tracking branch
		if behind, _ := repo.Git().ContainsCommit(ctx, record.Commit, pull.Head); behind {
			record.Commit = pull.Head // it was merged before the last push
		}
	}
	if pull.State != forge.Open {
		record.Checks, record.Review = "", ""
		return nil
	}
	pullStatus, err := forgeRepo.Client().GetPullStatus(ctx, *pull)
	if err != nil {
		return err
	}
	record.Checks, record.Review = pullStatus.Checks, pullStatus.Review
	for _, changeRequest := range pullStatus.ChangeRequests {
		if changeRequest.Commit != "" && !stamps.MatchesHash(record.Commit, changeRequest.Commit) {
			continue // the code has changed since
		}
		reviewer, notes := markdown.SanitizeStampText(changeRequest.Reviewer)+" on "+repo.Name, changeRequest.Comments
		if len(notes) == 0 {
			notes = []string{"changes are requested on " + record.URL}
		}
		notes = slices.DeleteFunc(notes, func(note string) bool {
			return slices.ContainsFunc(
				t.Record.Findings,
				func(f ticketfile.Finding) bool { return f.By == reviewer && f.Text == normalizeFinding(note) },
			)
		})
		if len(notes) > 0 {
			if err := m.returnToCodeStage(ctx, t, reviewer, notes); err != nil {
				return err
			}
		}
	}
	return nil
}

// refreshBranchState is refreshPull for a repository without a forge: the change is merged once the base branch
// contains it.
func refreshBranchState(ctx context.Context, repo *devenv.Repo, record *ticketfile.PullRequest) error {
	if repo.Remote != "" {
		if _, err := repo.Git().Fetch(ctx, repo.Remote, repo.Base); err != nil {
			return err
		}
	}
	landed, err := repo.HasLanded(ctx, record.Commit)
	if landed {
		record.State = forge.Merged
	}
	return err
}
