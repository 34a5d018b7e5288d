package unify

import (
	"context"
	"errors"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

// mergeSource is a commit that UNIFY merges.
type mergeSource struct{ role, commit string }

// listSources returns each role's last stamped commit. A solo plan's branch is in the user's own checkout, so its tip
// is included too, with any commits that the user added after the last task.
func listSources(ctx context.Context, p *project.Project, state *store.PlanState) ([]mergeSource, error) {
	var commits []string
	roles := map[string]string{}
	for _, task := range state.Plan().Tasks {
		if stamp := state.Progress.Task(task.ID); stamp.Status == planfile.Done && stamp.Commit != stamp.BaseCommit {
			commits, roles[stamp.Commit] = append(commits, stamp.Commit), phases.TaskRole(state.Plan(), task)
		}
	}
	if state.Plan().IsSolo() {
		tip, err := p.Repo.ResolveRef(ctx, git.BranchRefPrefix+store.RoleBranch(p, state.ID, phases.SoloRole))
		if err != nil {
			return nil, err
		} else if tip != "" {
			commits, roles[tip] = append(commits, tip), phases.SoloRole
		}
	}
	if len(commits) == 0 {
		return nil, nil
	}
	tips, err := p.Repo.FilterIndependentCommits(ctx, commits)
	sources := make([]mergeSource, len(tips))
	for i, tip := range tips {
		sources[i] = mergeSource{roles[tip], tip}
	}
	return sources, err
}

// Diff returns a plan's combined change. options are passed to git diff.
func Diff(ctx context.Context, p *project.Project, state *store.PlanState, options ...string) (string, error) {
	if state.Progress.Started == nil || state.Approved == nil && state.Progress.Unified == nil {
		return "", phases.Refuse(state.LocateEntry(planfile.AppliedKey), phases.CodeWrongState,
			"plan %s has no recorded work to show", state.ID).
			WithNext(status.NextAction(ctx, p, state))
	}
	if unified := state.Progress.Unified; unified != nil {
		base, err := p.Repo.Run(ctx, "merge-base", git.TagRefPrefix+unified.Tag, unified.Commit)
		if err != nil {
			return "", err
		}
		return p.Repo.Diff(ctx, base, unified.Commit, options, store.ManagedRepoPaths(p))
	}
	sources, err := listSources(ctx, p, state)
	if err != nil {
		return "", err
	}
	base := state.Progress.Started.Base
	combined := base
	for _, source := range sources {
		tree, err := p.Repo.MergeTree(ctx, combined, source.commit)
		if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
			tree, err = conflict.Tree, nil // the diff shows the conflict markers
		}
		if err == nil {
			combined, err = p.Repo.CommitTreeUnsigned(ctx, tree, "combined", combined, source.commit)
		}
		if err != nil {
			return "", err
		}
	}
	return p.Repo.Diff(ctx, base, combined, options, store.ManagedRepoPaths(p))
}

// HasSameCommits reports whether a and b record the same commit for each task.
func HasSameCommits(a, b planfile.Progress) bool {
	return slices.EqualFunc(a.Tasks, b.Tasks, func(x, y planfile.TaskStamp) bool {
		return git.AbbreviateHash(x.Commit) == git.AbbreviateHash(y.Commit)
	})
}
