package ticket

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/forge"
	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/project"
	"teddy/phases/service"
)

// Shipment is the pending push and pull request of one repository.
type Shipment struct {
	Repo      string       `json:"repo"`
	Remote    string       `json:"remote,omitempty"` // "" if the repository has no remote
	Forge     string       `json:"forge,omitempty"`  // "" if the remote is not on a known forge
	Branch    string       `json:"branch"`
	Base      string       `json:"base"`
	Commit    string       `json:"commit"`
	Commits   []git.Commit `json:"commits"` // the commits that the remote lacks
	Pull      string       `json:"pull,omitempty"`
	Reviewers []string     `json:"reviewers,omitempty"`

	repo         *devenv.Repo
	forgeRepo    forge.Repo
	existingPull *forge.PullRequest
	remoteTip    string
	body         string
}

// The states of a ticketfile.PullRequest that has no pull request on a forge.
const (
	pullStatePushed = "pushed"
	pullStateLocal  = "local"
)

// ship prepares every repository before it pushes any. Each later step first queries the remote or the forge, so it can
// be run again after an interruption.
func (c *transitionContext) ship(ctx context.Context) (err error) {
	if err := service.Authorize(c.Project, phases.OpShipTicket.Action(c.ticket.ID), c.ticket.Locate()); err != nil {
		return err
	}
	if c.shipments == nil {
		var merged []*Shipment
		c.shipments, merged, err = c.prepareShipments(ctx)
		for _, s := range merged {
			err = cmp.Or(err, c.recordPull(ctx, s, forge.Merged))
		}
	}
	if err == nil && c.settings.Push != configfile.PushAuto {
		err = c.requireConfirmation("push", c.shipments)
	}
	if err != nil {
		return err
	}
	for _, s := range c.shipments {
		if err := c.pushShipment(ctx, s); err != nil {
			return err
		}
	}
	for _, s := range c.shipments {
		if err := c.openPull(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// prepareShipments returns the shipments to push, which have passed the privacy scan, and those that are already
// merged.
func (c *transitionContext) prepareShipments(ctx context.Context) (outgoing, merged []*Shipment, err error) {
	if !c.ticket.HasPassedGate(phases.GateTests) || !c.ticket.HasPassedGate(phases.GateReview) {
		return nil, nil, c.ticket.refuse(phases.CodeUnguardedShip,
			"ticket %s cannot ship without passing the gates tests and review", c.ticket.ID).
			WithNext(phases.OpCheck.Action(mdstate.WorkflowFile))
	} else if c.ticket.Tree != c.stamp.Tree {
		return nil, nil, c.newTreeChangedError()
	}
	for _, repo := range c.ticket.Workspace.Repos {
		switch s, err := c.prepareShipment(ctx, repo); {
		case err != nil:
			return nil, nil, err
		case s == nil:
		case s.existingPull != nil && s.existingPull.State == forge.Merged:
			merged = append(merged, s)
		default:
			outgoing = append(outgoing, s)
		}
	}
	if len(outgoing)+len(merged)+len(c.ticket.Record.Pulls) == 0 {
		return nil, nil, c.ticket.refuse(phases.CodeNoChange, "ticket %s changes nothing that its base lacks", c.ticket.ID).
			WithNext(phases.OpCloseTicket.Action(c.ticket.ID).WithReasonPlaceholder())
	}
	for _, s := range outgoing {
		if s.body, err = c.renderPullBody(ctx, s, len(c.ticket.Workspace.Repos) == 1); err != nil {
			return nil, nil, err
		}
	}
	return outgoing, merged, c.scanShipments(ctx, outgoing)
}

func (m *Manager) newShipment(ctx context.Context, t *Ticket, repo *devenv.Repo) *Shipment {
	return &Shipment{
		Repo:      repo.Name,
		Remote:    repo.Remote,
		Branch:    t.Workspace.Branch,
		Base:      repo.Base,
		Commit:    t.tips[repo.Name],
		repo:      repo,
		forgeRepo: m.findForgeRepo(ctx, t, repo),
	}
}

// prepareShipment returns nil for a repository that has nothing to ship.
func (c *transitionContext) prepareShipment(ctx context.Context, repo *devenv.Repo) (*Shipment, error) {
	s := c.newShipment(ctx, c.ticket, repo)
	recorded := cmp.Or(c.ticket.Record.FindPull(repo.Name), &ticketfile.PullRequest{})
	changed, err := c.listChangedFiles(ctx, c.ticket, repo)
	if err != nil || len(changed) == 0 && (recorded.Commit == "" || recorded.State == forge.Merged) {
		return nil, err
	}
	if s.forgeRepo.Kind != "" {
		s.Forge, s.Reviewers = s.forgeRepo.Host+"/"+s.forgeRepo.Path, c.findRepoSpec(repo).Reviewers
		if s.existingPull, err = c.findPull(ctx, c.ticket, repo, s.forgeRepo); err != nil {
			return nil, err
		}
	}
	if pull := s.existingPull; pull != nil {
		switch s.Pull = pull.URL; pull.State {
		case forge.Closed:
			return nil, c.ticket.refuse(phases.CodePullClosed,
				"%s was closed without merging; reopen it there, or close the ticket", pull.URL).
				WithNext(phases.OpCloseTicket.Action(c.ticket.ID).WithReasonPlaceholder())
		case forge.Merged:
			if containsTip, _ := repo.Git().
				ContainsCommit(ctx, pull.Head, s.Commit); !containsTip &&
				!stamps.MatchesHash(recorded.Commit, s.Commit) {
				return nil, c.ticket.refuse(phases.CodePullMerged,
					"%s is merged, and lacks the latest commits in %s; they need a ticket of their own", pull.URL, repo.Name).
					WithNext(phases.OpSyncTickets.Action(c.ticket.ID))
			}
			return s, nil
		}
	}
	if s.Remote != "" {
		if s.remoteTip, err = repo.Git().Fetch(ctx, s.Remote, s.Branch); err != nil {
			return nil, err
		}
		// A force push, as after a rebase, may overwrite only a commit that teddy pushed.
		if isFastForward, _ := repo.Git().
			ContainsCommit(ctx, s.Commit, s.remoteTip); s.remoteTip != "" && !isFastForward &&
			!stamps.MatchesHash(recorded.Commit, s.remoteTip) {
			return nil, c.ticket.refuse(phases.CodeRemoteMoved,
				"%s/%s has commits that the workspace lacks", s.Remote, s.Branch).
				WithNext(phases.ShellAction("git -C %s merge %s", shell.Quote(repo.Dir), shell.Quote(s.Remote+"/"+s.Branch)))
		}
	}
	s.Commits, err = repo.Git().Log(ctx, s.outgoingRevisions()...)
	return s, err
}

// outgoingRevisions returns the git revision arguments for the commits that a push would send.
func (s *Shipment) outgoingRevisions() []string {
	if s.Remote == "" {
		return []string{s.Commit, "--not", git.BranchRefPrefix + s.Base}
	}
	return []string{s.Commit, "--not", "--remotes=" + s.Remote}
}

func (c *transitionContext) pushShipment(ctx context.Context, s *Shipment) error {
	if s.Remote == "" {
		return c.recordPull(ctx, s, pullStateLocal)
	}
	if s.remoteTip != s.Commit {
		c.ticket.Workspace.Report(project.Working, "pushing "+s.Repo)
		// Push from the worktree, so that a pre-push hook sees the ticket's files, unless the remote's URL is a relative
		// path, which resolves from the clone.
		pushRepo := s.repo.Worktree().Repo
		isRelative := func(url string) bool { return strings.HasPrefix(url, ".") }
		if slices.ContainsFunc(pushRepo.RemoteURLs(ctx, s.Remote), isRelative) {
			pushRepo = s.repo.Git()
		}
		if err := pushRepo.Push(ctx, s.Remote, s.Branch, s.Commit, s.remoteTip); err != nil {
			return c.ticket.refuse(phases.CodePushFailed, "%s could not be pushed to %s", s.Repo, s.Remote).
				WithOutput(err.Error()).
				WithNext(c.retryAction())
		}
		c.ticket.Workspace.Report(project.Succeeded, "pushed "+s.Repo+" to "+s.Remote+"/"+s.Branch)
	}
	return c.recordPull(ctx, s, pullStatePushed)
}
