package ticket

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/client/headless"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/devenv"
	"teddy/phases/lint"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/templates"
)

func plannerJobName(repo *devenv.Repo) string { return "planner in " + repo.Name }

// needsDraft reports whether the planner must run in repo. It returns false for a draft that the user wrote.
func (m *Manager) needsDraft(
	ctx context.Context,
	t *Ticket,
	repo *devenv.Repo,
	draft *store.PlanState,
	hasUnifiedPlan bool,
) (bool, error) {
	attempts := slices.DeleteFunc(
		slices.Clone(t.Record.Attempts),
		func(a ticketfile.TicketAttempt) bool { return a.Job != plannerJobName(repo) },
	)
	var last ticketfile.TicketAttempt
	if len(attempts) > 0 {
		last = attempts[len(attempts)-1]
	}
	finished := last.Tree != "" && last.Status != stamps.AttemptFailed
	switch {
	case draft != nil:
		return len(attempts) > 0 && !finished, nil
	case len(t.openFindings()) > 0:
		return !finished || last.Tree != t.Tree, nil
	case hasUnifiedPlan || finished:
		return false, nil
	}
	changed, err := m.listChangedFiles(ctx, t, repo)
	return len(changed) == 0, err
}

// runPlanner runs the planner until its draft has no errors, or no attempts remain.
func (m *Manager) runPlanner(
	ctx context.Context,
	t *Ticket,
	repo *devenv.Repo,
	state *store.PlanState,
	hasUnifiedPlan bool,
	agent attempt.AgentConfig,
) error {
	isFinished := func() (bool, error) {
		needed, err := m.needsDraft(ctx, t, repo, state, hasUnifiedPlan)
		// The user may have completed the draft.
		return !needed || state != nil && len(listDraftErrors(state)) == 0, err
	}
	if finished, err := isFinished(); finished || err != nil {
		return err
	}
	p := m.openRepoProject(repo)
	job := &agentJob{
		manager: m, ticket: t, repo: repo, name: plannerJobName(repo),
		prepare: func() (spec attempt.Spec, err error) {
			if state == nil {
				if state, err = m.scaffoldPlan(ctx, t, p); err != nil {
					return spec, err
				}
			}
			text, err := m.renderPlannerBrief(ctx, t, repo, state)
			return attempt.Spec{
				Role:  "planner",
				Brief: string(text),
				Env:   []string{"TEDDY_DRAFT=" + p.Abs(state.Path), "TICKET_REPO=" + repo.Name},
			}, err
		},
		evaluate: func(result headless.Result) (attemptOutcome, error) { return evaluateDraft(ctx, p, state, result) },
		handleFailure: func(*phases.Refusal) (finished bool, err error) {
			if _, state, err = m.listPlans(ctx, t, repo); err != nil {
				return false, err
			}
			return isFinished()
		},
	}
	return job.run(ctx, agent)
}

func (m *Manager) renderPlannerBrief(
	ctx context.Context,
	t *Ticket,
	repo *devenv.Repo,
	draft *store.PlanState,
) ([]byte, error) {
	data, err := m.newBriefData(ctx, t, t.openFindings())
	if err != nil {
		return nil, err
	}
	data.Repo, data.Plan = repo.Name, draft.Path
	if len(t.listAttempts(plannerJobName(repo))) > 0 {
		data.Problems = markdown.FormatCodeFence(strings.Join(listDraftErrors(draft), "\n"))
	}
	if output := m.readFailureOutput(t); output != "" {
		data.Output = markdown.FormatCodeFence(output)
	}
	return templates.Render("planner.md", data)
}

// scaffoldPlan creates a draft in a phase that is specific to t, so that no two tickets write the same file.
func (m *Manager) scaffoldPlan(ctx context.Context, t *Ticket, p *project.Project) (*store.PlanState, error) {
	title := t.Written.Title
	if len(t.openFindings()) > 0 {
		title = "Answer the findings on " + title
	}
	return service.New(p).Execute(ctx, p.Actor, plan.DraftRequest{Title: title, Phase: "ticket " + t.ID}, "")
}

func listDraftErrors(state *store.PlanState) []string {
	var lines []string
	for _, problem := range markdown.FilterErrors(lint.CheckPlanText(state.Written)) {
		lines = append(lines, problem.Error()+" ("+problem.Fix+")")
	}
	return lines
}

func evaluateDraft(
	ctx context.Context,
	p *project.Project,
	draft *store.PlanState,
	result headless.Result,
) (attemptOutcome, error) {
	state, err := store.ReloadPlan(ctx, p, draft)
	if err != nil {
		return newFailedOutcome("its draft cannot be read"), err
	}
	problems := listDraftErrors(state)
	switch {
	case result.NeedsUserInput:
		question := markdown.SanitizeStampText(cmp.Or(result.UserInputReason, result.Summary))
		return attemptOutcome{stamps.AttemptNeedsInput, "it asks: " + question, question}, nil
	case len(problems) > 0 && strings.HasPrefix(strings.TrimSpace(result.Summary), "NO CHANGE") &&
		strings.Contains(string(state.Written.Src), "TODO: what this plan achieves"):
		err := p.Remove(state.Path)
		_ = p.Remove(filepath.ToSlash(filepath.Dir(state.Path))) // removes the directory only if it is empty
		return attemptOutcome{text: "no change is needed"}, err
	case len(problems) > 0:
		return newFailedOutcome("its draft has " + phases.Pluralize(len(problems), "error")), nil
	}
	return attemptOutcome{text: "drafted plan " + state.ID}, nil
}
