package hook

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/realpath"
	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/session"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// checkEdits checks the edits of one tool call. An unconditional denial takes precedence over a warning, which
// denies only the first attempt.
func (c *invocation) checkEdits(ctx context.Context, edits []edit, t toolCall) (response, error) {
	var warnings []string
	needsSkillGate := false
	var firstErr error
	for _, e := range edits {
		for _, path := range c.resolvePaths(e.path) {
			if e.isRemoval && e.script != "" && !strings.HasSuffix(e.path, "/") { // rm removes a symlink, not its target
				path = filepath.Join(realpath.Resolve(filepath.Dir(e.path)), filepath.Base(e.path))
			}
			target := c.locateTarget(path)
			reason, warning, err := c.checkEdit(ctx, e, target)
			if firstErr = cmp.Or(firstErr, err); reason != "" {
				return newDenial("%s", reason), nil
			}
			if e.script != "" { // shell commands routinely write temporary files, so they get no warning and no skill gate
				continue
			}
			if warning != "" {
				warnings = append(warnings, warning)
			}
			needsSkillGate = needsSkillGate || target.project != nil && target.project == c.Teddy &&
				!phases.IsTeddyPath(target.file) && !strings.EqualFold(filepath.Ext(target.file), ".md")
		}
	}
	if needsSkillGate {
		if reason := c.checkSkillGate(ctx, t); reason != "" {
			return newDenial("%s", reason), nil
		}
	}
	if len(warnings) > 0 && c.memory.Increment(c.scopeTopic("doubts"), fmt.Sprint(edits[0].path, warnings)) == 1 {
		return newDenial("%s. If the task cannot be done without this edit, make it again: it will pass, "+
			"and be recorded as a deviation.", strings.Join(warnings, "; ")), nil
	}
	return response{}, firstErr
}

// checkEdit returns the reason to deny e or, if there is none, a warning about it. Both are "" for an allowed edit.
func (c *invocation) checkEdit(ctx context.Context, e edit, target editTarget) (reason, warning string, err error) {
	if c.Teddy != nil && c.Teddy.Repo != nil {
		rel, _ := filepath.Rel(realpath.Resolve(c.Teddy.Repo.CommonDir), target.path)
		if isTeddyGitFile(filepath.ToSlash(rel)) {
			return "that is one of teddy's receipts, which only teddy writes.", "", nil
		}
		if target.worktree == nil && (mdstate.IsWithin(c.Teddy.Repo.Dir, target.path) || target.project == c.Teddy) &&
			c.isConfinedToWorktree(ctx) {
			return fmt.Sprintf("%s is in the main checkout. %s", target.path, c.formatWorktreeHint(ctx)), "", nil
		}
	}
	switch {
	case target.project == nil:
		return "", "", nil
	case phases.IsManagedPath(target.file) && (target.worktree != nil || target.project.Actor.Role != ""):
		return target.file + " holds teddy's state, which no task changes. " +
			"To pass something on, put it in your report.", "", nil
	case phases.IsTeddyPath(target.file) && target.worktree == nil:
		return protectStamps(ctx, target, e), "", nil
	}
	state, err := c.loadApplyingPlan(ctx, target.project)
	if state != nil && e.isRemoval {
		target.file = cmp.Or(findProtectedPath(state, target), target.file)
	}
	switch {
	case state == nil || target.worktree != nil && target.worktree.Plan != state.ID:
		return "", "", err
	case target.worktree == nil && !state.Plan().IsSolo():
		return checkMainCheckoutEdit(ctx, state, target), "", nil
	case target.worktree == nil && worktree.Find(ctx, target.project, state, phases.SoloRole) == nil,
		target.worktree != nil && target.worktree.Role == phases.IntegrationRole:
		return "", "", nil
	}
	role := phases.SoloRole
	if target.worktree != nil {
		role = target.worktree.Role
	}
	if target.project == c.Teddy && !c.mayWorkAs(state, role) {
		return fmt.Sprintf("%s is in the worktree of %s. %s", target.path, role, c.formatWorktreeHint(ctx)), "", nil
	}
	reason, warning = checkWorkspaceEdit(state, role, target.file)
	return reason, warning, nil
}

// findProtectedPath returns a DO NOT CHANGE path that removing dir would delete, or "".
func findProtectedPath(state *store.PlanState, dir editTarget) string {
	for _, protected := range state.Plan().Boundaries.Protected {
		file := strings.TrimPrefix(protected.Value, "/")
		rest, inside := strings.CutPrefix(file, dir.file+"/")
		if !inside || protected.AmbiguityReason != "" {
			continue
		}
		found, _ := filepath.Glob(filepath.Join(dir.path, rest))
		if len(found) > 0 || pathExists(filepath.Join(dir.path, rest)) {
			return file
		}
	}
	return ""
}

// isTeddyGitFile reports whether file, relative to the git directory, is one that only teddy writes.
func isTeddyGitFile(file string) bool {
	return slices.ContainsFunc([]string{"teddy", "teddy-*", "worktrees/*/teddy*", "refs/teddy", "refs/tags/teddy"},
		func(pattern string) bool { return phases.MatchesPath(pattern, file) })
}

// loadApplyingPlan returns the plan of p that currently restricts edits, or nil. The result is cached for c.Teddy.
func (c *invocation) loadApplyingPlan(ctx context.Context, p *project.Project) (*store.PlanState, error) {
	if p != c.Teddy || !c.isPlanCached {
		state, err := store.ActivePlan(ctx, p)
		if state != nil && state.State == phases.Applied {
			state = nil
		}
		if p != c.Teddy || err != nil {
			return state, err
		}
		c.cachedPlan, c.isPlanCached = state, true
	}
	return c.cachedPlan, nil
}

// isConfinedToWorktree reports whether the caller may edit only in a worktree: it is a teammate in a team plan, or
// a sub-agent of a lead that holds a task of a team plan.
func (c *invocation) isConfinedToWorktree(ctx context.Context) bool {
	actor := c.Teddy.Actor
	if actor.TeammateRole() != "" && actor.WorktreePlan != "" {
		return true
	}
	if actor.Role == "" && c.payload.subagentID() == "" {
		return false
	}
	state, _ := c.loadApplyingPlan(ctx, c.Teddy)
	return state != nil && !state.Plan().IsSolo() &&
		(actor.Role != "" || len(session.ListClaimedTasks(ctx, c.Teddy, state, c.Session)) > 0)
}

// mayWorkAs returns false for a teammate in another role's worktree. It returns true for a lead that holds a
// running task of role, even if its working directory is in another role's worktree.
func (c *invocation) mayWorkAs(state *store.PlanState, role string) bool {
	if ownRole := c.Teddy.Actor.TeammateRole(); ownRole == "" || ownRole == role {
		return true
	}
	return c.Teddy.Actor.Role == "" && c.Session != "" &&
		slices.ContainsFunc(state.Progress.Tasks, func(stamp planfile.TaskStamp) bool {
			task := state.Plan().Task(stamp.ID)
			return task != nil && stamp.Status == planfile.Running && task.Role.Value == role &&
				session.FindClaimSession(c.Teddy, state.ID, stamp) == c.Session
		})
}

func (c *invocation) formatWorktreeHint(ctx context.Context) string {
	if c.Teddy.Actor.WorktreePlan != "" {
		return "Work only in your own worktree, " + c.checkoutRoot() + "."
	}
	state, _ := c.loadApplyingPlan(ctx, c.Teddy)
	var dirs []string
	for _, h := range session.ListClaimedTasks(ctx, c.Teddy, state, c.Session) {
		dirs = append(dirs, fmt.Sprintf("%s for task %d", h.Dir, h.Task.ID))
	}
	return strings.Replace("Work only in your task's worktree: "+phases.JoinTruncated(dirs)+".", ": .", ".", 1)
}

// checkMainCheckoutEdit returns the reason to deny an edit in the main checkout, or "". It denies protected files
// and files that a role of the team changes in its worktree.
func checkMainCheckoutEdit(ctx context.Context, state *store.PlanState, target editTarget) string {
	if branch, _ := target.project.Repo.CurrentBranch(ctx); branch != state.Progress.Started.Branch {
		return ""
	}
	if ruling := phases.CheckBoundaries(state.Plan(), target.file); ruling.IsDenied() {
		return formatRefusal(state, target.file, ruling)
	}
	for _, task := range state.Plan().Tasks {
		if role := task.Role.Value; role != "" &&
			phases.CheckAccess(state.Plan(), task, target.file).Access == phases.Declared {
			location := "its worktree"
			if w := worktree.Find(ctx, target.project, state, role); w != nil {
				location = w.Root
			}
			return fmt.Sprintf("%s belongs to %s while plan %s is applied, and this is the main checkout. Change it in %s, "+
				"under a task from `teddy task claim --role %[2]s`.", target.file, role, state.ID, location)
		}
	}
	return ""
}

// checkWorkspaceEdit checks file as `task done` will, except that a file declared by any task of role gets no
// warning.
func checkWorkspaceEdit(state *store.PlanState, role, file string) (reason, warning string) {
	plan := state.Plan()
	ruling := phases.CheckBoundaries(plan, file)
	for _, task := range plan.Tasks {
		if phases.TaskRole(plan, task) != role || task.IsCheckpoint() {
			continue
		}
		if ruling = phases.CheckAccess(plan, task, file); ruling.Access == phases.Declared {
			return "", ""
		}
	}
	switch {
	case ruling.IsDenied():
		return formatRefusal(state, file, ruling), ""
	case ruling.Access == phases.AmbiguouslyProtected:
		return "", file + " " + ruling.Reason
	case plan.IsSolo():
		return "", ""
	}
	return "", fmt.Sprintf("%s is not among the files of the role %s", file, role)
}

func formatRefusal(state *store.PlanState, file string, ruling phases.AccessDecision) string {
	return fmt.Sprintf("%s %s in plan %s (%s). Leave it as it is. If the task cannot be done without it, say so, "+
		"or run `teddy task block ID --reason \"WHY\"`; only the user can amend the plan.",
		file, ruling.Reason, state.ID, state.Plan().Locate(ruling.Offset))
}
