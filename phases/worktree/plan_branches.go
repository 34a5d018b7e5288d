package worktree

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/verify"
)

// PlanBranch is a branch of a plan, with its worktree if it has one.
type PlanBranch struct {
	Plan       string `json:"plan"`
	Branch     string `json:"branch"`
	Dir        string `json:"dir,omitempty"`
	KeepReason string `json:"at_risk,omitempty"` // the reason to keep it; "" if it can be removed

	tip          string
	landedCommit string // the commit that its history is compared with
	workspace    *Workspace
}

// ListPlanBranches lists a plan's branches and worktrees. If landedCommit is set, a branch with commits that are not
// reachable from it is at risk. If it is "", commits put no branch at risk, because removal backs up every tip under a
// ref.
func ListPlanBranches(ctx context.Context, p *project.Project, plan, landedCommit string) ([]PlanBranch, error) {
	prefix := git.BranchRefPrefix + store.BranchPrefix(p, plan)
	tips, err := p.Repo.ListRefs(ctx, prefix)
	if err != nil {
		return nil, err
	}
	workspaces := map[string]*Workspace{}
	for _, worktree := range p.ListWorktrees() {
		if worktree.Plan == plan {
			w := NewRoleWorkspace(p, worktree)
			workspaces[w.Branch] = w
			if _, found := tips[git.BranchRefPrefix+w.Branch]; !found { // its branch is gone
				tips[git.BranchRefPrefix+w.Branch] = ""
			}
		}
	}
	var branches []PlanBranch
	for _, ref := range slices.Sorted(maps.Keys(tips)) {
		branch := strings.TrimPrefix(ref, git.BranchRefPrefix)
		planBranch := PlanBranch{
			Plan:         plan,
			Branch:       branch,
			tip:          tips[ref],
			landedCommit: landedCommit,
			workspace:    workspaces[branch],
		}
		if planBranch.workspace != nil {
			planBranch.Dir = planBranch.workspace.Repo.Dir
		}
		if planBranch.KeepReason, err = planBranch.describeRisk(ctx, p); err != nil {
			return nil, err
		}
		branches = append(branches, planBranch)
	}
	return branches, nil
}

func (b PlanBranch) describeRisk(ctx context.Context, p *project.Project) (string, error) {
	if b.landedCommit != "" && b.tip != "" {
		// Merge commits are teddy's own, and contain no new work.
		if commits, err := p.Repo.Log(ctx, "--no-merges", b.tip, "^"+b.landedCommit); err != nil || len(commits) > 0 {
			return phases.Pluralize(len(commits), "commit") + " that did not land", err
		}
	}
	w := b.workspace
	if w == nil {
		if branch, err := p.Repo.CurrentBranch(ctx); err != nil || branch == b.Branch {
			return "it is checked out", err
		}
		if dir, err := p.Repo.FindOtherWorktreeOnBranch(ctx, b.Branch); err != nil || dir != "" && git.Open(dir) != nil {
			return "it is checked out in " + dir, err
		}
		return "", nil
	}
	if branch, err := w.Repo.CurrentBranch(ctx); err != nil || branch != b.Branch {
		return "its worktree is on another commit", err
	}
	return w.DescribeUnsavedWork(ctx, func(string) bool { return false })
}

// TipRefName returns the name of the plan ref that holds the tip of role's branch at its last removal.
func TipRefName(role string) string { return "tips/" + store.RoleSlug(role) }

// newRemoval returns the Removal of the branch, which backs up its tip under refs/teddy/.
func (b PlanBranch) newRemoval(p *project.Project) Removal {
	removal := Removal{Repo: p.Repo, Branch: b.Branch, Workspace: b.workspace, BackupCommit: b.tip}
	if name := TipRefName(path.Base(b.Branch)); b.tip != "" {
		removal.BackupRefs = []string{store.BackupRef(p, b.Plan, name, b.tip), store.PlanRef(p, b.Plan, name)}
	}
	return removal
}

// RemovePlanWorktrees removes a closed plan's worktrees and branches, and returns those it had to keep.
func RemovePlanWorktrees(ctx context.Context, p *project.Project, plan, landedCommit string) ([]PlanBranch, error) {
	branches, err := ListPlanBranches(ctx, p, plan, landedCommit)
	if err != nil {
		return nil, err
	}
	// The integration worktree is removed last, because its files show which of the others' files are reproducible.
	index := slices.IndexFunc(branches, func(b PlanBranch) bool {
		return b.Branch == store.RoleBranch(p, plan, phases.IntegrationRole)
	})
	if index >= 0 {
		branches = slices.Concat(branches[:index], branches[index+1:], branches[index:index+1])
	}
	var kept []PlanBranch
	var removals []Removal
	for _, branch := range branches {
		if branch.KeepReason != "" {
			kept = append(kept, branch)
		} else {
			removals = append(removals, branch.newRemoval(p))
		}
	}
	if err := Remove(ctx, p, removals...); err != nil {
		return nil, err
	}
	return kept, errors.Join(NewCheckoutWorkspace(p, plan).DeleteBaseline(), verify.DeleteResults(p, plan))
}
