package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

func (w *Workspace) runningMarkerFile() string { return filepath.Join(w.Repo.GitDir, "teddy-running") }

// wasInterrupted reports whether teddy exited during RunAndRecordBaseline.
func (w *Workspace) wasInterrupted() bool {
	_, err := os.Stat(w.runningMarkerFile())
	return err == nil
}

// RunAndRecordBaseline runs commands in a worktree that has no uncommitted work, and adds the files that they write to
// the baseline.
func (w *Workspace) RunAndRecordBaseline(ctx context.Context, commands func() error) error {
	return w.runAndRecordBaselineExcept(ctx, nil, commands)
}

// runAndRecordBaselineExcept is RunAndRecordBaseline, but keeps the project paths in workFiles out of the baseline.
func (w *Workspace) runAndRecordBaselineExcept(ctx context.Context, workFiles []string, commands func() error) error {
	if err := os.WriteFile(w.runningMarkerFile(), nil, 0o666); err != nil {
		return err
	}
	runErr := w.RunAndRecordGenerated(ctx, commands)
	if err := w.recordBaselineExcept(context.WithoutCancel(ctx), NoTaskID, w.newPathMatcher(workFiles)); err != nil {
		return errors.Join(runErr, err)
	}
	return errors.Join(runErr, os.Remove(w.runningMarkerFile()))
}

// newPathMatcher returns a predicate that reports whether a repository path is one of the project paths in files.
func (w *Workspace) newPathMatcher(files []string) func(path string) bool {
	paths := map[string]bool{}
	for _, file := range files {
		paths[w.project.RepoPath(file)] = true
	}
	return func(path string) bool { return paths[strings.TrimSuffix(path, "/")] }
}

// RecoverInterruptedRun cleans up after a crash in RunAndRecordBaseline. It cannot distinguish the commands' output
// from a person's later edits, so it saves both under a ref.
func (w *Workspace) RecoverInterruptedRun(ctx context.Context, config *configfile.Config) error {
	if !w.wasInterrupted() {
		return nil
	}
	changedFiles, err := w.ListUncommittedChanges(ctx)
	if err != nil {
		return err
	}
	if paths := w.filterSnapshotPaths(config, changedFiles); len(paths) > 0 {
		if err := w.saveInterruptedRun(ctx, paths); err != nil {
			return err
		}
	}
	return w.RunAndRecordBaseline(ctx, func() error { return nil })
}

func (w *Workspace) saveInterruptedRun(ctx context.Context, paths []string) error {
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	ref, err := w.saveSnapshot(ctx, head, paths, "interrupted/"+store.RoleSlug(w.Role))
	if err != nil {
		return err
	}
	w.project.Warn("a run in %s was interrupted; its changes are saved as %s", w.Root, ref)
	return w.resetToCommit(ctx, head, paths)
}

// removeConflictingByProducts removes the unmodified output of setup and checks at the paths that commit changes,
// because it would block the checkout of commit.
func (w *Workspace) removeConflictingByProducts(ctx context.Context, commit string) error {
	if entries, err := w.readBaseline(); err != nil || len(entries) == 0 || w.InPlace {
		return err
	}
	changes, err := w.Repo.ListChanges(ctx, "HEAD", commit)
	if err != nil {
		return err
	}
	incomingPaths := git.ChangedPaths(changes)
	return w.removeByProducts(ctx, func(path string) bool { return slices.Contains(incomingPaths, path) })
}

// Unprovision removes the output of setup and checks, so that the next Ensure provisions the worktree again and its
// checks see only committed files.
func (w *Workspace) Unprovision(ctx context.Context) error {
	if err := (project.WorktreeMetadata{Root: w.project.Root, Plan: w.planID, Role: w.Role}).Save(w.Repo); err != nil {
		return err
	}
	return w.removeByProducts(ctx, func(string) bool { return true })
}

func (w *Workspace) removeByProducts(ctx context.Context, shouldRemove func(path string) bool) error {
	entries, err := w.readBaseline()
	if err != nil || len(entries) == 0 {
		return err
	}
	dirty, err := w.Repo.Status(ctx)
	if err != nil {
		return err
	}
	var untracked, tracked []string
	for _, change := range dirty {
		if entry, ok := entries[change.Path]; !ok || !shouldRemove(change.Path) || entry.Hash != w.hashRepoFile(change.Path) {
			continue
		}
		if change.Status == "?" {
			untracked = append(untracked, change.Path)
		} else {
			tracked = append(tracked, change.Path)
		}
	}
	if err := w.backUpUserCreatedFiles(untracked); err != nil { // for example, a key that a task's commit excluded
		return err
	}
	for _, path := range untracked {
		if err := os.RemoveAll(filepath.Join(w.Repo.Dir, path)); err != nil {
			return err
		}
	}
	for _, path := range tracked { // last, since a directory may have replaced the file
		if err := w.Repo.RestoreFile(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

// SaveCheckOutput reports whether a check changed the worktree, which was provisioned at commit: its HEAD, or a file
// that git does not ignore. A person may have made the change meanwhile, so it is kept under a ref.
func (w *Workspace) SaveCheckOutput(
	ctx context.Context,
	config *configfile.Config,
	commit string,
) (changed bool, err error) {
	head, headErr := w.Repo.Head(ctx)
	entries, baselineErr := w.readBaseline()
	files, err := w.ListUncommittedChanges(ctx)
	if err = cmp.Or(headErr, baselineErr, err); err != nil {
		return false, err
	}
	if paths := w.filterSnapshotPaths(config, files); len(paths) > 0 || head != commit {
		ref, err := w.saveSnapshot(ctx, head, paths, "check-output")
		if err != nil {
			return false, err
		}
		w.project.Warn(
			"a check changed %s, which is undone for the next check and saved as %s",
			cmp.Or(phases.JoinTruncated(paths), "HEAD"),
			ref,
		)
	}
	changed = head != commit || len(files) > 0
	for path, entry := range entries {
		changed = changed || entry.Hash != w.hashRepoFile(path)
	}
	return changed, nil
}

// filterSnapshotPaths returns the repository paths of the files that are neither secrets nor nested repositories.
func (w *Workspace) filterSnapshotPaths(config *configfile.Config, files []string) (paths []string) {
	for _, file := range files {
		if !phases.IsSecretPath(config, file) && !strings.HasSuffix(file, "/") {
			paths = append(paths, w.project.RepoPath(file))
		}
	}
	return paths
}

// DigestFileStats identifies HEAD and the size, mode and modification time of every file that git does not ignore. It
// is far cheaper than git status, which rereads every file of a worktree that is less than a second old.
func (w *Workspace) DigestFileStats(ctx context.Context) (string, error) {
	head, headErr := w.Repo.Head(ctx)
	files, err := w.Repo.ListFiles(ctx)
	stats := make([]string, len(files))
	mdstate.RunParallel(len(files), 64, func(i int) {
		if info, err := os.Lstat(filepath.Join(w.Repo.Dir, files[i])); err == nil {
			stats[i] = fmt.Sprint(files[i], info.Size(), uint32(info.Mode()), info.ModTime().UnixNano())
		}
	})
	return mdstate.ComputeDigest(head + strings.Join(stats, "\x00")), cmp.Or(headErr, err)
}
