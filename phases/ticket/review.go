package ticket

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/service"
	"teddy/phases/store"
)

// Verdict is the result of a review of a ticket's code.
type Verdict struct {
	Reviewer string   // the reviewer; "" for the caller
	Findings []string // empty for an approval
	Tree     string   // the reviewed tree; "" for the current one
	Note     string
}

// ReviewRequest records Verdict or, if it is nil, runs a reviewer agent. Findings return the ticket to the code stage.
type ReviewRequest struct {
	Ticket  *Ticket
	Verdict *Verdict
	Agent   attempt.AgentConfig // unset fields default to CONFIG.md's

	prompter prompter
}

// Describe implements service.Request.
func (r *ReviewRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpReviewTicket.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Preview implements service.Request.
func (r *ReviewRequest) Preview(context.Context, service.Call) (service.Preview[Prompt], error) {
	return r.prompter.preview(), nil
}

// Execute implements service.Request.
func (r *ReviewRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return r.prompter.executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) error {
		if err := t.requireNotClosed(); err != nil {
			return err
		}
		transition, _ := m.Lifecycle.FindDefaultTransition(t.Stage)
		switch verdict := r.Verdict; {
		case verdict != nil && verdict.Tree != "" && !stamps.MatchesHash(verdict.Tree, t.Tree):
			return t.refuse(phases.CodeTreeChanged,
				"the code of ticket %s is no longer the tree %s that was reviewed", t.ID, verdict.Tree).
				WithNext(phases.OpDiffTicket.Action(t.ID))
		case verdict != nil && len(verdict.Findings) > 0 && t.Tree != "" && !t.HasPassedGate(phases.GateMerged):
			_, signature, err := m.identifyReviewer(ctx, t, verdict)
			if err == nil {
				_, err = m.requireApproved(ctx, t)
			}
			if err != nil {
				return err
			}
			return m.returnToCodeStage(ctx, t, signature, verdict.Findings)
		case !transition.HasGate(phases.GateReview) && t.HasPassedGate(phases.GateReview) &&
			(verdict == nil || len(verdict.Findings) == 0):
			return nil
		case !transition.HasGate(phases.GateReview):
			return t.refuse(phases.CodeWrongStage,
				"ticket %s is at the stage %s, where there is nothing to review", t.ID, t.Stage).
				WithNext(m.GetStatus(ctx, t).Next)
		case verdict != nil:
			return m.advance(ctx, t, "", &GateInput{Verdict: verdict})
		}
		return m.advance(ctx, t, "", &GateInput{Agent: m.resolveAgent(r.Agent)})
	})
}

// identifyReviewer returns the name of verdict's author, and a signature that also names who recorded it.
func (m *Manager) identifyReviewer(
	ctx context.Context,
	t *Ticket,
	verdict *Verdict,
) (name, signature string, err error) {
	if err := service.Authorize(m.Project, phases.OpReviewTicket.Action(t.ID), t.Locate()); err != nil {
		return "", "", err
	}
	if signature, err = m.Signature(ctx); err != nil {
		return "", "", err
	}
	name = markdown.SanitizeStampText(strings.NewReplacer("`", "", ",", "").Replace(verdict.Reviewer))
	if name != "" && name != signature {
		return name, name + " (recorded by " + signature + ")", nil
	}
	name, err = m.Repo.UserName(ctx)
	return markdown.ToSingleLine(name), signature, err
}

func normalizeFinding(text string) string {
	return markdown.Truncate(markdown.ToSingleLine(text), 1000)
}

// returnToCodeStage records findings, and erases every stamp from the code stage on.
func (m *Manager) returnToCodeStage(ctx context.Context, t *Ticket, reviewer string, findings []string) error {
	for _, text := range findings {
		finding := ticketfile.Finding{By: reviewer, Tree: t.Tree, Text: normalizeFinding(text)}
		if !slices.Contains(t.Record.Findings, finding) {
			t.Record.Findings = append(t.Record.Findings, finding)
		}
	}
	if index := t.stampIndex(m.findCodeTransition().From); index >= 0 {
		t.Record.Passed = t.ValidStamps[:index]
	}
	return m.saveTicket(ctx, t)
}

func (c *transitionContext) runReview(ctx context.Context) error {
	verdict := c.input.Verdict
	c.input.Verdict = nil // a second review needs a second verdict
	switch {
	case verdict == nil && c.input.Agent != nil:
		return c.runAgentReview(ctx)
	case verdict == nil:
		return c.ticket.refuse(phases.CodeWaiting,
			"ticket %s needs a verdict from someone who did not make the change", c.ticket.ID).
			WithNext(newReviewAction(c.ticket))
	}
	name, signature, err := c.identifyReviewer(ctx, c.ticket, verdict)
	if err != nil {
		return err
	}
	authors, err := c.listAuthors(ctx)
	if err != nil {
		return err
	}

	isReviewer := func(author string) bool { return markdown.NormalizeKey(author) == markdown.NormalizeKey(name) }
	if slices.ContainsFunc(authors, isReviewer) {
		return c.ticket.refuse(phases.CodeMakerReviews,
			"%s made this change, so someone else must review it: an agent, or a colleague named with --by", name).
			WithNext(phases.OpReviewTicket.Action(c.ticket.ID).WithPlaceholder("agent", "CLIENT"))
	}
	c.recordApproval(signature, verdict.Note)
	return nil
}

func (c *transitionContext) recordApproval(reviewer, note string) {
	c.stamp.By = reviewer
	if note = markdown.SanitizeStampText(note); note != "" {
		c.stamp.Evidence = append(c.stamp.Evidence, note)
	}
}

func newReviewAction(t *Ticket) phases.Action {
	return phases.OpReviewTicket.Action(t.ID).WithSwitch("approve").WithFlag("tree", stamps.ShortHash(t.Tree))
}

// listAuthors lists the authors of the ticket's commits, and the holders of its tasks. It skips the commits of launched
// agents, which have the user as their git author but are not the user's work.
func (c *transitionContext) listAuthors(ctx context.Context) ([]string, error) {
	var names []string
	for _, repo := range c.ticket.Workspace.Repos {
		mergeBase, err := c.ticket.findMergeBase(ctx, repo)
		if err != nil {
			return nil, err
		}
		authors, err := repo.Git().
			ListAuthors(ctx, []string{mergeBase + ".." + c.ticket.tips[repo.Name]},
				store.ManagedRepoPaths(c.openRepoProject(repo)))
		unified, _, plansErr := c.listPlans(ctx, c.ticket, repo)
		if err = cmp.Or(err, plansErr); err != nil {
			return nil, err
		}
		agentCommits := map[string]bool{}
		for _, state := range unified {
			for _, task := range state.Progress.Tasks {
				names = append(names, task.Holder)
				if task.Launched && task.Commit != task.BaseCommit {
					agentCommits[git.AbbreviateHash(task.Commit)] = true
				}
			}
		}
		for commit, author := range authors {
			if !agentCommits[git.AbbreviateHash(commit)] {
				names = append(names, author)
			}
		}
	}
	return names, nil
}
