package apply

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// startRefName returns the ref that caches the merge commit from which role's next task starts.
func startRefName(p *project.Project, state *store.PlanState, role string) string {
	return store.PlanRef(p, state.ID, "start/"+cmp.Or(store.RoleSlug(role), "_"))
}

// resolveStartCommit returns the commit that contains role's finished tasks, the merges made for role earlier, and the
// tasks in dependencies. Only stamped commits are merged, so every difference between it and the role's workspace is
// the current task's change.
func resolveStartCommit(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	role string,
	dependencies map[int]bool,
) (string, error) {
	cachedStart, err := p.Repo.ResolveRef(ctx, startRefName(p, state, role))
	if err != nil {
		return "", err
	}
	tips := listCommitsToMerge(state, role, dependencies, cachedStart)
	branchTip, err := p.Repo.ResolveRef(ctx, git.BranchRefPrefix+store.RoleBranch(p, state.ID, role))
	switch {
	case err != nil:
		return "", err
	case len(tips) == 1 && tips[0] == cachedStart:
		return cachedStart, nil
	case len(tips) == 1 && tips[0] == branchTip && isBaseOrRoleCommit(state, role, tips[0]):
		return branchTip, nil
	}
	start, err := getOrCreateMerge(ctx, p, state, tips)
	if err != nil || start == cachedStart || len(dependencies) == 0 {
		return start, err
	}
	return start, p.Repo.SetRef(ctx, startRefName(p, state, role), start)
}

// isBaseOrRoleCommit reports whether commit is the plan's base or the commit of one of role's tasks.
func isBaseOrRoleCommit(state *store.PlanState, role, commit string) bool {
	return commit == state.Progress.Started.Base || slices.ContainsFunc(state.Plan().Tasks, func(task planfile.Task) bool {
		return state.Progress.Task(task.ID).Commit == commit && phases.TaskRole(state.Plan(), task) == role
	})
}

// listCommitsToMerge returns the commits that the start commit must contain, except those that the stamps show to be
// ancestors of another.
func listCommitsToMerge(state *store.PlanState, role string, dependencies map[int]bool, cachedStart string) []string {
	commits, ancestors := []string{state.Progress.Started.Base, cachedStart}, map[string]bool{"": true}
	for _, task := range state.Plan().Tasks {
		stamp := state.Progress.Task(task.ID)
		if stamp.Status == planfile.Done && (dependencies[task.ID] || phases.TaskRole(state.Plan(), task) == role) {
			if commits = append(commits, stamp.Commit); stamp.BaseCommit != stamp.Commit {
				ancestors[stamp.BaseCommit] = true
			}
		}
	}
	if cachedStart != "" && cachedStart != state.Progress.Started.Base {
		ancestors[state.Progress.Started.Base] = true
	}
	slices.Sort(commits)
	return slices.DeleteFunc(slices.Compact(commits), func(commit string) bool { return ancestors[commit] })
}

// getOrCreateMerge merges commits and caches the result under a ref, because the roles of a wave need the same merge.
func getOrCreateMerge(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	commits []string,
) (string, error) {
	tips, err := p.Repo.FilterIndependentCommits(ctx, commits)
	if err != nil {
		return "", err
	} else if len(tips) == 1 {
		return tips[0], nil
	}
	unlock, err := p.LockNamed(ctx, "merges")
	if err != nil {
		return "", err
	}
	defer unlock()
	sum := sha256.Sum256([]byte(strings.Join(tips, " ")))
	ref := store.PlanRef(p, state.ID, fmt.Sprintf("merges/%x", sum[:10]))
	merged, err := p.Repo.ResolveRef(ctx, ref)
	if err != nil || merged != "" {
		return merged, err
	}
	merged = tips[0]
	for _, tip := range tips[1:] {
		tree, err := p.Repo.MergeTree(ctx, merged, tip)
		if err != nil {
			return "", err
		}
		if merged, err = p.Repo.CommitTree(ctx, tree, "Merge finished tasks of plan "+state.ID, merged, tip); err != nil {
			return "", err
		}
	}
	return merged, p.Repo.SetRef(ctx, ref, merged)
}

// prepareWorkspace returns task's workspace with its dependencies merged in, and the commit that its change is measured
// from. The caller holds the role's lock.
func prepareWorkspace(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	task planfile.Task,
) (*worktree.Workspace, string, error) {
	role := phases.TaskRole(state.Plan(), task)
	start, err := resolveStartCommit(ctx, p, state, role, state.Schedule().TransitiveDependencies(task.ID))
	if err != nil {
		return nil, "", err
	}
	workspace, err := worktree.Ensure(ctx, p, state, role, start)
	if err != nil {
		return nil, "", err
	}
	if err := workspace.RequireBranch(ctx, state.LocateTask(task.ID)); err != nil || workspace.InPlace {
		return workspace, start, err
	}
	err = workspace.MergeCommit(ctx, start, "Merge finished tasks of plan "+state.ID)
	return workspace, start, store.WrapLocalChangesError(err, state.LocateTask(task.ID),
		"merging in what the task depends on")
}

// blockOnConflict blocks task id if err is a merge conflict between its dependencies. It returns any other err
// unchanged.
func blockOnConflict(ctx context.Context, p *project.Project, state *store.PlanState, id int, err error) error {
	conflict, ok := errors.AsType[*git.ConflictError](err)
	if !ok {
		return err
	}
	reason := "the work it depends on has a " + conflict.Error()
	if _, err := gate.Transition(ctx, p, state, phases.Record, nil, func(state *store.PlanState) error {
		markBlocked(state.Progress.Task(id), reason)
		return nil
	}); err != nil {
		return err
	}
	return phases.Refuse(state.LocateTask(id), phases.CodeDependencyConflict, "task %d is blocked: %s", id, reason).
		WithNext(phases.OpStatus.Action())
}

// updateReadyWorktrees merges finished work into the worktrees of tasks that have just become ready, for users who
// start without a claim. It ignores errors, because a claim repeats the merge and reports them.
func updateReadyWorktrees(ctx context.Context, p *project.Project, state *store.PlanState) {
	if state.State != phases.Applying || state.Plan().IsSolo() {
		return
	}
	for _, task := range state.Schedule().ReadyTasks(state.Progress) {
		if task.IsCheckpoint() || worktree.Find(ctx, p, state, task.Role.Value) == nil {
			continue
		}
		if unlock, _ := worktree.TryLock(p, state.ID, task.Role.Value); unlock != nil {
			_, _, _ = prepareWorkspace(ctx, p, state, task)
			unlock()
		}
	}
}
