package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"teddy/internal/adapter/process"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/verify"
)

// runCheck runs the task's check. If the task's files change during the run, as they do when the check is a formatter,
// it runs the check once more, so that the stamped content is the content that passed.
func (f *finisher) runCheck(ctx context.Context) error {
	check := f.task.Verify
	if check.Kind != planfile.CheckCommand {
		f.verified = true
		return nil
	}
	location := f.state.LocateTask(f.task.ID)
	if written := f.state.Written.Task(f.task.ID); written != nil {
		location = f.state.Written.Locate(written.Verify.Offset)
	}
	for range 2 {
		var result process.Result
		err := f.workspace.RunAndRecordGenerated(ctx, func() (err error) {
			result, err = verify.Run(ctx, f.project, verify.Command{
				Script: check.Text, Dir: f.workspace.Root, Timeout: f.config.Timeout, LogFile: TaskLogFile(f.state.ID, f.task.ID),
				Progress: project.Event{Role: f.role(), Task: f.task.ID, Text: "checking"},
			})
			return err
		})
		var flaky bool
		if err == nil {
			flaky, err = verify.RecordResult(
				f.project,
				verify.Key{Plan: f.state.ID, Code: f.workspace.DigestWork(f.work), Config: f.config.Digest(), Script: check.Text},
				result,
			)
		}
		unchanged, afterErr := f.workspace.RecordCheckOutput(ctx, f.work)
		switch {
		case err != nil || afterErr != nil:
			return cmp.Or(err, afterErr)
		case !result.OK():
			return phases.Refuse(location, phases.CodeCheckFailed,
				"the check of task %d %s: %s", f.task.ID, result.FailureReason(), check.Text).
				WithOutput(result.Tail).
				WithNext(f.retryAction())
		case unchanged:
			if f.verified = true; flaky {
				f.deviations = append(f.deviations, "has a flaky check: it failed and then passed on the same code")
			}
			return nil
		}
		if err := f.readWork(ctx, f.work.Start); err != nil {
			return err
		}
	}
	return phases.Refuse(location, phases.CodeCheckFailed,
		"the files of task %d keep changing while its check runs", f.task.ID).
		WithNext(f.retryAction())
}

// TaskLogFile returns the path of the runtime file that holds the output of the agents and checks of task id.
func TaskLogFile(plan string, id int) string { return store.LogFile(plan, fmt.Sprint("task-", id)) }

// recordFailedCheck records a failed check as an attempt of the person or agent who claimed the task.
func (f *finisher) recordFailedCheck(ctx context.Context, err error) error {
	stamp := f.state.Progress.Task(f.task.ID)
	if !phases.HasCode(err, phases.CodeCheckFailed) || stamp.Status != planfile.Running || stamp.Launched {
		return err
	}
	elapsed := f.project.Now().Sub(stamp.Started)
	for _, earlier := range stamp.Attempts {
		elapsed -= earlier.Duration
	}
	attempt := stamps.Attempt{
		Duration: max(elapsed, f.project.Now().Sub(f.startTime)),
		Status:   stamps.AttemptFailed,
		Outcome:  "check failed",
	}
	_, recordErr := recordAttempt(ctx, f.project, f.state, f.task.ID, attempt, nil)
	return errors.Join(err, recordErr)
}

// requireVerified implements the gate Verified: the check passed, and the task has not been amended since.
func (f *finisher) requireVerified(state *store.PlanState) error {
	location := state.LocateTask(f.task.ID)
	if !state.Plan().IsSameTask(*state.Plan().Task(f.task.ID), f.state.Plan(), f.task) {
		return phases.Refuse(location, phases.CodePlanChanged, "task %d was amended while it was checked", f.task.ID).
			WithNext(f.retryAction())
	} else if !f.verified {
		return phases.Refuse(location, phases.CodeCheckFailed,
			"the check of task %d has not passed on its latest change", f.task.ID).
			WithNext(f.retryAction())
	}
	return nil
}
