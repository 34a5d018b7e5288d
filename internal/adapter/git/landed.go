package git

import (
	"context"
	"strings"
)

// IsLanded reports whether base contains the changes of commit: as an ancestor, squashed or rebased.
func (r *Repo) IsLanded(ctx context.Context, base, commit string) (bool, error) {
	if contained, err := r.ContainsCommit(ctx, base, commit); err != nil || contained {
		return contained, err
	}
	if isNoOp, err := r.isMergeNoOp(ctx, base, commit); isNoOp || err != nil {
		return isNoOp, err
	}
	// Later commits may have changed the same lines again, so earlier commits of base are tested too.
	candidates, err := r.listCandidateCommits(ctx, base, commit)
	for _, candidate := range candidates {
		if isNoOp, err := r.isMergeNoOp(ctx, candidate, commit); isNoOp || err != nil {
			return isNoOp, err
		}
	}
	return false, err
}

func (r *Repo) isMergeNoOp(ctx context.Context, base, commit string) (bool, error) {
	merged, err := r.MergeTree(ctx, base, commit)
	if err != nil {
		return false, nil // a commit that conflicts with base is not contained in it
	}
	tree, err := r.ResolveTree(ctx, base)
	return merged == tree, err
}

// listCandidateCommits lists the oldest commits of base after the merge base that change a file which commit also
// changed.
func (r *Repo) listCandidateCommits(ctx context.Context, base, commit string) ([]string, error) {
	const maxFiles, maxCandidates = 100, 50
	mergeBase, err := r.Run(ctx, "merge-base", base, commit)
	if hasExitCode(err, 1) {
		return nil, nil // base and commit have no common ancestor
	} else if err != nil {
		return nil, err
	}
	changes, err := r.ListChanges(ctx, mergeBase, commit)
	if len(changes) == 0 {
		return nil, err
	}
	args := []string{"rev-list", "--first-parent", "--reverse", mergeBase + ".." + base, "--"}
	for _, path := range ChangedPaths(changes[:min(len(changes), maxFiles)]) {
		args = append(args, ":(top,literal)"+path)
	}
	out, err := r.Run(ctx, args...)
	candidates := strings.Fields(out)
	return candidates[:min(len(candidates), maxCandidates)], err
}
