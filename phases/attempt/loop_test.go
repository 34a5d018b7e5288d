package attempt_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"teddy/internal/client/headless"
	"teddy/mdstate/stamps"
	"teddy/phases/attempt"
)

// scriptedJob is a Job and its Executor. The Nth attempt returns the Nth report, and the last one repeats.
type scriptedJob struct {
	reports  []headless.Report
	onRun    func()
	budgets  []float64 // of each attempt's Spec
	statuses []stamps.AttemptStatus
	cost     float64
	waits    []time.Duration
}

func (j *scriptedJob) Cost() float64 { return j.cost }

func (j *scriptedJob) Prepare(context.Context) (attempt.Spec, error) { return attempt.Spec{}, nil }

func (j *scriptedJob) Execute(_ context.Context, spec attempt.Spec) (attempt.Report, error) {
	if j.onRun != nil {
		j.onRun()
	}
	j.budgets = append(j.budgets, spec.Budget)
	return attempt.Report{Report: j.reports[min(len(j.budgets), len(j.reports))-1]}, nil
}

func (j *scriptedJob) Evaluate(_ context.Context, _ attempt.Report, usage stamps.Attempt) (bool, error) {
	j.statuses, j.cost = append(j.statuses, usage.Status), j.cost+usage.Cost
	return true, nil
}

func (j *scriptedJob) RecordUnfinished(ctx context.Context, _ attempt.Report, usage stamps.Attempt) (bool, error) {
	j.statuses, j.cost = append(j.statuses, usage.Status), j.cost+usage.Cost
	return false, ctx.Err()
}

func (j *scriptedJob) run(ctx context.Context, loop attempt.Loop) error {
	loop.Executor, loop.Now = j, time.Now
	loop.Wait = func(_ context.Context, duration time.Duration) error {
		j.waits = append(j.waits, duration)
		return nil
	}
	return loop.Run(ctx, j)
}

func TestLoopRetries(t *testing.T) {
	const completed, failed, limited = stamps.AttemptCompleted, stamps.AttemptFailed, stamps.AttemptRateLimited
	success, failure := headless.Report{}, headless.Report{Failure: "exit status 1"}
	rateLimit := headless.Report{Failure: "429", RateLimited: true}
	rateLimitWithDelay := headless.Report{Failure: "429", RateLimited: true, RetryAfter: 7 * time.Second}
	for name, test := range map[string]struct {
		loop     attempt.Loop
		reports  []headless.Report
		statuses []stamps.AttemptStatus
		waits    []time.Duration
		err      error
	}{
		"success ends the loop": {
			loop: attempt.Loop{RemainingAttempts: 3}, reports: []headless.Report{failure, success},
			statuses: []stamps.AttemptStatus{failed, completed},
		},
		"failures use up the attempts": {
			loop: attempt.Loop{RemainingAttempts: 2}, reports: []headless.Report{failure},
			statuses: []stamps.AttemptStatus{failed, failed}, err: attempt.ErrAttemptsExhausted,
		},
		"no attempt is left": {reports: []headless.Report{success}, err: attempt.ErrAttemptsExhausted},
		"a rate limit uses no attempt": {
			loop:     attempt.Loop{RemainingAttempts: 1, MaxRateLimitWait: time.Hour},
			reports:  []headless.Report{rateLimitWithDelay, success},
			statuses: []stamps.AttemptStatus{limited, completed}, waits: []time.Duration{7 * time.Second},
		},
		"the backoff doubles up to the total limit": {
			loop: attempt.Loop{RemainingAttempts: 1, MaxRateLimitWait: 4 * time.Minute}, reports: []headless.Report{rateLimit},
			statuses: slices.Repeat([]stamps.AttemptStatus{limited}, 5), err: attempt.ErrRateLimited,
			waits: []time.Duration{30 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute},
		},
		"a total limit of 0 never waits": {
			loop: attempt.Loop{RemainingAttempts: 3}, reports: []headless.Report{rateLimit},
			statuses: []stamps.AttemptStatus{limited}, err: attempt.ErrRateLimited,
		},
	} {
		job := &scriptedJob{reports: test.reports}
		err := job.run(t.Context(), test.loop)
		if !errors.Is(err, test.err) || !slices.Equal(job.statuses, test.statuses) || !slices.Equal(job.waits, test.waits) {
			t.Errorf(
				"%s: got %q, %v, %v; expected %q, %v, %v",
				name,
				job.statuses,
				job.waits,
				err,
				test.statuses,
				test.waits,
				test.err,
			)
		}
	}
}

func TestLoopPassesRemainingBudgetAndStopsWhenItIsSpent(t *testing.T) {
	job := &scriptedJob{reports: []headless.Report{{Failure: "exit status 1", Cost: 2}}, cost: 1}
	err := job.run(t.Context(), attempt.Loop{RemainingAttempts: 10, Budget: 5})
	if expected := []float64{4, 2}; !errors.Is(err, attempt.ErrOverBudget) || !slices.Equal(job.budgets, expected) {
		t.Errorf("got the budgets %v and %v; expected %v and ErrOverBudget", job.budgets, err, expected)
	}
}

func TestLoopRecordsCostOfInterruptedAttempt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	job := &scriptedJob{reports: []headless.Report{{Cost: 3}}, onRun: cancel}
	err := job.run(ctx, attempt.Loop{RemainingAttempts: 3})
	if !errors.Is(err, context.Canceled) || job.cost != 3 ||
		!slices.Equal(job.statuses, []stamps.AttemptStatus{stamps.AttemptInterrupted}) {
		t.Errorf("got %q, the cost %v and %v", job.statuses, job.cost, err)
	}
}
