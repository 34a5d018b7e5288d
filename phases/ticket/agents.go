package ticket

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"teddy/internal/client/headless"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/checkbox"
	"teddy/phases/devenv"
	"teddy/phases/project"
	"teddy/phases/service"
)

// resolveAgent applies CONFIG.md's defaults to requested. It returns nil if neither names an agent.
func (m *Manager) resolveAgent(requested attempt.AgentConfig) *attempt.AgentConfig {
	if config := requested.WithDefaults(m.config); config.HasAgent() {
		return &config
	}
	return nil
}

// listAttempts returns the attempts of job on the current tree.
func (t *Ticket) listAttempts(job string) []ticketfile.TicketAttempt {
	return slices.DeleteFunc(
		slices.Clone(t.Record.Attempts),
		func(a ticketfile.TicketAttempt) bool { return a.Job != job || a.Tree != t.Tree },
	)
}

func (t *Ticket) countFailures(job string) int {
	return len(
		slices.DeleteFunc(
			t.listAttempts(job),
			func(a ticketfile.TicketAttempt) bool { return a.Status != stamps.AttemptFailed },
		),
	)
}

// attemptOutcome is the result of an attempt. The ticket's file may be committed, so the text of a failure never quotes
// the agent's output, which goes to the log.
type attemptOutcome struct {
	status   stamps.AttemptStatus
	text     string
	question string
}

func newFailedOutcome(cause string) attemptOutcome {
	return attemptOutcome{status: stamps.AttemptFailed, text: "failed: " + cause}
}

// agentJob is the attempt.Job of a planner or a reviewer.
type agentJob struct {
	manager *Manager
	ticket  *Ticket
	repo    *devenv.Repo
	name    string

	// prepare returns the role, the brief and the variables of the next attempt.
	prepare func() (attempt.Spec, error)
	// evaluate returns the outcome of an agent that finished its turn.
	evaluate func(headless.Result) (attemptOutcome, error)
	// handleFailure receives the refusal for a failed attempt, and reports whether to stop retrying.
	handleFailure func(*phases.Refusal) (finished bool, err error)

	executor attempt.Executor
}

func (j *agentJob) logFile() string { return "tickets/" + j.ticket.ID + "/agents.log" }

func (j *agentJob) logPath() string { return j.manager.Abs(mdstate.RuntimeDir + "/" + j.logFile()) }

// run runs the remaining attempts. It does not wait for a rate limit to expire: the loop's next iteration retries.
func (j *agentJob) run(ctx context.Context, config attempt.AgentConfig) (err error) {
	t := j.ticket
	j.executor, err = attempt.NewLocalExecutor(j.manager.Project, config, markdown.StartOfFile(mdstate.ConfigFile))
	if err != nil {
		return err
	}
	loop := attempt.Loop{
		Executor:          j,
		RemainingAttempts: config.Attempts - t.countFailures(j.name),
		Budget:            config.Budget,
		Now:               j.manager.Now,
	}
	switch err = loop.Run(ctx, j); {
	case errors.Is(err, attempt.ErrAttemptsExhausted):
		return t.refuse(phases.CodeAttemptsSpent,
			"the %s failed %s; its output is in %s", j.name, phases.Pluralize(t.countFailures(j.name), "time"), j.logPath()).
			WithNext(phases.OpRetryTicket.Action(t.ID))
	case errors.Is(err, attempt.ErrOverBudget):
		return t.refuse(phases.CodeOverBudget,
			"the planners and reviewers of ticket %s have spent the budget of $%.2f", t.ID, config.Budget).
			WithNext(phases.ShellAction("$EDITOR %s", mdstate.ConfigFile))
	case errors.Is(err, attempt.ErrRateLimited):
		return t.refuse(phases.CodeRateLimited, "the %s is rate limited", j.name).WithNext(phases.OpTickLoop.Action())
	}
	return err
}

// Execute implements attempt.Executor. It reverts the agent's ticks in the worktree's plans.
func (j *agentJob) Execute(ctx context.Context, spec attempt.Spec) (report attempt.Report, err error) {
	err = checkbox.RunAgents(ctx, j.manager.openRepoProject(j.repo), func() (err error) {
		report, err = j.executor.Execute(ctx, spec)
		return err
	})
	return report, err
}

// Cost implements attempt.Job.
func (j *agentJob) Cost() (costUSD float64) {
	for _, recorded := range j.ticket.Record.Attempts {
		costUSD += recorded.Cost
	}
	return costUSD
}

// Prepare implements attempt.Job. It records the attempt as failed, so that it counts if teddy is killed.
func (j *agentJob) Prepare(ctx context.Context) (attempt.Spec, error) {
	spec, err := j.prepare()
	if err != nil {
		return spec, err
	}
	spec.LogFile, spec.Dir, spec.Env = j.logFile(), j.repo.Root(), slices.Concat(j.ticket.Workspace.Vars, spec.Env)
	outcome := newFailedOutcome("interrupted")
	j.ticket.Record.Attempts = append(
		j.ticket.Record.Attempts,
		ticketfile.TicketAttempt{Job: j.name, Tree: j.ticket.Tree, Status: outcome.status, Outcome: outcome.text},
	)
	j.ticket.Workspace.Report(project.Working, j.name)
	return spec, j.manager.saveTicket(ctx, j.ticket)
}

// Evaluate implements attempt.Job.
func (j *agentJob) Evaluate(ctx context.Context, report attempt.Report, usage stamps.Attempt) (bool, error) {
	outcome, err := j.evaluate(report.Result)
	if err = cmp.Or(j.record(ctx, usage, outcome), err); err != nil {
		return false, err
	} else if outcome.status == stamps.AttemptFailed {
		return j.reportFailure(report, outcome)
	}
	j.ticket.Workspace.Report(project.Succeeded, j.name+": "+outcome.text)
	return true, nil
}

// RecordUnfinished implements attempt.Job.
func (j *agentJob) RecordUnfinished(ctx context.Context, report attempt.Report, usage stamps.Attempt) (bool, error) {
	outcome := newFailedOutcome("it did not finish")
	if usage.Status == stamps.AttemptRateLimited {
		outcome = attemptOutcome{status: usage.Status, text: usage.Outcome}
	}
	if err := j.record(ctx, usage, outcome); err != nil || usage.Status != stamps.AttemptFailed {
		return false, err
	}
	return j.reportFailure(report, outcome)
}

// record replaces the attempt that Prepare recorded.
func (j *agentJob) record(ctx context.Context, usage stamps.Attempt, outcome attemptOutcome) error {
	last := &j.ticket.Record.Attempts[len(j.ticket.Record.Attempts)-1]
	last.Attempt = usage
	last.Status, last.Outcome, last.Question = outcome.status, outcome.text, outcome.question
	if outcome.status == stamps.AttemptRateLimited {
		last.Tree = ""
	}
	return j.manager.saveTicket(ctx, j.ticket)
}

func (j *agentJob) reportFailure(report attempt.Report, outcome attemptOutcome) (finished bool, err error) {
	j.ticket.Workspace.Report(project.Failed, j.name+" "+outcome.text)
	return j.handleFailure(j.ticket.refuse(phases.CodeAgentFailed,
		"the %s %s; its output is in %s", j.name, outcome.text, j.logPath()).
		WithOutput(report.Failure).WithNext(phases.OpTickLoop.Action()))
}

// RetryRequest resets the attempts of a ticket's planner and reviewer on the current tree.
type RetryRequest struct {
	service.NoPreview
	Ticket *Ticket
}

// Describe implements service.Request.
func (r RetryRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpRetryTicket.Action(r.Ticket.ID), r.Ticket.Locate()
}

// Execute implements service.Request.
func (r RetryRequest) Execute(ctx context.Context, call service.Call) (*Ticket, error) {
	return executeLocked(ctx, call, r.Ticket, func(m *Manager, t *Ticket) error {
		if t.receipt == nil {
			return nil
		}
		for i, recorded := range t.Record.Attempts {
			if recorded.Tree == t.Tree {
				t.Record.Attempts[i].Tree = ""
			}
		}
		m.clearLoopFailure(t)
		return m.saveTicket(ctx, t)
	})
}
