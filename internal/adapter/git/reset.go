package git

import "context"

// ResetSoft resets the current branch to commit without changing the index or the working tree.
func (r *Repo) ResetSoft(ctx context.Context, commit string) error {
	return r.exec(ctx, "reset", "--quiet", "--soft", commit, "--")
}

// Unstage resets the index entries of paths to those of HEAD.
func (r *Repo) Unstage(ctx context.Context, paths []string) error {
	return r.copyEntries(ctx, nil, "HEAD", paths)
}

// ResetBranch checks a branch out at a commit, discarding all tracked changes
// and any unfinished merge. Callers save them under a ref first.
func (r *Repo) ResetBranch(ctx context.Context, branch, commit string) error {
	if r.OperationInProgress() == "rebase" {
		if err := r.exec(ctx, "rebase", "--quit"); err != nil {
			return err
		}
	}
	if err := r.exec(ctx, "symbolic-ref", "HEAD", BranchRefPrefix+branch); err != nil {
		return err
	}
	return r.exec(ctx, "reset", "--quiet", "--hard", commit, "--")
}

// RestoreFile discards the changes to one tracked file.
func (r *Repo) RestoreFile(ctx context.Context, path string) error {
	return r.exec(ctx, "restore", "--source=HEAD", "--staged", "--worktree", "--", ":(literal)"+path)
}
