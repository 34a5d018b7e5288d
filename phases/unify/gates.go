package unify

import (
	"context"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/phases"
	"teddy/phases/store"
)

// requireConfirmed implements the gate Confirmed: the plan and its tasks' commits are unchanged since the review.
func (u *unifier) requireConfirmed(state *store.PlanState) error {
	stale := phases.Refuse(u.location(), phases.CodePlanChanged, "plan %s changed after you reviewed it", state.ID)
	return u.call.RequireConfirmation(computePreviewDigest(state), stale.WithNext(unifyAction(state)))
}

// requireSameSources implements the gate GateBaseInBranch: the branch tip and the commits to merge are those that the
// candidate was built from. readSources has checked that this tip contains the plan's base.
func (u *unifier) requireSameSources(ctx context.Context, state *store.PlanState) error {
	tip, err := u.project.Repo.ResolveRef(ctx, git.BranchRefPrefix+state.Progress.Started.Branch)
	if err != nil {
		return err
	}
	sources, err := listSources(ctx, u.project, state)
	if err == nil && (tip != u.branchTip || !slices.Equal(sources, u.sources)) {
		return errBranchMoved
	}
	return err
}

// requireVerified implements the gate Verified: the checks ran on exactly the candidate that lands.
func (u *unifier) requireVerified(state *store.PlanState) error {
	if u.verifiedCommit == "" || u.verifiedCommit != u.candidate {
		return phases.Refuse(u.location(), phases.CodeCheckFailed, "the checks have not passed on the merged result").
			WithNext(unifyAction(state))
	}
	return nil
}
