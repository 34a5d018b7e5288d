package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"teddy/internal/adapter/git"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// maxRateLimitWait bounds the time that one task waits for rate limits.
const maxRateLimitWait = 8 * time.Hour

// taskJob is one launched agent's work on one task. It implements attempt.Job.
type taskJob struct {
	scheduler *taskScheduler
	project   *project.Project // with the agent as the actor's Holder
	state     *store.PlanState
	task      planfile.Task
	role      string

	workspace   *worktree.Workspace
	agent       attempt.AgentConfig
	executor    attempt.Executor
	lastFailure string // the previous attempt's failure, for the next brief
}

// run makes attempts at the task until it is done, is blocked or waits for a person. After any other error the task is
// pending again, and its work stays in the workspace.
func (j *taskJob) run(ctx context.Context) (err error) {
	j.workspace, err = prepareClaimedWorkspace(ctx, j.project, j.state, j.task)
	if phases.HasCode(err, phases.CodeDependencyConflict) {
		j.reportEvent(project.Failed, phases.AsRefusal(err).Message, 0)
		return nil
	} else if err != nil {
		return err
	}
	if j.executor, j.agent, err = j.scheduler.newExecutor(j.state, j.role); err == nil {
		loop := attempt.Loop{
			Executor: j, RemainingAttempts: j.agent.Attempts, Budget: j.agent.Budget,
			MaxRateLimitWait: maxRateLimitWait, Now: j.project.Now, Wait: j.waitForRateLimit,
		}
		err = j.handleLimit(ctx, loop.Run(ctx, j))
	}
	if errors.Is(context.Cause(ctx), errClaimLost) {
		return j.saveWorkAfterLostClaim(context.WithoutCancel(ctx))
	} else if err != nil {
		return errors.Join(err, releaseClaim(ctx, j.project, j.state, j.task.ID, j.project.Actor.Holder))
	}
	return nil
}

// handleLimit blocks the task if err is ErrAttemptsExhausted, and converts the attempt loop's other limit errors to
// refusals.
func (j *taskJob) handleLimit(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, attempt.ErrOverBudget):
		return j.scheduler.newOverBudgetError(j.state)
	case errors.Is(err, attempt.ErrRateLimited):
		return phases.Refuse(j.state.LocateTask(j.task.ID), phases.CodeRateLimited,
			"the agent of task %d would be rate limited for more than %s", j.task.ID, maxRateLimitWait).
			WithNext(phases.OpResume.Action())
	case !errors.Is(err, attempt.ErrAttemptsExhausted):
		return err
	}
	attempts := j.stamp().Attempts
	reason := fmt.Sprintf("%s failed; the last: %s", phases.Pluralize(j.agent.Attempts, "attempt"),
		attempts[len(attempts)-1].Outcome)
	request := BlockRequest{Plan: j.state, ID: j.task.ID, Reason: reason}
	if _, err := request.blockTask(context.WithoutCancel(ctx), j.project); err != nil {
		return err
	}
	j.reportEvent(project.Failed, j.task.Label()+" is blocked: "+reason, 0)
	return nil
}

func (j *taskJob) reportEvent(kind project.EventKind, text string, cost float64) {
	j.project.Report(project.Event{Kind: kind, Role: j.role, Task: j.task.ID, Text: text, Cost: cost})
}

func (j *taskJob) stamp() planfile.TaskStamp { return *j.state.Progress.Task(j.task.ID) }

// Cost implements attempt.Job.
func (j *taskJob) Cost() float64 { return phases.SumUsage(j.state.Progress.Tasks...).Cost }

// Evaluate implements attempt.Job. It runs `task done` for the agent. The agent's own report is recorded but never
// trusted.
func (j *taskJob) Evaluate(ctx context.Context, report attempt.Report, record stamps.Attempt) (bool, error) {
	if result := report.Result; result.NeedsUserInput {
		record.Status, record.Outcome = stamps.AttemptNeedsInput, "asked a question"
		return j.addAttempt(ctx, record, func(stamp *planfile.TaskStamp) {
			question := cmp.Or(result.UserInputReason, result.Summary, "the agent needs your input")
			stamp.PendingQuestion, stamp.Handover = markdown.SanitizeStampText(question), ""
		})
	}
	started := j.project.Now().Add(-record.Duration)
	handover := markdown.Truncate(markdown.ToSingleLine(report.Result.Summary), 600)
	request := FinishRequest{Plan: j.state, ID: j.task.ID, handover: handover, reportedFiles: report.Result.FilesModified}
	request.editStamp = func(stamp *planfile.TaskStamp) {
		record.Duration, record.Outcome = j.project.Now().Sub(started), phases.DescribeOutcome(*stamp)
		stamp.Attempts = append(stamp.Attempts, record)
	}
	state, alreadyDone, err := request.finishTask(ctx, j.project)
	if err == nil && !alreadyDone {
		j.state = state
		j.reportEnd(record)
		return true, nil
	}
	record.Duration = j.project.Now().Sub(started)
	switch refusal := phases.AsRefusal(err); {
	case err == nil: // the agent ran `task done` itself
		record.Outcome = phases.DescribeOutcome(*state.Progress.Task(j.task.ID))
	case phases.HasCode(err, phases.CodeNeedsNote):
		record.Outcome = "waits for a manual check"
		return j.addAttempt(ctx, record, func(stamp *planfile.TaskStamp) {
			stamp.PendingQuestion = markdown.SanitizeStampText("check by hand: " + j.task.Verify.Text)
			stamp.AwaitsManualCheck, stamp.Handover = true, handover
		})
	case phases.HasCode(err, phases.CodeLostClaim):
		record.Outcome = "the task was put down"
	case phases.HasCode(err, phases.CodeNoChange):
		record.Status, record.Outcome = stamps.AttemptFailed, "it changed nothing"
		j.lastFailure = "git shows no change. If none is needed, say so with needs_user_input."
	case isRetryable(refusal):
		record.Status = stamps.AttemptFailed
		record.Outcome = attempt.SummarizeFailure(strings.ReplaceAll(refusal.Message, j.workspace.Root, "its worktree"))
		if j.lastFailure = refusal.Message; refusal.Output != "" {
			j.lastFailure += "\n\n" + markdown.IndentedCode(refusal.Output)
		}
	default:
		record.Status, record.Outcome = stamps.AttemptInterrupted, string(stamps.AttemptInterrupted)
		_, recordErr := j.addAttempt(ctx, record, nil)
		return false, cmp.Or(err, recordErr)
	}
	return j.addAttempt(ctx, record, nil)
}

// isRetryable reports whether a refusal, which may be nil, is about the agent's work or its worktree.
func isRetryable(refusal *phases.Refusal) bool {
	codes := []phases.Code{
		phases.CodeCheckFailed,
		phases.CodeOutOfScope,
		phases.CodeCommitRejected,
		phases.CodeUnmerged,
		phases.CodeInTheWay,
	}
	return refusal != nil && (refusal.Worktree != "" || slices.Contains(codes, refusal.Code))
}

// RecordUnfinished implements attempt.Job.
func (j *taskJob) RecordUnfinished(ctx context.Context, report attempt.Report, record stamps.Attempt) (bool, error) {
	if record.Status == stamps.AttemptFailed { // after a rate limit, the next attempt gets the same failure text
		j.lastFailure = report.Failure
	}
	return j.addAttempt(ctx, record, nil)
}

// addAttempt adds an attempt to the task's stamp and, if the agent still holds the task, lets
// editStamp change the stamp in the same write. It reports whether the agent's work has ended.
func (j *taskJob) addAttempt(
	ctx context.Context,
	record stamps.Attempt,
	editStamp func(*planfile.TaskStamp),
) (bool, error) {
	holder := j.project.Actor.Holder
	state, err := recordAttempt(ctx, j.project, j.state, j.task.ID, record, func(stamp *planfile.TaskStamp) {
		if editStamp != nil && isHeldBy(*stamp, holder) {
			editStamp(stamp)
		}
	})
	if err != nil {
		return false, err
	}
	j.state = state
	ended := !isHeldBy(j.stamp(), holder)
	switch {
	case record.Status == stamps.AttemptInterrupted:
	case ended:
		j.reportEnd(record)
	default:
		j.reportEvent(project.Failed,
			fmt.Sprintf("%s, attempt %d: %s", j.task.Label(), len(j.stamp().Attempts), record.Outcome), record.Cost)
	}
	return ended, nil
}

func (j *taskJob) reportEnd(last stamps.Attempt) {
	switch stamp := j.stamp(); {
	case stamp.Status == planfile.Done:
		j.reportEvent(project.Succeeded,
			fmt.Sprintf("%s, %s at %s (%s)", stamp.Label, phases.DescribeOutcome(stamp), git.AbbreviateHash(stamp.Commit),
				stamps.RoundDuration(stamp.Duration)),
			last.Cost)
	case stamp.PendingQuestion != "":
		j.reportEvent(project.Notice, stamp.Label+" waits for you: "+stamp.PendingQuestion, last.Cost)
	default:
		j.reportEvent(project.Failed,
			strings.TrimSuffix(fmt.Sprintf("%s is %s: %s", stamp.Label, stamp.Status, stamp.Reason), ": "), last.Cost)
	}
}

func (j *taskJob) waitForRateLimit(ctx context.Context, duration time.Duration) error {
	j.reportEvent(project.Working, "rate limited until "+j.project.Now().Add(duration).Format(time.TimeOnly), 0)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

// saveWorkAfterLostClaim saves what the agent wrote between losing its task and being stopped.
func (j *taskJob) saveWorkAfterLostClaim(ctx context.Context) error {
	unlock, err := worktree.Lock(ctx, j.project, j.state.ID, j.role)
	if err != nil {
		return err
	}
	defer unlock()
	if j.state, err = store.ReloadPlan(ctx, j.project, j.state); err != nil || j.state.Progress.Task(j.task.ID) == nil {
		return err
	}
	if stamp := j.stamp(); stamp.Status == planfile.Pending || stamp.Status == planfile.Blocked {
		_, err = saveAndResetWorkspace(ctx, j.project, j.state, j.task)
	}
	j.reportEnd(stamps.Attempt{})
	return err
}
