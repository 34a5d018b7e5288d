package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/jsoncodec"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// JournalEntry is a write-ahead record of a move of the user's branch and the accompanying state change. Every
// part is idempotent, so an interrupted operation completes the entry when it is run again.
type JournalEntry struct {
	Version   int            `json:"Version"`
	Event     phases.Event   `json:"Event"` // Unify, Rollback or Undo
	Tag       string         `json:"Tag"`   // the safety tag, created before the branch moves
	TagTarget string         `json:"Tagged"`
	Move      git.Move       `json:"Move"`
	Plans     []PlanSnapshot `json:"Plans"` // the entry's own plan comes last
	// CommandV1 is what format version 1 has in place of Event.
	CommandV1 string `json:"Command,omitzero"`
}

// PlanSnapshot is the state of a plan after a JournalEntry is applied.
type PlanSnapshot struct {
	Path    string `json:"Path"`
	Receipt []byte `json:"Receipt,omitzero"` // nil makes it a draft
	Summary []byte `json:"Summary,omitzero"` // nil removes it
}

// ReadJournal returns the entry that is in progress or was interrupted, or nil.
func ReadJournal(p *project.Project) (*JournalEntry, error) {
	return DecodeJournalEntry(readRecord(p, journalRecord))
}

// DecodeJournalEntry is the inverse of Encode. It returns nil and err if text is nil or err is not nil.
func DecodeJournalEntry(text []byte, err error) (*JournalEntry, error) {
	if text == nil || err != nil {
		return nil, err
	}
	entry := &JournalEntry{}
	if err := cmp.Or(jsoncodec.Unmarshal(text, entry), requireKnownVersion(entry.Version)); err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	if entry.CommandV1 != "" {
		entry.Event, entry.CommandV1 = migrateJournalEvent(entry.CommandV1), ""
	}
	return entry, nil
}

// Encode returns the entry as JSON.
func (entry *JournalEntry) Encode() []byte {
	entry.Version = formatVersion
	text, _ := jsoncodec.Marshal(entry) // it holds only strings and bytes
	return text
}

// IsFor reports whether the entry, which may be nil, is for event and the plan with the id plan.
func (entry *JournalEntry) IsFor(event phases.Event, plan string) bool {
	return entry != nil && entry.Event == event && mdstate.PlanID(entry.PlanPath()) == plan
}

// ResumeAction returns the action that finishes the entry.
func (entry *JournalEntry) ResumeAction() phases.Action {
	plan := mdstate.PlanID(entry.PlanPath())
	switch entry.Event {
	case phases.Unify:
		return phases.OpUnify.Action(plan)
	case phases.Undo:
		return phases.OpRollback.Action(plan).WithSwitch("undo")
	default:
		return phases.OpRollback.Action(plan)
	}
}

// NewUnfinishedError refuses, at location, any other operation while the entry is pending.
func (entry *JournalEntry) NewUnfinishedError(location markdown.SourceLocation) *phases.Refusal {
	return phases.Refuse(location, phases.CodeInterrupted, "`%s` has not finished", entry.ResumeAction()).
		WithNext(entry.ResumeAction())
}

// PlanPath returns the path of the entry's own plan.
func (entry *JournalEntry) PlanPath() string { return entry.Plans[len(entry.Plans)-1].Path }

// applyJournalEntry records entry and applies it, unless the move would overwrite local files. The caller holds
// the lock.
func applyJournalEntry(ctx context.Context, p *project.Project, entry *JournalEntry) error {
	location := markdown.StartOfFile(entry.PlanPath())
	if command := p.Repo.OperationInProgress(); command != "" {
		return phases.Refuse(location, phases.CodeUnmerged, "a git %s is unfinished in this checkout", command).
			WithNext(phases.ShellAction("git %s --continue", command))
	}
	if dir, err := p.Repo.FindOtherWorktreeOnBranch(ctx, entry.Move.Branch); err != nil {
		return err
	} else if dir != "" {
		return phases.Refuse(location, phases.CodeWrongBranch, "%s is checked out in %s", entry.Move.Branch, dir).
			WithNext(phases.ShellAction("git -C %s switch --detach", shell.Quote(dir)))
	}
	move, err := p.Repo.PrepareMove(ctx, entry.Move)
	if err != nil {
		return WrapLocalChangesError(err, location, "`"+entry.ResumeAction().String()+"`")
	}
	if err := writeRecord(p, journalRecord, entry.Encode()); err != nil {
		return err
	}
	if _, err := p.Repo.CreateUniqueTag(ctx, entry.Tag, entry.TagTarget); err != nil {
		return err
	}
	if err := move.Execute(ctx); err != nil {
		return err
	}
	return writeSnapshots(ctx, p, entry)
}

// ResumeJournal completes the entry of an interrupted command, and reports whether there was one for event and
// plan. If something else moved the branch first, the entry is discarded.
func ResumeJournal(ctx context.Context, p *project.Project, event phases.Event, plan string) (bool, error) {
	unlock, err := p.Lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	entry, err := ReadJournal(p)
	if !entry.IsFor(event, plan) {
		return false, err
	}
	move := entry.Move
	tip, err := p.Repo.ResolveRef(ctx, git.BranchRefPrefix+move.Branch)
	if err != nil {
		return false, err
	}
	if tip == move.From && tip != move.To {
		if branch, err := p.Repo.CurrentBranch(ctx); err != nil {
			return false, err
		} else if branch != move.Branch && branch != RoleBranch(p, mdstate.PlanID(entry.PlanPath()), phases.SoloRole) {
			return false, phases.Refuse(markdown.StartOfFile(entry.PlanPath()), phases.CodeWrongBranch,
				"`%s` was stopped on the branch %s", entry.ResumeAction(), move.Branch).
				WithNext(phases.ShellAction("git switch %s", shell.Quote(move.Branch)))
		}
		entry.Move.IsRetry = true
		return true, applyJournalEntry(ctx, p, entry)
	}
	hasNew, _ := p.Repo.ContainsCommit(ctx, tip, move.To)
	hasOld, _ := p.Repo.ContainsCommit(ctx, tip, move.From)
	if isFastForward, _ := p.Repo.ContainsCommit(ctx, move.To, move.From); !hasNew || hasOld && !isFastForward {
		return false, ClearJournal(p)
	}
	if branch, _ := p.Repo.CurrentBranch(ctx); branch == RoleBranch(p, mdstate.PlanID(entry.PlanPath()), phases.SoloRole) {
		move.From, move.To = tip, tip
		if err := p.Repo.MoveCheckout(ctx, move); err != nil {
			return false, WrapLocalChangesError(err, markdown.StartOfFile(entry.PlanPath()),
				"`"+entry.ResumeAction().String()+"`")
		}
	}
	return true, writeSnapshots(ctx, p, entry)
}

// ClearJournal deletes the journal entry, which marks it as complete.
func ClearJournal(p *project.Project) error { return os.RemoveAll(recordPath(p, journalRecord)) }

func writeSnapshots(ctx context.Context, p *project.Project, entry *JournalEntry) error {
	if err := writeRecord(p, latestRecord, []byte(entry.PlanPath())); err != nil {
		return err
	}
	for _, snapshot := range entry.Plans {
		if err := writeSnapshot(ctx, p, snapshot); err != nil {
			return err
		}
	}
	for _, snapshot := range entry.Plans {
		plan, err := LoadPlan(ctx, p, p.PlanFileAt(snapshot.Path))
		if err != nil {
			return err
		}
		if err := errors.Join(writeStamps(p, plan, plan.Written.Progress), RefreshViews(ctx, p, plan)); err != nil {
			return err
		}
	}
	return p.Repo.RefreshIndex(ctx)
}

func writeSnapshot(ctx context.Context, p *project.Project, snapshot PlanSnapshot) (err error) {
	file := p.PlanFileAt(snapshot.Path)
	if snapshot.Summary == nil {
		err = p.Remove(file.SummaryPath())
	} else {
		err = p.Write(file.SummaryPath(), snapshot.Summary)
	}
	switch {
	case err != nil:
		return err
	case snapshot.Receipt == nil:
		return p.Repo.DeleteRef(ctx, ReceiptRef(p, file.ID))
	}
	return p.Repo.WriteBlobRef(ctx, ReceiptRef(p, file.ID), snapshot.Receipt)
}

// WrapLocalChangesError converts git.LocalChangesError to a refusal at location whose message starts with operation. It
// returns any other err unchanged.
func WrapLocalChangesError(err error, location markdown.SourceLocation, operation string) error {
	if obstacles, ok := errors.AsType[git.LocalChangesError](err); ok {
		return phases.Refuse(location, phases.CodeInTheWay,
			"%s would overwrite your local %s; commit or move what you want to keep, then try again", operation,
			phases.JoinTruncated(obstacles)).
			WithNext(phases.ShellAction("git status --ignored -- %s", shell.Quote(":/"+obstacles[0])))
	}
	return err
}
