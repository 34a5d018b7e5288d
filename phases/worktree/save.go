package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/store"
)

func savedRefName(taskID int) string {
	if taskID == NoTaskID {
		return "saved/leftovers"
	}
	return fmt.Sprint("saved/task-", taskID)
}

// SaveAndResetChanges saves task's unfinished work under a ref, and excludes it from the next task's commit. A
// teammate's worktree is reset; files in the user's own checkout are left unchanged. It returns the ref, or "" if there
// is no work.
func (w *Workspace) SaveAndResetChanges(
	ctx context.Context,
	plan *planfile.Plan,
	task planfile.Task,
	config *configfile.Config,
	start string,
) (string, error) {
	work, err := w.ReadWork(ctx, plan, task, config, start)
	if err != nil {
		return "", err
	}
	paths := slices.Collect(maps.Keys(work.hashes))
	managed := slices.DeleteFunc(work.Excluded, func(file string) bool { return !phases.IsManagedPath(file) })
	for _, file := range slices.Concat(work.Unmerged, managed) {
		paths = append(paths, w.project.RepoPath(file))
	}
	ref := ""
	if len(paths) > 0 || work.Head != start {
		if ref, err = w.saveSnapshot(ctx, work.Head, paths, savedRefName(task.ID)); err != nil {
			return "", err
		}
	}
	if w.InPlace {
		return ref, w.uncommitToBaseline(ctx, plan, task, work)
	}
	if ref == "" {
		return "", w.RequireBranch(ctx, markdown.SourceLocation{})
	}
	return ref, w.resetAndUnprovision(ctx, start, paths)
}

func (w *Workspace) saveSnapshot(ctx context.Context, head string, paths []string, name string) (string, error) {
	tree, err := w.Repo.WriteTree(ctx, git.TreeSpec{Base: head, FromDisk: paths})
	if err != nil {
		return "", err
	}
	commit, err := w.Repo.CommitTreeUnsigned(ctx, tree, "Unfinished work of plan "+w.planID, head)
	if err != nil {
		return "", err
	}
	return store.CreateBackupRef(ctx, w.project, w.planID, name, commit)
}

// resetAndUnprovision calls resetToCommit. If that reverts a change that copy or setup made to a tracked file, it
// unprovisions the worktree, so that the next Ensure repeats the change.
func (w *Workspace) resetAndUnprovision(ctx context.Context, start string, savedPaths []string) error {
	entries, err := w.readBaseline()
	if err != nil {
		return err
	}
	if err := w.resetToCommit(ctx, start, savedPaths); err != nil {
		return err
	}
	for path, entry := range entries {
		if entry.Hash != w.hashRepoFile(path) {
			return w.Unprovision(ctx)
		}
	}
	return nil
}

func (w *Workspace) resetToCommit(ctx context.Context, start string, savedPaths []string) error {
	for _, path := range savedPaths {
		if info, err := os.Lstat(filepath.Join(w.Repo.Dir, path)); err == nil && !info.IsDir() {
			if err := os.Remove(filepath.Join(w.Repo.Dir, path)); err != nil {
				return err
			}
		}
	}
	// The worker may have switched to a branch of its own, which teddy must not reset.
	if tip, _ := w.Repo.ResolveRef(ctx, git.BranchRefPrefix+w.Branch); tip != "" && tip != start {
		if _, err := store.CreateBackupRef(ctx, w.project, w.planID, TipRefName(w.Role), tip); err != nil {
			return err
		}
	}
	return w.Repo.ResetBranch(ctx, w.Branch, start)
}

// uncommitToBaseline removes a solo task's commits from the plan branch, unless they are clearly the user's own, and
// adds its files to the baseline.
func (w *Workspace) uncommitToBaseline(ctx context.Context, plan *planfile.Plan, task planfile.Task, work *Work) error {
	committed, _, err := store.SplitChanges(ctx, w.project, work.Start, work.Head)
	if err != nil {
		return err
	}
	concernsPlan := func(c git.Change) bool { return phases.CheckAccess(plan, task, c.Path).Access != phases.Undeclared }
	if w.Claimed && len(committed) > 0 || work.hasCommittedSecret || slices.ContainsFunc(committed, concernsPlan) {
		touched, err := w.Repo.ListTouchedPaths(ctx, work.Start, work.Head)
		if err == nil {
			err = errors.Join(w.Repo.ResetSoft(ctx, work.Start), w.Repo.Unstage(ctx, touched))
		}
		if err != nil {
			return err
		}
	}
	if err := w.Repo.Unstage(ctx, slices.Collect(maps.Keys(work.hashes))); err != nil {
		return err
	}
	return w.RecordBaseline(ctx, task.ID)
}

// DiscardSavedChanges discards the changes that SaveAndResetChanges has just saved in ref, in the files where they
// would block a checkout of target.
func (w *Workspace) DiscardSavedChanges(ctx context.Context, ref, target string) error {
	savedChanges, err := w.Repo.ListChanges(ctx, "HEAD", ref)
	if err != nil {
		return err
	}
	targetChanges, err := w.Repo.ListChanges(ctx, "HEAD", target)
	for _, change := range savedChanges {
		if err == nil && change.Status != "A" && !w.isManagedPath(change.Path) &&
			slices.Contains(git.ChangedPaths(targetChanges), change.Path) {
			err = w.Repo.RestoreFile(ctx, change.Path)
		}
	}
	return err
}
