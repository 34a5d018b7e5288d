package ticket

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/forge"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases/devenv"
	"teddy/phases/project"
)

// findForgeRepo returns the forge repository of repo's remote. Its Kind is "" if the host is not a known forge.
func (m *Manager) findForgeRepo(ctx context.Context, t *Ticket, repo *devenv.Repo) forge.Repo {
	source, _, _ := forge.ParseIssueURL(t.Written.Source)
	for _, url := range repo.Git().RemoteURLs(ctx, repo.Remote) {
		if forgeRepo, ok := forge.ParseRemote(url); ok {
			if forgeRepo.Host == source.Host {
				forgeRepo.Kind = source.Kind
			}
			if forgeRepo.Kind = cmp.Or(forge.Kind(m.settings.Forges[forgeRepo.Host]), forgeRepo.Kind); forgeRepo.Kind != "" {
				return forgeRepo
			}
		}
	}
	return forge.Repo{}
}

// findPull returns t's pull request in repo, or nil. A merged or closed one must match t's recorded URL or commit,
// since the branch name may have been used before.
func (m *Manager) findPull(
	ctx context.Context,
	t *Ticket,
	repo *devenv.Repo,
	forgeRepo forge.Repo,
) (*forge.PullRequest, error) {
	pulls, err := forgeRepo.Client().ListPullRequests(ctx, t.Workspace.Branch)
	recorded := cmp.Or(t.Record.FindPull(repo.Name), &ticketfile.PullRequest{})
	var found *forge.PullRequest
	for i, pull := range pulls {
		if pull.State == forge.Open {
			return &pulls[i], nil
		} else if pull.URL == recorded.URL ||
			found == nil && (stamps.MatchesHash(recorded.Commit, pull.Head) || pull.Head == t.tips[repo.Name]) {
			found = &pulls[i]
		}
	}
	return found, err
}

func (c *transitionContext) recordPull(ctx context.Context, s *Shipment, state string) error {
	pull := ticketfile.PullRequest{Repo: s.Repo, Commit: s.Commit, URL: markdown.ToSingleLine(s.Pull), State: state}
	if recorded := c.ticket.Record.FindPull(s.Repo); recorded != nil {
		*recorded = pull
	} else {
		c.ticket.Record.Pulls = append(c.ticket.Record.Pulls, pull)
	}
	return c.saveTicket(ctx, c.ticket)
}

func (c *transitionContext) openPull(ctx context.Context, s *Shipment) error {
	if s.forgeRepo.Kind == "" {
		if s.Remote != "" {
			c.Warn("the remote of %s is not on a known forge, so no pull request is opened; "+
				"add its host to tickets.forges in CONFIG.md", s.Repo)
		}
		return nil
	}
	client, pull := s.forgeRepo.Client(), s.existingPull
	c.ticket.Workspace.Report(project.Working, "the pull request of "+s.Repo)
	if pull == nil {
		created, err := client.CreatePullRequest(
			ctx,
			forge.PullRequestInput{
				Branch: s.Branch,
				Base:   s.Base,
				Title:  c.ticket.Written.Title,
				Body:   replaceBodySection("", s.body),
			},
		)
		// The pull request may exist despite the error, created by this request or an earlier one.
		if pull = &created; err != nil {
			if pull, _ = c.findPull(ctx, c.ticket, s.repo, s.forgeRepo); pull == nil {
				return err
			}
		}
	}
	s.Pull = pull.URL
	if err := c.recordPull(ctx, s, pull.State); err != nil {
		return err
	}
	if body := replaceBodySection(pull.Body, s.body); body != pull.Body {
		if err := client.SetBody(ctx, *pull, body); err != nil {
			return err
		}
	}
	var missing []string
	for _, name := range s.Reviewers {
		name = strings.TrimPrefix(name, "@")
		hasSameName := func(other string) bool { return strings.EqualFold(other, name) }
		if !slices.ContainsFunc(append(slices.Clip(pull.Reviewers), pull.Author), hasSameName) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		if err := client.RequestReview(ctx, *pull, missing); err != nil {
			return err
		}
	}
	c.ticket.Workspace.Report(project.Succeeded, pull.URL)
	return nil
}
