package unify

import (
	"context"
	"errors"
	"maps"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/store"
)

// land advances the user's branch by two commits in one ref update. The first records teddy's own files and gets the
// safety tag. The second merges the verified result, and also contains the SUMMARY and the views.
func (u *unifier) land(ctx context.Context) error {
	p := u.project
	teddyFiles, err := u.listTeddyFilesToCommit(ctx)
	if err != nil {
		return err
	}
	if failure, ok := errors.AsType[*git.Error](p.Repo.RunPreCommitHook(ctx, teddyFiles)); ok {
		return phases.Refuse(u.location(), phases.CodeCommitRejected,
			"your pre-commit hook rejects teddy's own files; nothing has landed").
			WithOutput(failure.Output).
			WithNext(unifyAction(u.state))
	}
	signature, err := p.Signature(ctx)
	if err != nil {
		return err
	}
	transaction, results, err := gate.Begin(ctx, p, u.state, phases.Unify, gate.Checks{
		phases.GateConfirmed:    u.requireConfirmed,
		phases.GateBaseInBranch: func(state *store.PlanState) error { return u.requireSameSources(ctx, state) },
		phases.GateVerified:     u.requireVerified,
	})
	if err != nil {
		return err
	}
	defer transaction.Close()
	entry, err := u.createLandingCommits(ctx, transaction.Plan, signature)
	if err != nil {
		return err
	}
	return transaction.CommitMove(ctx, results, entry)
}

// createLandingCommits creates the two commits of land, and returns the journal entry that moves the branch to them.
func (u *unifier) createLandingCommits(
	ctx context.Context,
	state *store.PlanState,
	signature string,
) (*store.JournalEntry, error) {
	p := u.project
	teddyFiles, err := u.listTeddyFilesToCommit(ctx)
	if err != nil {
		return nil, err
	}
	preUnifyCommit, err := u.commitTeddyFiles(ctx, state, teddyFiles)
	if err != nil {
		return nil, err
	}
	tag, err := p.Repo.FindAvailableTagName(ctx, store.PreUnifyTag+store.SanitizeRefName(state.ID), preUnifyCommit)
	if err != nil {
		return nil, err
	}
	state.State, state.Progress.Unified = phases.Unified, &planfile.Unification{
		By:     signature,
		At:     p.Now(),
		Commit: u.candidate,
		Tag:    tag,
	}
	summary, err := u.renderSummary(ctx, state)
	if err != nil {
		return nil, err
	}
	stateFiles, err := store.RenderStateFiles(ctx, p, state, summary)
	if err != nil {
		return nil, err
	}
	tree, err := p.Repo.WriteTree(ctx, git.TreeSpec{Base: u.candidate, FromDisk: teddyFiles, Content: stateFiles})
	if err != nil {
		return nil, err
	}
	parents := []string{preUnifyCommit, u.candidate}
	if u.candidate == u.branchTip {
		parents = parents[:1]
	}
	landed, err := p.Repo.CommitTree(ctx, tree, formatUnifyPrefix(state.ID)+state.Plan().Title, parents...)
	if err != nil {
		return nil, err
	}
	if _, err := store.CreateBackupRef(ctx, p, state.ID, store.LandedRef, landed); err != nil {
		return nil, err
	}
	receipt, err := store.EncodeReceipt(ctx, p, state)
	return &store.JournalEntry{
		Tag:       tag,
		TagTarget: preUnifyCommit,
		Move: git.Move{
			Branch:         state.Progress.Started.Branch,
			From:           u.branchTip,
			To:             landed,
			PreservedPaths: slices.AppendSeq(teddyFiles, maps.Keys(stateFiles)),
			ReflogMessage:  "teddy: unify " + state.ID,
		},
		Plans: []store.PlanSnapshot{{Path: state.Path, Receipt: receipt, Summary: summary}},
	}, err
}

// listTeddyFilesToCommit returns the files that land with their content in the user's checkout: teddy's own dirty
// files, and teddy's own files that differ in the merged result.
func (u *unifier) listTeddyFilesToCommit(ctx context.Context) ([]string, error) {
	teddyFiles, err := store.ListDirtyTeddyFiles(ctx, u.project)
	if err != nil {
		return nil, err
	}
	changes, err := u.project.Repo.ListChanges(ctx, u.branchTip, u.candidate)
	changed := git.ChangedPaths(changes)
	teddyFiles = slices.DeleteFunc(teddyFiles, func(file string) bool {
		return slices.Contains(changed, file) || phases.IsSecretPath(u.config, u.project.ProjectPath(file))
	})
	return append(teddyFiles, slices.DeleteFunc(changed, u.isPlanWork)...), err
}

// commitTeddyFiles commits teddyFiles on top of the branch tip. It omits the tick that requested UNIFY, because a
// rollback would restore that tick.
func (u *unifier) commitTeddyFiles(ctx context.Context, state *store.PlanState, teddyFiles []string) (string, error) {
	overlay := git.TreeSpec{Base: u.branchTip, FromDisk: teddyFiles}
	if entry, _ := state.Written.Checklist.Entry(planfile.UnifiedKey); entry.Checked &&
		slices.Contains(teddyFiles, u.project.RepoPath(state.Path)) {
		overlay.Content = map[string][]byte{
			u.project.RepoPath(state.Path): state.Written.WithEntries(state.Progress.Entries()),
		}
	}
	tree, err := u.project.Repo.WriteTree(ctx, overlay)
	if err != nil {
		return "", err
	}
	if changes, err := u.project.Repo.ListChanges(ctx, u.branchTip, tree); err != nil || len(changes) == 0 {
		return u.branchTip, err
	}
	return u.project.Repo.CommitTree(ctx, tree, "Record plan "+u.state.ID+" before UNIFY", u.branchTip)
}
