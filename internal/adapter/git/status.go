package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Status lists what differs from HEAD in the index or the working tree, untracked files included.
func (r *Repo) Status(ctx context.Context) ([]Change, error) { return r.readStatus(ctx) }

// RefreshStatus is Status for a caller that is about to lock the index anyway. It lets git save the refreshed stat
// data; otherwise every command would reread every file of a new worktree.
func (r *Repo) RefreshStatus(ctx context.Context) ([]Change, error) {
	return r.readStatus(ctx, "GIT_OPTIONAL_LOCKS=1")
}

func (r *Repo) readStatus(ctx context.Context, env ...string) ([]Change, error) {
	out, err := r.runWithLockRetry(
		ctx,
		invocation{
			args: []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"},
			env:  env,
		},
	)
	var changes []Change
	seen := map[string]bool{} // a file that was removed from the index is listed twice
	for _, entry := range splitNUL(out) {
		code, path := entry[:2], entry[3:]
		change := Change{Path: path, Status: "M", Staged: code[0] != ' ' && code[0] != '?', Unstaged: code[1] != ' '}
		switch {
		case strings.Contains(code, "U") || code == "AA" || code == "DD":
			change.Status = "U"
		case code == "??":
			change.Status = "?"
		case strings.Contains(code, "D"):
			change.Status = "D"
		case strings.Contains(code, "A"):
			change.Status = "A"
		}
		if !seen[path] {
			changes, seen[path] = append(changes, change), true
		}
	}
	return changes, err
}

// OperationInProgress returns the operation in progress in the checkout ("rebase", "merge", "cherry-pick" or "revert"),
// or "".
func (r *Repo) OperationInProgress() string {
	markers := [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"},
	}
	for _, marker := range markers {
		if _, err := os.Stat(filepath.Join(r.GitDir, marker[0])); err == nil {
			return marker[1]
		}
	}
	return ""
}
