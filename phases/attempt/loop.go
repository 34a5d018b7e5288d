// Package attempt runs an agent on a job until it succeeds or a limit is reached. Tasks,
// planners and reviewers share its one loop for retries, budgets and rate limits.
package attempt

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
)

// The bounds of the backoff after a rate limit for which the client reports no retry delay.
const (
	initialBackoff = 30 * time.Second
	maxBackoff     = 15 * time.Minute
)

// The limits that end a Loop.
var (
	ErrAttemptsExhausted = errors.New("every attempt failed")
	ErrOverBudget        = errors.New("the budget is spent")
	ErrRateLimited       = errors.New("the agent is rate limited")
)

// Job is work for an agent. Evaluate and RecordUnfinished report whether no further attempt is needed.
type Job interface {
	// Cost returns the US dollars that count against the budget.
	Cost() float64
	// Prepare returns the input of the next attempt.
	Prepare(ctx context.Context) (Spec, error)
	// Evaluate checks the work of an agent that finished its turn, and records the attempt with its outcome.
	Evaluate(ctx context.Context, report Report, attempt stamps.Attempt) (finished bool, err error)
	// RecordUnfinished records an attempt that failed, was interrupted or was rate limited.
	RecordUnfinished(ctx context.Context, report Report, attempt stamps.Attempt) (finished bool, err error)
}

// Loop runs attempts of a Job.
type Loop struct {
	Executor          Executor
	RemainingAttempts int     // the number that may still fail; a rate-limited attempt does not count
	Budget            float64 // US dollars; 0 for no limit
	// MaxRateLimitWait bounds the total time that the loop waits for rate limits.
	MaxRateLimitWait time.Duration
	Now              func() time.Time
	// Wait sleeps for duration after a rate limit. It may be nil if MaxRateLimitWait is 0.
	Wait func(ctx context.Context, duration time.Duration) error
}

// Run returns nil once the job is finished, and one of the package's errors once a limit is reached.
func (l Loop) Run(ctx context.Context, job Job) error {
	var waited time.Duration
	for failed := 0; failed < l.RemainingAttempts; {
		report, finished, err := l.runOnce(ctx, job)
		if err != nil || finished {
			return err
		}
		if !report.RateLimited {
			failed++
			continue
		}
		wait := cmp.Or(report.RetryAfter, min(max(initialBackoff, waited), maxBackoff))
		if waited += wait; waited > l.MaxRateLimitWait {
			return ErrRateLimited
		}
		if err := l.Wait(ctx, wait); err != nil {
			return err
		}
	}
	return ErrAttemptsExhausted
}

func (l Loop) runOnce(ctx context.Context, job Job) (report Report, finished bool, err error) {
	budget, err := RemainingBudget(l.Budget, job.Cost())
	if err != nil {
		return report, false, err
	}
	spec, err := job.Prepare(ctx)
	if err != nil {
		return report, false, err
	}
	spec.Budget = budget
	started := l.Now()
	report, err = l.Executor.Execute(ctx, spec)
	attempt := stamps.Attempt{
		Duration:  l.Now().Sub(started),
		TokensIn:  report.TokensIn,
		TokensOut: report.TokensOut,
		Cost:      report.Cost,
	}
	switch {
	case ctx.Err() != nil:
		attempt.Status, attempt.Outcome = stamps.AttemptInterrupted, string(stamps.AttemptInterrupted)
	case err != nil:
		return report, false, err
	case report.RateLimited:
		attempt.Status, attempt.Outcome = stamps.AttemptRateLimited, "rate limited"
	case report.Failure != "":
		attempt.Status, attempt.Outcome = stamps.AttemptFailed, SummarizeFailure(report.Failure)
	default:
		finished, err = job.Evaluate(ctx, report, attempt)
		return report, finished, err
	}
	finished, err = job.RecordUnfinished(context.WithoutCancel(ctx), report, attempt)
	return report, finished, cmp.Or(context.Cause(ctx), err)
}

// RemainingBudget returns budget minus spent in US dollars, or ErrOverBudget if nothing remains. A budget of 0
// is no limit, and gives 0.
func RemainingBudget(budget, spent float64) (float64, error) {
	switch {
	case budget == 0:
		return 0, nil
	case spent >= budget:
		return 0, ErrOverBudget
	}
	return budget - spent, nil
}

// SummarizeFailure returns the first line of a failure reason, truncated for use as the outcome of an attempt.
func SummarizeFailure(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return markdown.Truncate(line, 200)
}
