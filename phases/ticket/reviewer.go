package ticket

import (
	"cmp"
	"context"
	"strings"

	"teddy/internal/client/headless"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/templates"
)

// runAgentReview runs a reviewer agent in a new session, which therefore is not an author of the change.
func (c *transitionContext) runAgentReview(ctx context.Context) error {
	const maxDiffLength = 200_000
	data, err := c.newBriefData(ctx, c.ticket, c.ticket.Record.Findings)
	if err != nil {
		return err
	}
	diff, err := c.Diff(ctx, c.ticket, "--stat", "--patch")
	if err != nil {
		return err
	}
	data.Diff = markdown.FormatCodeFence(markdown.Truncate(diff, maxDiffLength))
	text, err := templates.Render("reviewer.md", data)
	if err != nil {
		return err
	}
	var approved bool
	var notes []string
	job := &agentJob{
		manager: c.Manager,
		ticket:  c.ticket,
		repo:    c.ticket.Workspace.FindRepo(""),
		name:    string(c.transition.From) + " agent",
		prepare: func() (attempt.Spec, error) { return attempt.Spec{Role: "reviewer", Brief: string(text)}, nil },
		evaluate: func(result headless.Result) (attemptOutcome, error) {
			if err := c.requireCommitted(ctx); err != nil || c.ticket.Tree != c.stamp.Tree {
				return newFailedOutcome("it changed the code"), cmp.Or(err, c.newTreeChangedError())
			}
			switch approved, notes = parseVerdict(result); {
			case approved:
				return attemptOutcome{text: "approved"}, nil
			case len(notes) > 0:
				return attemptOutcome{text: phases.Pluralize(len(notes), "finding")}, nil
			}
			return newFailedOutcome("it gave no verdict"), nil
		},
		handleFailure: func(refusal *phases.Refusal) (bool, error) { return false, refusal }, // one attempt for each request
	}
	err = job.run(ctx, *c.input.Agent)
	reviewer := c.input.Agent.Name() + " (reviewer agent)"
	if err != nil || approved {
		c.recordApproval(reviewer, strings.Join(notes, " "))
		return err
	}
	if err := c.returnToCodeStage(ctx, c.ticket, reviewer, notes); err != nil {
		return err
	}
	return c.ticket.refuse(phases.CodeSentBack, "the review sends ticket %s back to %s", c.ticket.ID, c.ticket.Stage).
		WithOutput(strings.Join(notes, "\n")).
		WithNext(c.newPlanAction(c.ticket))
}

// parseVerdict parses a summary whose first word is APPROVE or CHANGES. For any other it returns false and nil.
func parseVerdict(result headless.Result) (approved bool, notes []string) {
	const maxFindings = 30
	summary := strings.TrimSpace(result.Summary)
	rest, approved := strings.CutPrefix(summary, "APPROVE")
	if approved {
		rest = strings.TrimPrefix(rest, "D")
	} else if rest = strings.TrimPrefix(summary, "CHANGES"); rest == summary {
		return false, nil
	}
	if result.NeedsUserInput || rest != "" && !strings.ContainsAny(strings.TrimLeft(rest, " ")[:1], ":.\r\n") {
		return false, nil
	}
	for line := range strings.Lines(strings.TrimLeft(rest, " :.")) {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "- "))
		if line != "" && len(notes) < maxFindings {
			notes = append(notes, line)
		}
	}
	return approved, notes
}
