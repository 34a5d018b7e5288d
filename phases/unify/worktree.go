package unify

import (
	"context"
	"errors"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/phases"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// The integration worktree is where the checks run, and where a person resolves a conflict.

func (u *unifier) requireCommitted(ctx context.Context, workspace *worktree.Workspace) error {
	if err := workspace.RequireBranch(ctx, u.location()); err != nil {
		return err
	}
	if err := workspace.RecoverInterruptedRun(ctx, u.config); err != nil {
		return err
	}
	changedFiles, err := workspace.ListUncommittedChanges(ctx)
	if err != nil || len(changedFiles) == 0 {
		return err
	}
	dir, files := shell.Quote(workspace.Root), ""
	for _, file := range changedFiles { // never --all, which would also stage the copied .env
		files += " " + shell.Quote(file)
	}
	return phases.Refuse(u.location(), phases.CodeUncommitted,
		"the integration worktree has uncommitted changes, which would be checked but not land: %s",
		phases.JoinTruncated(changedFiles)).
		WithNext(phases.ShellAction("git -C %s add --%s && git -C %s commit", dir, files, dir))
}

// mergeInWorktree runs step in the integration worktree, where the user's merge drivers may resolve the conflict.
// Otherwise it leaves the conflict there for the user.
func (u *unifier) mergeInWorktree(ctx context.Context, onto string, step mergeStep) (string, error) {
	workspace, err := u.ensureIntegrationWorktree(ctx, onto)
	if err != nil {
		return "", err
	}
	if err := workspace.Unprovision(ctx); err != nil {
		return "", err
	}
	if step.cherryPick {
		err = workspace.Repo.CherryPickInCheckout(ctx, step.commit)
	} else {
		err = workspace.Repo.MergeInCheckout(ctx, step.commit, step.message)
	}
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		conflict.Paths = slices.DeleteFunc(conflict.Paths, func(path string) bool {
			return !u.isPlanWork(path) && workspace.Repo.RestoreFile(ctx, path) == nil
		})
		return "", phases.Refuse(u.location(), phases.CodeConflict,
			"%q has a %s. Nothing has landed; resolve it in %s and commit", step.message, conflict.Error(), workspace.Root).
			WithNext(unifyAction(u.state))
	} else if err != nil {
		return "", err
	}
	return workspace.Repo.Head(ctx)
}

// ensureIntegrationWorktree returns the integration worktree, checked out at commit and provisioned.
func (u *unifier) ensureIntegrationWorktree(ctx context.Context, commit string) (*worktree.Workspace, error) {
	branch := store.RoleBranch(u.project, u.state.ID, phases.IntegrationRole)
	workspace := worktree.Find(ctx, u.project, u.state, phases.IntegrationRole)
	if workspace == nil {
		if err := u.project.Repo.SetRef(ctx, git.BranchRefPrefix+branch, commit); err != nil {
			return nil, err
		}
		return worktree.Ensure(ctx, u.project, u.state, phases.IntegrationRole, commit)
	}
	head, err := workspace.Repo.Head(ctx)
	if err == nil {
		err = workspace.BackUpUntrackedFiles(ctx)
	}
	if err == nil {
		// The checks must see only the files that land.
		err = errors.Join(
			workspace.Unprovision(ctx),
			workspace.Repo.RemoveIgnored(ctx),
			workspace.Repo.RemoveEmptyDirectories(ctx),
		)
	}
	if err == nil {
		err = workspace.Repo.MoveCheckout(
			ctx,
			git.Move{Branch: branch, From: head, To: commit, ReflogMessage: "teddy: integrate"},
		)
	}
	if err != nil {
		return nil, store.WrapLocalChangesError(err, u.location(), "updating "+workspace.Root)
	}
	return worktree.Ensure(ctx, u.project, u.state, phases.IntegrationRole, commit)
}
