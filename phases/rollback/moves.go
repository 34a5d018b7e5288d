package rollback

import (
	"context"
	"errors"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/phases"
	"teddy/phases/store"
	"teddy/phases/unify"
)

// newResetMove returns the branch move to r.target. It preserves teddy's files, such as notes and plans, that are dirty
// or were changed after the commit since.
func (r *rollback) newResetMove(ctx context.Context, since string) (git.Move, error) {
	move := git.Move{Branch: r.preview.Branch, From: r.head, To: r.target, ReflogMessage: "teddy: roll back " + r.state.ID}
	keep, err := store.ListDirtyTeddyFiles(ctx, r.project)
	if err != nil {
		return move, err
	}
	if since == "" {
		since = r.target
	}
	_, laterFiles, err := store.SplitChanges(ctx, r.project, since, r.head)
	move.PreservedPaths = slices.Concat(keep, laterFiles)
	return move, err
}

func (r *rollback) newRevertMove(ctx context.Context) (git.Move, error) {
	p := r.project
	move := git.Move{Branch: r.preview.Branch, From: r.head, ReflogMessage: "teddy: revert " + r.state.ID}
	tree, err := r.buildRevertedTree(ctx)
	if err != nil {
		return move, err
	}
	stateFiles, err := store.RenderStateFiles(ctx, p, r.state, nil)
	if err != nil {
		return move, err
	}
	for path := range stateFiles {
		move.PreservedPaths = append(move.PreservedPaths, path)
	}
	if tree, err = p.Repo.WriteTree(ctx, git.TreeSpec{Base: tree, Content: stateFiles}); err != nil {
		return move, err
	}
	move.To, err = p.Repo.CommitTree(ctx, tree, unify.FormatRevertPrefix(r.state.ID)+r.state.Plan().Title, r.head)
	return move, err
}

// buildRevertedTree returns HEAD's tree with the plan's changes reverted, except those to teddy's managed files.
func (r *rollback) buildRevertedTree(ctx context.Context) (string, error) {
	before, err := store.TreeWithManagedFilesFrom(ctx, r.project, r.target, r.landedCommit)
	if err != nil {
		return "", err
	}
	tree, err := r.project.Repo.CherryPickTree(ctx, r.head, r.landedCommit, before)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		return "", phases.Refuse(r.location(), phases.CodeConflict,
			"later commits depend on plan %s: reverting it has a %s. Revert those first", r.state.ID, conflict.Error()).
			WithNext(phases.ShellAction("git log %s..HEAD -- %s", git.AbbreviateHash(r.landedCommit),
				shell.Quote(":/"+conflict.Paths[0])))
	}
	return tree, err
}
