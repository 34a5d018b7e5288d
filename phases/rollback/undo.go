package rollback

import (
	"context"

	"teddy/phases"
	"teddy/phases/store"
	"teddy/phases/unify"
	"teddy/phases/worktree"
)

// previewUndo fills in r.preview for a return to the commit before the last rollback.
func (r *rollback) previewUndo(ctx context.Context) error {
	entry := r.undoEntry
	unified, err := store.ParseReceipt(r.state.PlanFile, entry.Plans[len(entry.Plans)-1].Receipt)
	if err != nil {
		return err
	}
	if unified.Approved.Digest() != r.state.Approved.Digest() ||
		!unify.HasSameCommits(unified.Progress, r.state.Progress) {
		return phases.Refuse(r.location(), phases.CodePlanChanged, "plan %s has changed since its rollback", r.state.ID).
			WithNext(phases.OpUnify.Action(r.state.ID))
	}
	if err := r.requireCleanCheckout(ctx); err != nil {
		return err
	}
	r.target, r.preview.TargetTag = entry.Move.To, entry.Tag
	r.preview.BackupTag, err = r.project.Repo.FindAvailableTagName(
		ctx,
		store.PreUndoTag+store.SanitizeRefName(r.state.ID),
		r.head,
	)
	if err != nil {
		return err
	}
	return r.previewReset(ctx, entry.Move.From)
}

// newUndoEntry returns the journal entry that makes the plan unified again.
func (r *rollback) newUndoEntry(ctx context.Context) (entry *store.JournalEntry, err error) {
	r.state.State, entry = phases.Unified, r.undoEntry
	entry.Move, err = r.newResetMove(ctx, entry.Move.From)
	return entry, err
}

func (r *rollback) finishUndo(ctx context.Context) error {
	if _, err := worktree.RemovePlanWorktrees(ctx, r.project, r.state.ID, "HEAD"); err != nil {
		return err
	}
	if err := r.project.Repo.DeleteRef(ctx, store.PlanRef(r.project, r.state.ID, store.UndoRef)); err != nil {
		return err
	}
	return store.ClearJournal(r.project)
}
