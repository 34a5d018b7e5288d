package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
)

// LoadPlan reads a plan and its receipt. For an open plan the receipt overrides the stamps in the file.
func LoadPlan(ctx context.Context, p *project.Project, file mdstate.PlanFile) (*PlanState, error) {
	return loadPlan(ctx, p, file, nil)
}

// receiptIndex maps the ref of every receipt to its blob hash. If it is nil, each ref is read individually.
type receiptIndex map[string]string

// indexReceipts returns nil if planCount is at most 64. Above that, listing all refs at once is faster.
func indexReceipts(ctx context.Context, p *project.Project, planCount int) (receiptIndex, error) {
	if p.Repo == nil || planCount <= 64 {
		return nil, nil
	}
	return p.Repo.ListRefs(ctx, ProjectRef(p, "receipts"))
}

// read returns nil if the plan has no receipt.
func (index receiptIndex) read(ctx context.Context, p *project.Project, plan string) ([]byte, error) {
	switch {
	case p.Repo == nil:
		return nil, nil
	case index == nil:
		return p.Repo.ReadBlobRef(ctx, ReceiptRef(p, plan))
	}
	return p.Repo.ReadBlob(ctx, index[ReceiptRef(p, plan)])
}

func loadPlan(
	ctx context.Context,
	p *project.Project,
	file mdstate.PlanFile,
	receipts receiptIndex,
) (*PlanState, error) {
	for backoff := time.Millisecond; ; backoff *= 2 {
		src, err := p.Read(file.Path)
		if err != nil {
			return nil, err
		}
		state, err := loadPlanText(ctx, p, file, src, receipts)
		if err != nil || !state.Edited || backoff > time.Second || !isBeingWritten(p, file.Path, src) {
			return state, err
		}
		time.Sleep(backoff)
	}
}

// isBeingWritten reports whether src was read while an editor was writing file. A partial read would be
// mistaken for an edit.
func isBeingWritten(p *project.Project, file string, src []byte) bool {
	if mdstate.IsOpenForWriting(p.Abs(file)) {
		return true
	}
	current, err := p.Read(file)
	return err == nil && !bytes.Equal(current, src)
}

// LoadPlanText is LoadPlan with src as the file's content, such as an editor's unsaved buffer.
func LoadPlanText(ctx context.Context, p *project.Project, file mdstate.PlanFile, src []byte) (*PlanState, error) {
	return loadPlanText(ctx, p, file, src, nil)
}

func loadPlanText(
	ctx context.Context,
	p *project.Project,
	file mdstate.PlanFile,
	src []byte,
	receipts receiptIndex,
) (*PlanState, error) {
	receipt, err := receipts.read(ctx, p, file.ID)
	if err != nil {
		return nil, err
	}
	return newPlanState(ctx, p, file, src, receipt)
}

// newPlanState derives a plan's state from its text and its receipt. Either may be nil.
func newPlanState(
	ctx context.Context,
	p *project.Project,
	file mdstate.PlanFile,
	src, receipt []byte,
) (state *PlanState, err error) {
	if state = (&PlanState{PlanFile: file}); receipt != nil {
		if state, err = ParseReceipt(file, receipt); err != nil {
			return nil, fmt.Errorf("read the receipt of plan %s: %w", file.ID, err)
		}
	}
	state.Written, state.Missing = state.Approved, src == nil
	if state.Approved == nil || !state.Missing && !bytes.Equal(src, state.Approved.Src) {
		state.Written = planfile.Parse(file.Path, src)
	}
	if state.Approved != nil {
		state.updateEdited()
		if err := loadStateFromReceipt(ctx, p, state); err != nil {
			return nil, err
		}
	}
	if state.Approved == nil {
		state.loadStateFromFile()
	}
	if state.State.IsActive() { // a receipt of version 1 has abbreviated hashes
		err = p.Repo.ExpandHashes(ctx, state.Progress.CommitHashes()...)
	}
	return state, err
}

// updateEdited sets Edited. It skips the digests if Written is Approved, as it is when the file equals the
// receipt's text.
func (state *PlanState) updateEdited() {
	state.Edited = state.Approved != nil && state.Written != state.Approved &&
		state.Written.Digest() != state.Approved.Digest()
}

// loadStateFromFile derives the state of a plan that has no receipt. Only the stamps of a closed plan are
// trusted.
func (state *PlanState) loadStateFromFile() {
	switch state.Progress = state.Written.Progress; {
	case state.HasSummary && (state.Progress.Unified != nil || !state.Written.Checklist.Found):
		state.State = phases.Unified
	case state.Progress.Cancelled != nil:
		state.State = phases.Cancelled
	default:
		state.resetToDraft()
		return
	}
	if !state.hasValidStamps() {
		cancelled := state.Progress.Cancelled
		state.Written.AssignTaskIDs(nil, nil)
		state.Progress = state.Written.InitialProgress()
		state.Progress.Cancelled = cancelled
	}
}

// hasValidStamps reports whether the untrusted stamps in state.Progress are complete, and safe to pass to git.
func (state *PlanState) hasValidStamps() bool {
	stamps := state.Progress
	var commits []string
	for _, hash := range stamps.CommitHashes() {
		commits = append(commits, *hash)
	}
	if started := stamps.Started; started != nil {
		if started.Base == "" || strings.HasPrefix(started.Branch, "-") {
			return false
		}
	}
	if unified := stamps.Unified; unified != nil {
		if unified.Commit == "" || stamps.Started == nil || stamps.Approved == nil ||
			!strings.HasPrefix(unified.Tag, PreUnifyTag) {
			return false
		}
	}
	return strings.Trim(strings.Join(commits, ""), "0123456789abcdef") == "" &&
		!slices.ContainsFunc(state.Written.Tasks, func(task planfile.Task) bool { return stamps.Task(task.ID) == nil })
}

func (state *PlanState) resetToDraft() {
	if state.Written.Progress.Started != nil { // the task ids came from untrusted stamps
		state.Written.AssignTaskIDs(nil, nil)
	}
	state.State, state.Progress = phases.Draft, state.Written.InitialProgress()
}

// loadStateFromReceipt sets the state from the receipt, or discards a receipt that does not apply to this file.
func loadStateFromReceipt(ctx context.Context, p *project.Project, state *PlanState) error {
	if state.Progress.Unified != nil && state.HasSummary && state.Written == state.Approved {
		state.State = phases.Unified
		return nil
	}
	onBranch, err := IsOnPlanBranch(ctx, p, state)
	if err != nil {
		return err
	}
	receiptApplies := true
	switch stamps := &state.Progress; {
	case stamps.Unified != nil && !state.HasSummary:
		landed, _ := p.Repo.ContainsCommit(ctx, "HEAD", stamps.Unified.Commit)
		if !landed && onBranch && !state.Edited && !state.Missing {
			stamps.Unified = nil // the branch was reset manually
		} else {
			receiptApplies = landed && !state.Edited
		}
	case stamps.Cancelled != nil:
		receiptApplies = !state.Edited || state.Written.Progress.Approved != nil // otherwise a new plan reuses the id
	case stamps.Started == nil && state.HasSummary && state.Written.Progress.Unified != nil:
		committed, _ := p.Repo.ResolveRevision(ctx, "HEAD:"+p.RepoPath(state.SummaryPath()))
		receiptApplies = committed == "" // otherwise the plan approved here was run in another clone
	}
	if !receiptApplies {
		state.dropReceipt()
		return nil
	}
	// Another branch may hold an older text, which is not an amendment.
	if state.State = phases.DeriveState(state.Progress, state.Edited && onBranch); state.State == phases.Draft {
		state.resetToDraft()
	} else if state.Progress.Started != nil && state.Written != state.Approved {
		state.Written.AssignTaskIDs(state.Progress.Tasks, state.Approved.Tasks)
	}
	return nil
}

// IsOnPlanBranch reports whether the plan has not started, or its base branch or solo branch is checked out.
func IsOnPlanBranch(ctx context.Context, p *project.Project, state *PlanState) (bool, error) {
	if state.Progress.Started == nil {
		return true, nil
	}
	branch, err := p.Repo.CurrentBranch(ctx)
	return branch == state.Progress.Started.Branch ||
		state.Plan().IsSolo() && branch == RoleBranch(p, state.ID, phases.SoloRole), err
}

// ReloadPlan reads a plan again.
func ReloadPlan(ctx context.Context, p *project.Project, state *PlanState) (*PlanState, error) {
	return LoadPlan(ctx, p, p.PlanFileAt(state.Path))
}
