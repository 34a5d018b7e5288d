// Package worktree manages a plan's workspaces: a worktree for each role and for integration, or the user's own
// checkout for a solo plan.
package worktree

import (
	"context"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/internal/client"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/store"
)

// Workspace is where one role of a plan works.
type Workspace struct {
	Role    string
	Branch  string
	Repo    *git.Repo
	Root    string // the project's root directory in Repo
	InPlace bool   // it is the user's own checkout
	// Claimed says that the commits on its branch are a worker's, even in the user's own checkout.
	Claimed bool

	project *project.Project
	planID  string
}

func newWorkspace(p *project.Project, plan, role string, repo *git.Repo) *Workspace {
	return &Workspace{
		Role:    role,
		Branch:  store.RoleBranch(p, plan, role),
		Repo:    repo,
		Root:    p.RootInCheckout(repo),
		InPlace: repo == p.Repo,
		Claimed: repo != p.Repo,
		project: p,
		planID:  plan,
	}
}

// NewCheckoutWorkspace returns the user's own checkout as the workspace of plan.
func NewCheckoutWorkspace(p *project.Project, plan string) *Workspace {
	return newWorkspace(p, plan, phases.SoloRole, p.Repo)
}

// NewRoleWorkspace returns the Workspace for worktree.
func NewRoleWorkspace(p *project.Project, worktree project.Worktree) *Workspace {
	return newWorkspace(p, worktree.Plan, worktree.Role, worktree.Repo)
}

// Find returns a role's workspace, or nil if it is not on disk.
func Find(ctx context.Context, p *project.Project, state *store.PlanState, role string) *Workspace {
	if state.Plan().IsSolo() && role != phases.IntegrationRole {
		if branch, _ := p.Repo.CurrentBranch(ctx); branch == store.RoleBranch(p, state.ID, role) {
			return NewCheckoutWorkspace(p, state.ID)
		}
		return nil
	}
	return findWorktree(p, state.ID, role)
}

func findWorktree(p *project.Project, plan, role string) *Workspace {
	for _, worktree := range p.ListWorktrees() {
		if worktree.Plan == plan && worktree.Role == role {
			return NewRoleWorkspace(p, worktree)
		}
	}
	return nil
}

// Ensure returns role's provisioned workspace. As needed, it creates the branch at start and the worktree, and runs
// CONFIG's copy and setup. The caller holds the role's Lock.
func Ensure(ctx context.Context, p *project.Project, state *store.PlanState, role, start string) (*Workspace, error) {
	if state.Plan().IsSolo() && role != phases.IntegrationRole {
		return ensureInPlace(ctx, p, state, start)
	}
	w := Find(ctx, p, state, role)
	if w != nil && w.isProvisioned() {
		return w, nil
	}
	config, err := gate.ApprovedConfig(p, state)
	if err != nil {
		return nil, err
	}
	var workFiles []string
	switch {
	case w == nil:
		w, err = createForRole(ctx, p, state, config, role, start)
	case role != phases.IntegrationRole && !w.wasInterrupted(): // work may have started since it was last provisioned
		workFiles, err = w.ListUncommittedChanges(ctx)
	}
	if err != nil || w.isProvisioned() {
		return w, err
	}
	var hookFiles []string
	if role != phases.IntegrationRole { // no agent runs there
		hookFiles = client.ListHookFiles(p.Root)
	}
	err = w.runAndRecordBaselineExcept(ctx, workFiles, func() error { return w.provision(ctx, config, hookFiles) })
	if err != nil {
		return nil, err
	}
	return w, project.WorktreeMetadata{Root: p.Root, Plan: state.ID, Role: role, Ready: true}.Save(w.Repo)
}

func (w *Workspace) isProvisioned() bool {
	metadata, _ := project.ReadRoleMetadata(w.Repo)
	return metadata.Ready
}

// ensureBranch returns the tip of branch, which it creates at start if it is missing.
func ensureBranch(ctx context.Context, p *project.Project, branch, start string) (string, error) {
	tip, err := p.Repo.ResolveRef(ctx, git.BranchRefPrefix+branch)
	if err != nil || tip != "" {
		return tip, err
	}
	if tip, err = p.Repo.ResolveRevision(ctx, start+"^{commit}"); err != nil {
		return "", err
	}
	return tip, p.Repo.CreateRef(ctx, git.BranchRefPrefix+branch, tip)
}

// RequireBranch refuses a workspace that is not on its branch, or has an unfinished git operation.
func (w *Workspace) RequireBranch(ctx context.Context, location markdown.SourceLocation) error {
	if command := w.Repo.OperationInProgress(); command != "" {
		return w.AttributeRefusal(
			phases.Refuse(location, phases.CodeUnmerged, "a git %s is unfinished in %s", command, w.Root).
				WithNext(phases.ShellAction("git -C %s %s --continue", shell.Quote(w.Root), command)),
		)
	}
	branch, err := w.Repo.CurrentBranch(ctx)
	if err != nil || branch == w.Branch {
		return err
	}
	return w.AttributeRefusal(
		phases.Refuse(location, phases.CodeWrongBranch, "%s is not on its branch %s", w.Root, w.Branch).
			WithNext(phases.ShellAction("git -C %s switch %s", shell.Quote(w.Root), shell.Quote(w.Branch))),
	)
}

// AttributeRefusal marks the refusal in err, if there is one, as caused by the state of the workspace. It returns err.
func (w *Workspace) AttributeRefusal(err error) error {
	if refusal := phases.AsRefusal(err); refusal != nil {
		refusal.Worktree = w.Root
	}
	return err
}

// MergeCommit merges commit into the workspace, keeping its uncommitted changes. If it fails with a *git.ConflictError
// or git.LocalChangesError, the workspace is unchanged.
func (w *Workspace) MergeCommit(ctx context.Context, commit, message string) error {
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	merged, err := w.Repo.Merge(ctx, head, commit, message)
	if err != nil || merged == head {
		return err
	}
	if err := w.removeConflictingByProducts(ctx, merged); err != nil {
		return err
	}
	if err := w.Repo.MoveCheckout(
		ctx,
		git.Move{Branch: w.Branch, From: head, To: merged, ReflogMessage: message},
	); err != nil {
		return err
	}
	return w.Repo.UpdateChangedSubmodules(ctx, head) // otherwise the task would appear to revert them
}
