package worktree

import (
	"context"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/mdstate/planfile"
	"teddy/phases/project"
	"teddy/phases/store"
)

func ensureInPlace(ctx context.Context, p *project.Project, state *store.PlanState, start string) (*Workspace, error) {
	w := NewCheckoutWorkspace(p, state.ID)
	if Find(ctx, p, state, w.Role) != nil {
		return w, nil
	}
	tip, err := ensureBranch(ctx, p, w.Branch, start)
	if err != nil {
		return nil, err
	}
	return w, SwitchBranch(ctx, p, state, w.Branch, tip)
}

// SwitchBranch checks out branch in the user's checkout, and leaves teddy's state files on disk unchanged.
func SwitchBranch(ctx context.Context, p *project.Project, state *store.PlanState, branch, tip string) error {
	keep, err := store.ListDirtyTeddyFiles(ctx, p)
	if err != nil {
		return err
	}
	_, managed, err := store.SplitChanges(ctx, p, "HEAD", tip)
	if err != nil {
		return err
	}
	err = p.Repo.MoveCheckout(ctx, git.Move{
		Branch:         branch,
		From:           tip,
		To:             tip,
		PreservedPaths: append(keep, filterExistingFiles(p, managed)...),
		ReflogMessage:  "teddy: switch to " + branch,
	})
	return store.WrapLocalChangesError(err, state.LocateEntry(planfile.AppliedKey), "switching to "+branch)
}

func filterExistingFiles(p *project.Project, files []string) []string {
	return slices.DeleteFunc(files, func(file string) bool { return !p.Exists(p.ProjectPath(file)) })
}
