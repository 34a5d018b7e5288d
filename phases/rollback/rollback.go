// Package rollback removes a unified plan's work from the user's branch, and undoes such a rollback.
package rollback

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// Request resets the branch to a plan's safety tag, or reverts the plan on it, and returns the plan to the applied
// state. With Undo it restores the branch to its commit before the rollback.
type Request struct {
	Plan   *store.PlanState
	Undo   bool
	Force  bool // reset even if that drops pushed commits, or commits that are not the plan's
	Revert bool // add a revert commit instead of resetting

	previewed *rollback // set by Preview, so that Execute need not read the history again
}

// Mode is the kind of operation that moves the branch.
type Mode string

// The modes.
const (
	ModeReset  Mode = "reset"
	ModeRevert Mode = "revert"
	ModeUndo   Mode = "undo"
)

// Preview lists what a rollback, or its undo, removes from the branch.
type Preview struct {
	Plan             string         `json:"plan"`
	Mode             Mode           `json:"mode"`
	Branch           string         `json:"branch"`
	TargetTag        string         `json:"target"` // the tag that the branch is reset to
	BackupTag        string         `json:"backup"` // the tag that preserves the branch's current tip
	Commits          []git.Commit   `json:"commits"`
	UnrelatedCommits []git.Commit   `json:"foreign"` // those that are not the plan's
	PushedCount      int            `json:"pushed"`
	Files            []git.Change   `json:"files"`
	ReopenedPlans    []string       `json:"reopened,omitempty"` // later plans that are also removed; they become drafts
	Proposal         *plan.Proposal `json:"approves,omitempty"` // for a plan that was never approved in this clone
	AlreadyDone      bool           `json:"already,omitzero"`
}

// IsUnrelated reports whether commit was not created by the plan.
func (p *Preview) IsUnrelated(commit git.Commit) bool {
	return slices.ContainsFunc(p.UnrelatedCommits, func(c git.Commit) bool { return c.ID == commit.ID })
}

type rollback struct {
	project *project.Project
	state   *store.PlanState
	request *Request
	preview *Preview

	undoEntry     *store.JournalEntry // the entry that undoes the last rollback, or nil
	head, target  string
	landedCommit  string // the commit that UNIFY made; "" if it cannot be found
	reopenedPlans []*store.PlanState
}

func rollbackAction(state *store.PlanState) phases.Action { return phases.OpRollback.Action(state.ID) }

// Describe implements service.Request.
func (request *Request) Describe() (phases.Action, markdown.SourceLocation) {
	return request.action(), request.Plan.LocateEntry(planfile.UnifiedKey)
}

func (request *Request) action() phases.Action {
	if request.Undo {
		return rollbackAction(request.Plan).WithSwitch("undo")
	}
	return rollbackAction(request.Plan)
}

func (request *Request) event() phases.Event {
	if request.Undo {
		return phases.Undo
	}
	return phases.Rollback
}

// loadRollback reloads the plan and reads the current state of the branch.
func (request *Request) loadRollback(ctx context.Context, p *project.Project) (r *rollback, err error) {
	r = &rollback{project: p, request: request, preview: &Preview{Plan: request.Plan.ID, Mode: ModeReset}}
	if r.state, err = store.ReloadPlan(ctx, p, request.Plan); err != nil {
		return nil, err
	}
	if r.head, err = p.Repo.Head(ctx); err != nil {
		return nil, err
	}
	if started := r.state.Progress.Started; started != nil {
		r.preview.Branch = started.Branch
	}
	r.undoEntry, err = store.DecodeJournalEntry(p.Repo.ReadBlobRef(ctx, store.PlanRef(p, r.state.ID, store.UndoRef)))
	if r.preview.AlreadyDone = r.state.State == phases.Applied && r.undoEntry != nil; request.Undo {
		r.preview.Mode, r.preview.AlreadyDone = ModeUndo, r.state.State == phases.Unified
	}
	return r, err
}

// prepare checks the gates, and fills in r.preview.
func (r *rollback) prepare(ctx context.Context) error {
	switch undo := r.request.Undo; {
	case undo && r.undoEntry == nil:
		return phases.Refuse(r.location(), phases.CodeNothingToUndo, "plan %s has no rollback to undo", r.state.ID).
			WithNext(status.NextAction(ctx, r.project, r.state))
	case !undo && r.state.State == phases.Unified && r.state.Progress.Unified == nil:
		return phases.Refuse(r.location(), phases.CodeNoSafetyTag,
			"plan %s was not unified by teddy, so it has no safety tag", r.state.ID).
			WithNext(phases.ShellAction("git log"))
	}
	if err := gate.Precheck(ctx, r.project, r.state, r.request.event(), nil); err != nil {
		return err
	} else if r.request.Undo {
		return r.previewUndo(ctx)
	}
	return r.previewRollback(ctx)
}

// computePreviewDigest returns a digest of the plan and of the commits that the branch moves between.
func (r *rollback) computePreviewDigest(state *store.PlanState) string {
	return service.Digest(state.ID, string(r.preview.Mode), r.head, r.target,
		cmp.Or(state.Approved, state.Written).Digest())
}

// Preview implements service.Request. It needs no confirmation if the move was made, or was interrupted.
func (request *Request) Preview(ctx context.Context, call service.Call) (preview service.Preview[*Preview], err error) {
	p := call.Project()
	entry, err := store.ReadJournal(p)
	if err = cmp.Or(p.RequireRepo(), err); err != nil || entry.IsFor(request.event(), request.Plan.ID) {
		return preview, err
	}
	r, err := request.loadRollback(ctx, p)
	if err != nil || r.preview.AlreadyDone {
		return preview, err
	}
	if err := r.prepare(ctx); err != nil {
		return preview, err
	}
	request.previewed = r
	return service.Preview[*Preview]{Details: r.preview, Digest: r.computePreviewDigest(r.state)}, nil
}

// Execute implements service.Request.
func (request *Request) Execute(ctx context.Context, call service.Call) (*Preview, error) {
	p := call.Project()
	if err := p.RequireRepo(); err != nil {
		return nil, err
	}
	unlock, err := worktree.Lock(ctx, p, request.Plan.ID, phases.IntegrationRole) // UNIFY takes it too
	if err != nil {
		return nil, err
	}
	defer unlock()
	resumed, err := store.ResumeJournal(ctx, p, request.event(), request.Plan.ID)
	if err != nil {
		return nil, err
	}
	r, err := request.loadRollback(ctx, p)
	switch {
	case err != nil:
	case resumed:
		r.preview.AlreadyDone = false
	case r.preview.AlreadyDone && request.Undo:
		return r.preview, nil
	case r.preview.AlreadyDone:
	case request.previewed != nil && call.Confirms(request.previewed.computePreviewDigest(request.previewed.state)):
		r, request.previewed.project = request.previewed, p
		err = r.moveBranch(ctx, call)
	default:
		if err = r.prepare(ctx); err == nil {
			err = r.moveBranch(ctx, call)
		}
	}
	if err != nil {
		return nil, err
	} else if request.Undo {
		return r.preview, r.finishUndo(ctx)
	}
	return r.preview, r.restoreBranches(ctx)
}

// moveBranch evaluates the gates under the lock, and moves the branch.
func (r *rollback) moveBranch(ctx context.Context, call service.Call) error {
	movedErr := phases.Refuse(r.location(), phases.CodeBranchMoved,
		"%s or plan %s changed after the preview", r.preview.Branch, r.state.ID).
		WithNext(r.request.action())
	transaction, results, err := gate.Begin(ctx, r.project, r.state, r.request.event(), gate.Checks{
		phases.GateReversible: func(*store.PlanState) error { // prepare has checked it for r.head
			if head, err := r.project.Repo.Head(ctx); err != nil || head == r.head {
				return err
			}
			return movedErr
		},
		phases.GateConfirmed: func(state *store.PlanState) error {
			return call.RequireConfirmation(r.computePreviewDigest(state), movedErr)
		},
	})
	if err != nil {
		return err
	}
	defer transaction.Close()
	r.state = transaction.Plan
	newEntry := r.newRollbackEntry
	if r.request.Undo {
		newEntry = r.newUndoEntry
	}
	entry, err := newEntry(ctx)
	if err != nil {
		return err
	}
	entry.Tag, entry.TagTarget = r.preview.BackupTag, r.head
	return transaction.CommitMove(ctx, results, entry)
}

func (r *rollback) location() markdown.SourceLocation {
	return r.state.LocateEntry(planfile.UnifiedKey)
}

// newRollbackEntry returns the journal entry that makes the plan applied, and stores its inverse under the undo ref.
func (r *rollback) newRollbackEntry(ctx context.Context) (entry *store.JournalEntry, err error) {
	p, state := r.project, r.state
	entry, undo := &store.JournalEntry{}, &store.JournalEntry{Tag: r.preview.BackupTag, Move: git.Move{To: r.head}}
	for _, affected := range append(r.reopenedPlans, state) {
		snapshot := store.PlanSnapshot{Path: affected.Path}
		entry.Plans = append(entry.Plans, snapshot)
		if snapshot.Summary, err = p.Read(affected.SummaryPath()); err != nil {
			return nil, err
		}
		if snapshot.Receipt, err = store.EncodeReceipt(ctx, p, affected); err != nil {
			return nil, err
		}
		if err := r.backUpSummary(ctx, affected, snapshot.Summary); err != nil {
			return nil, err
		}
		undo.Plans = append(undo.Plans, snapshot)
	}
	state.State, state.Progress.Unified = phases.Applied, nil
	if entry.Plans[len(entry.Plans)-1].Receipt, err = store.EncodeReceipt(ctx, p, state); err != nil {
		return nil, err
	}
	if r.request.Revert {
		entry.Move, err = r.newRevertMove(ctx)
	} else {
		entry.Move, err = r.newResetMove(ctx, r.landedCommit)
	}
	if err != nil {
		return nil, err
	}
	undo.Move.From = entry.Move.To
	return entry, p.Repo.WriteBlobRef(ctx, store.PlanRef(p, state.ID, store.UndoRef), undo.Encode())
}

// backUpSummary stores a SUMMARY that is about to be removed under a ref, unless the backup tag has identical content.
func (r *rollback) backUpSummary(ctx context.Context, state *store.PlanState, summary []byte) error {
	if committed, err := r.project.Repo.ReadFile(ctx, r.head, r.project.RepoPath(state.SummaryPath())); err != nil ||
		bytes.Equal(committed, summary) {
		return err
	}
	sum := sha256.Sum256(summary)
	ref := store.PlanRef(r.project, state.ID, fmt.Sprintf("summaries/%x", sum[:6]))
	r.project.Warn("%s has uncommitted content; `git show %s` prints its backup", state.SummaryPath(), ref)
	return r.project.Repo.WriteBlobRef(ctx, ref, summary)
}

// restoreBranches recreates each role's branch, and clears the journal.
func (r *rollback) restoreBranches(ctx context.Context) error {
	plan := r.state.Plan()
	for _, role := range phases.ListRoles(plan) {
		branch := git.BranchRefPrefix + store.RoleBranch(r.project, r.state.ID, role)
		if tip, err := r.project.Repo.ResolveRef(ctx, branch); err != nil {
			return err
		} else if tip != "" {
			continue
		}
		commits := []string{r.state.Progress.Started.Base}
		if tip, _ := r.project.Repo.ResolveRef(
			ctx,
			store.PlanRef(r.project, r.state.ID, worktree.TipRefName(role)),
		); tip != "" {
			commits = append(commits, tip)
		}
		for _, task := range plan.Tasks {
			if stamp := r.state.Progress.Task(
				task.ID,
			); stamp != nil && stamp.Commit != "" &&
				phases.TaskRole(plan, task) == role {
				commits = append(commits, stamp.Commit)
			}
		}
		tips, err := r.project.Repo.FilterIndependentCommits(ctx, commits)
		if err == nil {
			err = r.project.Repo.CreateRef(ctx, branch, tips[len(tips)-1])
		}
		if err != nil {
			return err
		}
	}
	if entry, err := store.ReadJournal(r.project); !entry.IsFor(phases.Rollback, r.state.ID) {
		return err
	}
	return store.ClearJournal(r.project)
}
