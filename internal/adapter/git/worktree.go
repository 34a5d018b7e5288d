package git

import (
	"context"
	"iter"
	"os"
	"path/filepath"
)

// listRegisteredWorktrees yields the git directory and the working tree directory of each linked worktree. Either may
// be incomplete.
func (r *Repo) listRegisteredWorktrees() iter.Seq2[string, string] {
	return func(yield func(gitDir, dir string) bool) {
		adminDir := filepath.Join(r.CommonDir, "worktrees")
		entries, _ := os.ReadDir(adminDir)
		for _, entry := range entries {
			gitDir := filepath.Join(adminDir, entry.Name())
			if dotGit, ok := readPathFile(filepath.Join(gitDir, "gitdir"), ""); ok && !yield(gitDir, filepath.Dir(dotGit)) {
				return
			}
		}
	}
}

// ListWorktrees returns the repository's linked worktrees that are on disk. It starts no process.
func (r *Repo) ListWorktrees() []*Repo {
	var worktrees []*Repo
	for gitDir, dir := range r.listRegisteredWorktrees() {
		// The worktree must point back: a copied repository lists the original's worktrees.
		if worktree := Open(dir); worktree != nil && isSameFile(worktree.GitDir, gitDir) {
			worktrees = append(worktrees, worktree)
		}
	}
	return worktrees
}

func isSameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// IsLinkedWorktree reports whether the checkout is a linked worktree.
func (r *Repo) IsLinkedWorktree() bool { return r.GitDir != r.CommonDir }

// AddWorktree checks out branch in dir, even if a manually deleted worktree is still registered for it.
func (r *Repo) AddWorktree(ctx context.Context, dir, branch string) (*Repo, error) {
	if err := r.exec(ctx, "worktree", "add", "--quiet", "--force", "--force", "--", dir, branch); err != nil {
		return nil, err
	}
	return Open(dir), nil
}

// RemoveIncompleteWorktrees removes the worktrees in parent whose `git worktree add` was killed in its first steps.
// They contain no files yet, but git cannot remove them, and some make `git worktree list` fail.
func (r *Repo) RemoveIncompleteWorktrees(parent string) error {
	for gitDir, dir := range r.listRegisteredWorktrees() {
		if !isSameFile(filepath.Dir(dir), parent) || isNonEmptyFile(gitDir, "commondir") && isNonEmptyFile(gitDir, "HEAD") {
			continue
		}
		if files, _ := os.ReadDir(dir); len(files) > 1 || isNonEmptyFile(gitDir, "index") {
			continue // it was corrupted after its creation, and may contain work
		}
		_ = os.Remove(filepath.Join(dir, ".git")) // git may not have created the file
		if err := os.RemoveAll(gitDir); err != nil {
			return err
		}
	}
	return nil
}

func isNonEmptyFile(dir, name string) bool {
	info, err := os.Stat(filepath.Join(dir, name))
	return err == nil && info.Size() > 0
}

// RemoveWorktree deletes the worktree at dir even if it has changes. Callers check for changes first.
func (r *Repo) RemoveWorktree(ctx context.Context, dir string) error {
	return r.exec(ctx, "worktree", "remove", "--force", "--force", "--", dir)
}

// RepairWorktree links a worktree to the repository again, after the repository was moved.
func (r *Repo) RepairWorktree(ctx context.Context, dir string) error {
	return r.exec(ctx, "worktree", "repair", dir)
}
