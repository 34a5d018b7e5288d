package apply

import (
	"cmp"
	"context"
	"errors"

	"teddy/internal/adapter/git"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// CancelResult is the result of a CancelRequest.
type CancelResult struct {
	Plan            string                `json:"plan"`
	RemovedBranches []worktree.PlanBranch `json:"removes"`
	SavedRefs       []string              `json:"saved"` // the refs that hold unfinished work
	KeptBranches    []worktree.PlanBranch `json:"kept"`
	// RefPrefix is the prefix under which all its commits stay reachable
	RefPrefix string `json:"refs,omitempty"`
}

// CancelRequest closes a plan without landing it. Its commits and unfinished work stay under refs.
type CancelRequest struct {
	Plan   *store.PlanState
	Reason string
}

// Describe implements service.Request.
func (r CancelRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpCancel.Action(r.Plan.ID), r.Plan.LocateEntry(planfile.UnifiedKey)
}

func (r CancelRequest) hasStarted() bool {
	return r.Plan.Progress.Started != nil && r.Plan.Approved != nil
}

// Preview implements service.Request. Nothing is lost, so it needs no confirmation.
func (r CancelRequest) Preview(ctx context.Context, call service.Call) (_ service.Preview[*CancelResult], err error) {
	p, result := call.Project(), &CancelResult{Plan: r.Plan.ID}
	if r.Plan.State != phases.Cancelled {
		err = gate.Precheck(ctx, p, r.Plan, phases.Cancel, nil)
	}
	if err == nil && r.hasStarted() {
		result.RefPrefix = store.PlanRef(p, r.Plan.ID, "")
		result.RemovedBranches, err = worktree.ListPlanBranches(ctx, p, r.Plan.ID, "")
	}
	return service.Preview[*CancelResult]{Details: result}, err
}

// Execute implements service.Request.
func (r CancelRequest) Execute(ctx context.Context, call service.Call) (*CancelResult, error) {
	p, state := call.Project(), r.Plan
	preview, err := r.Preview(ctx, call)
	if err == nil && state.State != phases.Cancelled {
		state, err = gate.Transition(ctx, p, state, phases.Cancel, nil, func(state *store.PlanState) error {
			stampCancellation(p, state, r.Reason)
			return nil
		})
	}
	switch {
	case err != nil:
		return nil, err
	case !r.hasStarted():
		return preview.Details, store.RepairPlan(ctx, p, state)
	}
	if err := p.Repo.ExpandHashes(ctx, state.Progress.CommitHashes()...); err != nil {
		return nil, err
	}
	return preview.Details, preview.Details.removeWorkspaces(ctx, p, state)
}

func stampCancellation(p *project.Project, state *store.PlanState, reason string) {
	state.Progress.Cancelled = &stamps.Cancellation{At: p.Now(), Reason: markdown.ToSingleLine(reason)}
	for i := range state.Progress.Tasks {
		if stamp := &state.Progress.Tasks[i]; stamp.Status == planfile.Running {
			markPending(stamp)
		}
	}
}

func (c *CancelResult) removeWorkspaces(ctx context.Context, p *project.Project, state *store.PlanState) (err error) {
	for _, role := range phases.ListRoles(state.Plan()) {
		unlock, err := worktree.Lock(ctx, p, state.ID, role)
		if err != nil {
			return err
		}
		savedRef, err := saveAndResetWorkspace(ctx, p, state, planfile.Task{Role: markdown.LocatedText{Value: role}})
		if unlock(); err != nil {
			return err
		}
		if savedRef != "" {
			c.SavedRefs = append(c.SavedRefs, savedRef)
		}
	}
	if workspace := worktree.Find(ctx, p, state, phases.SoloRole); workspace != nil && workspace.InPlace {
		if err := restoreOriginalBranch(ctx, p, state, workspace, c.SavedRefs); err != nil {
			p.Warn("the checkout stays on the plan's branch: %v", err)
		}
	}
	if c.KeptBranches, err = worktree.RemovePlanWorktrees(ctx, p, state.ID, ""); err != nil {
		return err
	}
	return store.RepairPlan(ctx, p, state)
}

// restoreOriginalBranch switches the user's checkout back to the branch that the solo plan started on. Uncommitted
// changes to files that differ between the branches cannot be carried over, and remain only in savedRefs[0].
func restoreOriginalBranch(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	workspace *worktree.Workspace,
	savedRefs []string,
) error {
	branch := state.Progress.Started.Branch
	tip, err := p.Repo.ResolveRef(ctx, git.BranchRefPrefix+branch)
	if err != nil || tip == "" {
		return cmp.Or(err, errors.New("the branch "+branch+" no longer exists"))
	}
	revisions := []string{"HEAD", "^" + tip}
	for _, stamp := range state.Progress.Tasks {
		revisions = append(revisions, "^"+cmp.Or(stamp.Commit, tip))
	}
	userCommits, err := p.Repo.Log(ctx, revisions...)
	if err != nil {
		return err
	}
	for _, commit := range userCommits {
		p.Warn("your commit %q is not on %s; `git cherry-pick %s` copies it there", commit.Subject, branch,
			git.AbbreviateHash(commit.ID))
	}
	if len(savedRefs) > 0 {
		if err := workspace.DiscardSavedChanges(ctx, savedRefs[0], tip); err != nil {
			return err
		}
	}
	return worktree.SwitchBranch(ctx, p, state, branch, tip)
}
