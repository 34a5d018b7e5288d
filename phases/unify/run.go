package unify

import (
	"context"
	"slices"

	"teddy/internal/adapter/process"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/verify"
	"teddy/phases/worktree"
)

// checkRun is the result of one command on the merged result.
type checkRun struct {
	process.Result
	flaky bool
}

// runCommands runs each distinct command of the checks in dir, the integration worktree, and returns the runs by
// command. After a command that changes the worktree, it is provisioned again, so that no command sees another's
// writes.
func (u *unifier) runCommands(ctx context.Context) (runs map[string]checkRun, dir string, err error) {
	runs = map[string]checkRun{}
	tree, err := u.project.Repo.ResolveTree(ctx, u.candidate)
	for pending := phases.FilterCommandChecks(u.review.Checks); len(pending) > 0 && err == nil; {
		var workspace *worktree.Workspace
		if workspace, err = u.ensureIntegrationWorktree(ctx, u.candidate); err != nil {
			break
		}
		dir = workspace.Root
		err = workspace.RunAndRecordBaseline(ctx, func() (err error) {
			pending, err = u.runUntilChanged(ctx, workspace, tree, pending, runs)
			return err
		})
	}
	return runs, dir, err
}

// runUntilChanged adds the runs of pending to runs until one changes workspace, and returns the checks that are left.
func (u *unifier) runUntilChanged(
	ctx context.Context,
	workspace *worktree.Workspace,
	tree string,
	pending []phases.Check,
	runs map[string]checkRun,
) (_ []phases.Check, err error) {
	var before string
	if len(pending) > 1 { // the writes of the last command are not compared
		before, err = workspace.DigestFileStats(ctx)
	}
	for changed := false; !changed && err == nil; {
		check := pending[0]
		pending = slices.DeleteFunc(pending, func(other phases.Check) bool { return other.Text == check.Text })
		if runs[check.Text], err = u.runCommand(ctx, workspace.Root, tree, check); err != nil || len(pending) == 0 {
			break
		}
		var after string
		if after, err = workspace.DigestFileStats(ctx); err == nil && after != before {
			changed, err = workspace.SaveCheckOutput(ctx, u.config, u.candidate)
		}
	}
	return pending, err
}

func (u *unifier) runCommand(ctx context.Context, dir, tree string, check phases.Check) (run checkRun, err error) {
	run.Result, err = verify.Run(ctx, u.project, verify.Command{
		Script:        check.Text,
		Dir:           dir,
		Timeout:       u.config.Timeout,
		LogFile:       store.LogFile(u.state.ID, "unify"),
		Progress:      project.Event{Role: project.RoleDisplayName(phases.IntegrationRole), Text: check.Name},
		ReportsResult: true,
	})
	if err == nil {
		key := verify.Key{Plan: u.state.ID, Code: tree, Config: u.config.Digest(), Script: check.Text}
		run.flaky, err = verify.RecordResult(u.project, key, run.Result)
	}
	if run.flaky {
		u.project.Warn("the check %s is flaky: it failed and then passed on the same code", check.Name)
	}
	return run, err
}
