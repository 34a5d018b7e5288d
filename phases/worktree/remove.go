package worktree

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"teddy/internal/adapter/git"
	"teddy/phases"
	"teddy/phases/project"
)

// A worktree is renamed before it is deleted. Thus it is never left partially deleted, an undeletable file does not
// block the removal, and the slow deletions run in parallel.

const deletionPrefix, deletionSuffixLength = ".deleting-", 8

// deletionQueue lists the renamed worktree directories that await deletion.
type deletionQueue []string

// DescribeUnsavedWork describes the work that removing the worktree would lose, or returns "". Changes to the paths for
// which ignore returns true do not count.
func (w *Workspace) DescribeUnsavedWork(ctx context.Context, ignore func(file string) bool) (string, error) {
	changedFiles, err := w.ListUncommittedChanges(ctx)
	if changedFiles = slices.DeleteFunc(changedFiles, ignore); err != nil || len(changedFiles) > 0 {
		return "uncommitted changes to " + phases.JoinTruncated(changedFiles), err
	}
	if files := w.listIgnoredWork(); len(files) > 0 {
		return "the only copy of " + phases.JoinTruncated(files) + ", which git ignores", nil
	}
	if hasWork, err := w.Repo.HasUnpushedSubmoduleWork(ctx); err != nil || hasWork {
		return "work in a submodule", err
	}
	return "", nil
}

// Removal is a branch of a plan or a ticket to remove, with its worktree.
type Removal struct {
	Repo       *git.Repo // the clone that it belongs to
	Branch     string
	KeepBranch bool
	Workspace  *Workspace // nil if the worktree is not on disk
	// BackupCommit is the commit that holds its work, and BackupRefs are the refs that keep that reachable.
	BackupCommit string
	BackupRefs   []string
}

// Remove backs up the commits and the user-created untracked files of each removal, and then deletes its worktree
// regardless of any other content. Callers check DescribeUnsavedWork first.
func Remove(ctx context.Context, p *project.Project, removals ...Removal) error {
	var queue deletionQueue
	defer queue.deleteAll(p)
	for _, removal := range removals {
		if err := removal.run(ctx, &queue); err != nil {
			return err
		}
	}
	return nil
}

func (r Removal) run(ctx context.Context, queue *deletionQueue) error {
	for _, ref := range r.BackupRefs {
		if err := r.Repo.SetRef(ctx, ref, r.BackupCommit); err != nil {
			return err
		}
	}
	if r.Workspace != nil {
		if err := queue.add(ctx, r.Workspace); err != nil {
			return err
		}
	} else if dir, _ := r.Repo.FindOtherWorktreeOnBranch(ctx, r.Branch); dir != "" && git.Open(dir) == nil {
		_ = r.Repo.RemoveWorktree(ctx, dir) // the directory was deleted manually, and only git's record remains
	}
	if r.KeepBranch {
		return nil
	}
	return r.Repo.DeleteRef(ctx, git.BranchRefPrefix+r.Branch)
}

func (q *deletionQueue) add(ctx context.Context, w *Workspace) error {
	if err := w.BackUpUntrackedFiles(ctx); err != nil {
		return err
	}
	dir := w.Repo.Dir
	renamed := filepath.Join(filepath.Dir(dir), deletionPrefix+rand.Text()[:deletionSuffixLength])
	if err := os.Rename(dir, renamed); err != nil {
		return err
	}
	*q = append(*q, renamed)
	return w.project.Repo.RemoveWorktree(context.WithoutCancel(ctx), dir)
}

// deleteAll deletes the queued directories, and those that an interrupted run left.
func (q *deletionQueue) deleteAll(p *project.Project) {
	// If CONFIG.md is invalid, the stale directories remain until a later run.
	stale, _ := globWorktreeSiblings(p, deletionPrefix+strings.Repeat("[A-Z2-7]", deletionSuffixLength))
	directories := slices.Compact(slices.Sorted(slices.Values(append(stale, *q...))))
	var group sync.WaitGroup
	for _, directory := range directories {
		group.Go(func() {
			if err := os.RemoveAll(directory); err != nil {
				p.Warn("%s is no longer needed, but you must delete it yourself: %v", directory, err)
			}
		})
	}
	group.Wait()
	for _, directory := range directories {
		// os.Remove fails unless the directory is empty.
		if planDirectory := filepath.Dir(directory); os.Remove(planDirectory) == nil {
			_ = os.Remove(filepath.Dir(planDirectory))
		}
	}
}

// globWorktreeSiblings returns the siblings of a project's worktrees whose names match pattern.
func globWorktreeSiblings(p *project.Project, pattern string) ([]string, error) {
	config, err := p.LoadConfig()
	if err != nil {
		return nil, err
	}
	home, err := ResolveBaseDirectory(p, config)
	if err != nil {
		return nil, err
	}
	var directories []string
	for _, parent := range []string{"*/", "tickets/*/"} {
		matches, _ := fs.Glob(os.DirFS(home), parent+pattern) // the pattern is valid
		for _, match := range matches {
			directories = append(directories, filepath.Join(home, match))
		}
	}
	return directories, nil
}
