package worktree

import (
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/process"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
)

// Orphans lists the branches, worktrees and processes that no active plan uses.
type Orphans struct {
	Removable []PlanBranch `json:"removable"`
	Kept      []PlanBranch `json:"kept"` // they hold work that has not landed
	// BackupDirectories hold untracked files; teddy never deletes them
	BackupDirectories []string          `json:"saved"`
	Processes         []process.Process `json:"processes"`
}

// findOrphans lists the worktrees and branches of plans that are not active and, if no runner is active, the processes
// that agents left running.
func findOrphans(ctx context.Context, p *project.Project) (*Orphans, error) {
	if err := p.RequireRepo(); err != nil {
		return nil, err
	}
	plans, err := listPlansWithBranches(ctx, p)
	if err != nil {
		return nil, err
	}
	backupDirectories, err := globWorktreeSiblings(p, "*"+backupSuffix+"*")
	if err != nil {
		return nil, err
	}
	orphans := &Orphans{BackupDirectories: backupDirectories}
	for _, plan := range plans {
		landedCommit := "HEAD"
		if state, err := store.FindPlan(ctx, p, plan); err == nil && state.State.IsActive() {
			continue
		} else if err == nil && state.State == phases.Unified && state.Approved != nil {
			landedCommit = state.Progress.Unified.Commit
		}
		branches, err := ListPlanBranches(ctx, p, plan, landedCommit)
		if err != nil {
			return nil, err
		}
		for _, branch := range branches {
			if branch.KeepReason == "" {
				orphans.Removable = append(orphans.Removable, branch)
			} else {
				orphans.Kept = append(orphans.Kept, branch)
			}
		}
	}
	if !p.IsLocked(store.RunnerLock) {
		orphans.Processes = append(orphans.Processes, process.FindByEnvEntry(project.EnvRoot+"="+p.Root)...)
	}
	return orphans, nil
}

func listPlansWithBranches(ctx context.Context, p *project.Project) ([]string, error) {
	branches, err := p.Repo.ListRefs(ctx, git.BranchRefPrefix+"teddy")
	if err != nil {
		return nil, err
	}
	usedIDs, err := store.ListUsedPlanIDs(ctx, p)
	if err != nil {
		return nil, err
	}
	var plans []string
	for branch := range branches {
		for _, id := range usedIDs {
			if strings.HasPrefix(branch, git.BranchRefPrefix+store.BranchPrefix(p, id)) {
				plans = append(plans, id)
			}
		}
	}
	for _, worktree := range p.ListWorktrees() {
		plans = append(plans, worktree.Plan)
	}
	slices.Sort(plans)
	return slices.Compact(plans), nil
}

// CleanupRequest removes the Orphans.
type CleanupRequest struct {
	previewed *Orphans
}

// Describe implements service.Request.
func (r *CleanupRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpCleanup.Action(), markdown.SourceLocation{}
}

// Preview implements service.Request.
func (r *CleanupRequest) Preview(ctx context.Context, call service.Call) (service.Preview[*Orphans], error) {
	orphans, err := findOrphans(ctx, call.Project())
	if err != nil {
		return service.Preview[*Orphans]{}, err
	}
	r.previewed = orphans
	return service.Preview[*Orphans]{Details: orphans, Digest: orphans.digest()}, nil
}

// Execute implements service.Request. It scans again, because a person may have added work after the preview.
func (r *CleanupRequest) Execute(ctx context.Context, call service.Call) (*Orphans, error) {
	if r.previewed != nil && r.previewed.digest() == "" {
		return r.previewed, nil
	}
	p := call.Project()
	orphans, err := findOrphans(ctx, p)
	if err != nil || orphans.digest() == "" {
		return orphans, err
	}
	if !call.Confirms(orphans.digest()) {
		return nil, service.NewUnconfirmedError(markdown.SourceLocation{}, phases.OpCleanup.Action())
	}
	for _, orphan := range orphans.Processes {
		orphan.Kill()
	}
	var removals []Removal
	for _, branch := range orphans.Removable {
		removals = append(removals, branch.newRemoval(p))
	}
	return orphans, Remove(ctx, p, removals...)
}

// digest returns "" if there is nothing to remove. Orphaned processes start and exit independently, so the digest
// covers only whether any exist.
func (o *Orphans) digest() string {
	var values []string
	for _, branch := range o.Removable {
		values = append(values, branch.Branch, branch.tip)
	}
	if len(o.Processes) > 0 {
		values = append(values, "processes")
	}
	if len(values) == 0 {
		return ""
	}
	return service.Digest(values...)
}
