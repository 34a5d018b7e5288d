package git

import (
	"context"
	"slices"
	"strings"
)

// ConflictError is the error of a merge that has conflicts in Paths.
type ConflictError struct {
	Paths []string
	Tree  string // the result, with conflict markers
}

func (c *ConflictError) Error() string { return "conflict in " + strings.Join(c.Paths, ", ") }

// MergeTree merges two commits without touching any checkout, or fails with a *Conflict.
func (r *Repo) MergeTree(ctx context.Context, ours, theirs string) (string, error) {
	out, err := r.Run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	fields := splitNUL(out)
	switch {
	case hasExitCode(err, 1) && len(fields) > 0:
		return "", &ConflictError{slices.Compact(fields[1:]), fields[0]}
	case hasExitCode(err, 129):
		return "", errGitUnavailable
	case err != nil:
		return "", err
	}
	return fields[0], nil
}

// Merge returns a commit that contains ours and theirs: the descendant if one is an ancestor of the other, otherwise a
// new merge commit.
func (r *Repo) Merge(ctx context.Context, ours, theirs, message string) (string, error) {
	if strings.HasPrefix(ours, theirs) {
		return ours, nil
	}
	base, err := r.Run(ctx, "merge-base", ours, theirs)
	switch {
	case err != nil:
		return "", err
	case strings.HasPrefix(base, theirs):
		return ours, nil
	case strings.HasPrefix(base, ours):
		return r.ResolveRevision(ctx, theirs)
	}
	tree, err := r.MergeTree(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	return r.CommitTree(ctx, tree, message, ours, theirs)
}

// CherryPickTree applies the diff between the trees from and to onto the tree onto, and returns the resulting tree.
func (r *Repo) CherryPickTree(ctx context.Context, onto, from, to string) (string, error) {
	// merge-tree has no --merge-base before git 2.40, so wrap the three trees in temporary commits.
	base, err := r.CommitTreeUnsigned(ctx, from, "base")
	if err != nil {
		return "", err
	}
	ours, err := r.CommitTreeUnsigned(ctx, onto, "ours", base)
	if err != nil {
		return "", err
	}
	theirs, err := r.CommitTreeUnsigned(ctx, to, "theirs", base)
	if err != nil {
		return "", err
	}
	return r.MergeTree(ctx, ours, theirs)
}

// MergeInCheckout merges commit in the checkout. After a *Conflict, the merge is left in progress.
func (r *Repo) MergeInCheckout(ctx context.Context, commit, message string) error {
	return r.wrapConflict(
		ctx,
		r.exec(
			ctx, "merge", "--quiet", "--no-ff", "--no-edit", "--no-autostash", "--no-verify-signatures", "--message", message,
			commit,
		),
	)
}

// CherryPickInCheckout cherry-picks commit in the checkout. After a *Conflict, the cherry-pick is left in progress.
func (r *Repo) CherryPickInCheckout(ctx context.Context, commit string) error {
	return r.wrapConflict(ctx, r.exec(ctx, "cherry-pick", "--keep-redundant-commits", commit))
}

func (r *Repo) wrapConflict(ctx context.Context, err error) error {
	if err != nil {
		if out, _ := r.Run(ctx, "diff", "--name-only", "--diff-filter=U", "-z"); out != "" {
			return &ConflictError{Paths: splitNUL(out)}
		}
	}
	return err
}
