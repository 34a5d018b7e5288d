package worktree

import (
	"context"
	"errors"
	"maps"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/phases/store"
)

// Commit commits work, running the user's hooks, and returns the commit. A worker's own commits are kept if they touch
// only files of work. Otherwise they are backed up under a ref and replaced, so that no refused file remains in the
// history.
func (w *Workspace) Commit(ctx context.Context, work *Work, taskID int, message string) (string, error) {
	if work.Head != work.Start && (w.Claimed || work.hasCommittedSecret) {
		touched, err := w.Repo.ListTouchedPaths(ctx, work.Start, work.Head)
		if err != nil {
			return "", err
		}
		isDescendant, err := w.Repo.ContainsCommit(ctx, work.Head, work.Start)
		if err != nil {
			return "", err
		}
		if !isDescendant || slices.ContainsFunc(touched, func(path string) bool { return !work.containsPath(path) }) {
			if _, err := store.CreateBackupRef(ctx, w.project, w.planID, savedRefName(taskID), work.Head); err != nil {
				return "", err
			}
			if err := errors.Join(w.Repo.ResetSoft(ctx, work.Start), w.Repo.Unstage(ctx, touched)); err != nil {
				return "", err
			}
		}
	}
	if err := w.Repo.CommitPaths(ctx, message, slices.Sorted(maps.Keys(work.hashes))); err != nil {
		return "", err
	}
	if err := w.removeFromBaseline(work); err != nil {
		return "", err
	}
	return w.Repo.Head(ctx)
}

// CommitMatchesWork reports whether commit, which was just created, contains work and no other change.
func (w *Workspace) CommitMatchesWork(ctx context.Context, commit string, work *Work) (bool, error) {
	changes, err := w.Repo.ListChanges(ctx, work.Head, commit)
	return w.isUnchanged(work) &&
		!slices.ContainsFunc(changes, func(c git.Change) bool { return !work.containsPath(c.Path) }), err
}
