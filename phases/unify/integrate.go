package unify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// candidateRef holds the last merged result that teddy built automatically. While the integration branch points to that
// commit, it has no manual commits and can be rebuilt from scratch.
const candidateRef = "candidate"

// mergeStep is one merge or cherry-pick in building the merged result.
type mergeStep struct {
	commit, message string
	cherryPick      bool // apply only the commit's own change
}

// integrate merges the user's branch and the plan's work into u.candidate, without modifying the user's checkout. It
// keeps manual commits in the integration worktree, and leaves a conflict there for the user to resolve.
func (u *unifier) integrate(ctx context.Context) error {
	repo, branch := u.project.Repo, store.RoleBranch(u.project, u.state.ID, phases.IntegrationRole)
	if workspace := worktree.Find(ctx, u.project, u.state, phases.IntegrationRole); workspace != nil {
		if err := u.requireCommitted(ctx, workspace); err != nil {
			return err
		}
	}
	head, err := repo.ResolveRef(ctx, git.BranchRefPrefix+branch)
	if err != nil {
		return err
	}
	automaticMerge, err := repo.ResolveRef(ctx, store.PlanRef(u.project, u.state.ID, candidateRef))
	if err != nil {
		return err
	}
	rebuild := head == "" || head == automaticMerge
	if rebuild {
		head = u.branchTip
	}
	steps, err := u.listMergeSteps(ctx, head)
	if err != nil {
		return err
	}
	for _, step := range steps {
		next, err := u.mergeWithoutWorktree(ctx, head, step)
		if _, isConflict := errors.AsType[*git.ConflictError](err); isConflict {
			if rebuild { // every later commit on the integration branch is manual
				if err := u.recordAutomaticMerge(ctx, head); err != nil {
					return err
				}
			}
			next, err = u.mergeInWorktree(ctx, head, step)
		}
		if head = next; err != nil {
			return err
		}
	}
	if u.candidate = head; rebuild {
		return u.recordAutomaticMerge(ctx, head)
	}
	return u.requireNoConflictMarkers(ctx)
}

func (u *unifier) recordAutomaticMerge(ctx context.Context, commit string) error {
	return u.project.Repo.SetRef(ctx, store.PlanRef(u.project, u.state.ID, candidateRef), commit)
}

func (u *unifier) listMergeSteps(ctx context.Context, onto string) ([]mergeStep, error) {
	formatMessage := func(name string) string { return fmt.Sprintf("Merge %s into plan %s", name, u.state.ID) }
	steps := []mergeStep{{commit: u.branchTip, message: formatMessage(u.state.Progress.Started.Branch)}}
	revert, err := u.findActiveRevert(ctx, onto)
	if err != nil {
		return nil, err
	}
	if revert != nil { // git considers reverted commits merged, so the revert is undone first
		step, err := u.newReapplyStep(ctx, *revert)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	for _, source := range u.sources {
		steps = append(steps, mergeStep{commit: source.commit, message: formatMessage(source.role)})
	}
	return steps, nil
}

// findActiveRevert returns the commit that reverted the plan, or nil if there is none or the plan was unified or
// reapplied after it.
func (u *unifier) findActiveRevert(ctx context.Context, onto string) (*git.Commit, error) {
	history, err := u.project.Repo.Log(ctx, onto, u.branchTip, "^"+u.state.Progress.Started.Base)
	for _, commit := range history {
		switch {
		case strings.HasPrefix(commit.Subject, formatUnifyPrefix(u.state.ID)),
			strings.HasPrefix(commit.Subject, formatReapplyPrefix(u.state.ID)):
			return nil, err
		case strings.HasPrefix(commit.Subject, FormatRevertPrefix(u.state.ID)):
			return &commit, err
		}
	}
	return nil, err
}

func (u *unifier) newReapplyStep(ctx context.Context, revert git.Commit) (mergeStep, error) {
	restoredTree, err := store.TreeWithManagedFilesFrom(ctx, u.project, revert.Parents[0], revert.ID)
	if err != nil {
		return mergeStep{}, err
	}
	message := formatReapplyPrefix(u.state.ID) + u.state.Plan().Title
	commit, err := u.project.Repo.CommitTreeUnsigned(ctx, restoredTree, message, revert.ID)
	return mergeStep{commit: commit, message: message, cherryPick: true}, err
}

func (u *unifier) mergeWithoutWorktree(ctx context.Context, onto string, step mergeStep) (string, error) {
	if !step.cherryPick {
		merged, err := u.project.Repo.Merge(ctx, onto, step.commit, step.message)
		if conflict, ok := errors.AsType[*git.ConflictError](err); ok && !slices.ContainsFunc(conflict.Paths, u.isPlanWork) {
			tree, err := u.project.Repo.WriteTree(ctx, git.TreeSpec{Base: conflict.Tree, From: onto, FromTree: conflict.Paths})
			if err != nil {
				return "", err
			}
			return u.project.Repo.CommitTree(ctx, tree, step.message, onto, step.commit)
		}
		return merged, err
	}
	tree, err := u.project.Repo.CherryPickTree(ctx, onto, step.commit+"^", step.commit)
	if err != nil {
		return "", err
	}
	return u.project.Repo.CommitTree(ctx, tree, step.message, onto)
}

// isPlanWork reports whether repoPath is part of the plan's work and not one of teddy's own files. Those land with
// their content in the user's checkout, so conflicts in them are ignored.
func (u *unifier) isPlanWork(repoPath string) bool {
	file, plan := u.project.ProjectPath(repoPath), u.state.Plan()
	if !plan.IsSolo() || phases.IsManagedPath(file) {
		return !phases.IsManagedPath(file)
	}
	return !phases.IsTeddyPath(file) ||
		slices.ContainsFunc(plan.Tasks, func(t planfile.Task) bool {
			return phases.CheckAccess(plan, t, file).Access == phases.Declared
		})
}
