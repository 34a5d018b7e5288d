package planfile

import (
	"slices"
	"strconv"
	"time"

	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
)

// The keys of the entries that every Progress list has; a task's key is its id.
const (
	ApprovedKey = "approved"
	AppliedKey  = "applied"
	UnifiedKey  = "unified"
)

// Progress is the structured form of a plan's stamps.
type Progress struct {
	Approved  *Approval            `json:"approved,omitzero"`
	Started   *Start               `json:"started,omitzero"`
	Settled   bool                 `json:"settled,omitzero"` // no task is running and none is ready
	Overrides []string             `json:"overrides,omitzero"`
	Tasks     []TaskStamp          `json:"tasks,omitzero"`
	Unified   *Unification         `json:"unified,omitzero"`
	Cancelled *stamps.Cancellation `json:"cancelled,omitzero"`
}

// Approval records who approved a plan, with the digests of its content and of CONFIG's commands.
type Approval struct {
	By     string    `json:"by,omitzero"`
	At     time.Time `json:"at,omitzero"`
	Digest string    `json:"digest,omitzero"`
	Config string    `json:"config,omitzero"`
}

// Start records the time, branch and base commit at which APPLY started.
type Start struct {
	At     time.Time `json:"at,omitzero"`
	Branch string    `json:"branch,omitzero"`
	Base   string    `json:"base,omitzero"`
}

// Unification records the merged commit that passed, and the safety tag.
type Unification struct {
	By     string    `json:"by,omitzero"`
	At     time.Time `json:"at,omitzero"`
	Commit string    `json:"commit,omitzero"`
	Tag    string    `json:"tag,omitzero"`
}

// TaskStatus is the execution status of a task.
type TaskStatus string

// The statuses of a task.
const (
	Pending   TaskStatus = "pending"
	Running   TaskStatus = "running"
	Done      TaskStatus = "done"
	Blocked   TaskStatus = "blocked"
	Cancelled TaskStatus = "cancelled"
)

// TaskStamp is the record of one task.
type TaskStamp struct {
	ID              int        `json:"id,omitzero"`
	Label           string     `json:"label,omitzero"`
	Status          TaskStatus `json:"status,omitzero"`
	Holder          string     `json:"holder,omitzero"`
	PendingQuestion string     `json:"waiting,omitzero"` // the question of a running task that awaits a person's answer
	// Launched and AwaitsManualCheck are in the receipt only.
	Launched bool `json:"launched,omitzero"` // the holder is an agent that teddy launched
	// AwaitsManualCheck is set if the pending question is the task's manual check, not one from its agent.
	AwaitsManualCheck bool             `json:"awaits_manual_check,omitzero"`
	Reason            string           `json:"reason,omitzero"` // why it is blocked
	Started           time.Time        `json:"started,omitzero"`
	Duration          time.Duration    `json:"took,omitzero"`
	BaseCommit        string           `json:"from,omitzero"` // the commit its work started from
	Commit            string           `json:"commit,omitzero"`
	Verified          bool             `json:"verified,omitzero"` // teddy ran its check; else attested
	Attempts          []stamps.Attempt `json:"attempts,omitzero"`

	Note       string   `json:"note,omitzero"`
	Handover   string   `json:"handover,omitzero"` // the agent's summary of its work
	Answers    []string `json:"answers,omitzero"`
	Deviations []string `json:"deviations,omitzero"`
}

// Key is the key of the task's entry.
func (t TaskStamp) Key() string { return strconv.Itoa(t.ID) }

// Task returns the stamp of a task, or nil.
func (p *Progress) Task(id int) *TaskStamp {
	if index := slices.IndexFunc(p.Tasks, func(t TaskStamp) bool { return t.ID == id }); index >= 0 {
		return &p.Tasks[index]
	}
	return nil
}

// Clone returns a copy whose tasks can be modified without affecting p.
func (p *Progress) Clone() Progress {
	clone := *p
	clone.Overrides, clone.Tasks = slices.Clip(p.Overrides), slices.Clone(p.Tasks)
	for i := range clone.Tasks {
		task := &clone.Tasks[i]
		task.Attempts, task.Answers = slices.Clone(task.Attempts), slices.Clip(task.Answers)
	}
	return clone
}

// InitialProgress returns a Progress in which every task is pending.
func (p *Plan) InitialProgress() Progress {
	var progress Progress
	progress.Tasks = slices.Grow(progress.Tasks, len(p.Tasks))
	for i, task := range p.Tasks {
		progress.Tasks = append(progress.Tasks, TaskStamp{ID: i + 1, Label: task.Label(), Status: Pending})
	}
	return progress
}

func isProgressLabel(text string) bool {
	label, _, _ := markdown.CutDash(text, "")
	return slices.Contains([]string{ApprovedKey, AppliedKey, UnifiedKey}, markdown.NormalizeKey(label))
}

func (p *Plan) readProgress() {
	list := p.Doc.Checklist("progress")
	if len(list.Entries) > 0 &&
		!slices.ContainsFunc(list.Entries, func(e markdown.Entry) bool { return isProgressLabel(e.Label) }) {
		return // the author's own to-do list
	}
	if heading, _ := p.HeadingAt(list.Section.Start); len(list.Entries) == 0 && list.Found &&
		!markdown.IsBlank(p.Src[heading.End:max(heading.End, list.Section.End)]) {
		return // the author's own prose
	}
	p.Checklist, p.Progress = list, ReadStamps(list)
	if p.Progress.Started != nil {
		p.AssignTaskIDs(p.Progress.Tasks, nil)
	}
}

// WithProgress returns the plan's text with the stamps of after. An entry whose stamp is the same in before
// keeps its tick, note and refusal, since those are a request that is not processed yet.
func (p *Plan) WithProgress(before, after Progress) []byte {
	previousByKey, writtenByKey := entriesByKey(before.Entries()), entriesByKey(p.Checklist.Entries)
	entries := after.Entries()
	for i, entry := range entries {
		written, ok := writtenByKey[entry.Key]
		if old := previousByKey[entry.Key]; ok && old.Stamp == entry.Stamp && old.Checked == entry.Checked {
			entries[i] = copyPendingRequests(entry, written)
		}
	}
	return p.WithEntries(entries)
}

func copyPendingRequests(e markdown.Entry, written markdown.Entry) markdown.Entry {
	e.Note, e.Reason, e.RefusalReason = written.Note, written.Reason, written.RefusalReason
	if reason, isRequested := written.BlockReason(); isRequested && e.Nested && !e.Checked {
		if _, isBlocked := e.BlockReason(); !isBlocked {
			e.Stamp = stamps.BlockedPrefix + reason
		}
	} else if written.Stamp == e.Stamp {
		e.Checked = e.Checked || written.Checked
	}
	return e
}

// WithEntries returns the plan's text with exactly these Progress entries.
func (p *Plan) WithEntries(entries []markdown.Entry) []byte {
	return p.Splice(p.WriteChecklist(p.Checklist, "Progress", entries))
}

func entriesByKey(entries []markdown.Entry) map[string]markdown.Entry {
	byKey := make(map[string]markdown.Entry, len(entries))
	for _, entry := range slices.Backward(entries) {
		byKey[entry.Key] = entry
	}
	return byKey
}

// CommitHashes returns a pointer to every commit hash in the stamps.
func (p *Progress) CommitHashes() []*string {
	var hashes []*string
	for i := range p.Tasks {
		hashes = append(hashes, &p.Tasks[i].Commit, &p.Tasks[i].BaseCommit)
	}
	if p.Started != nil {
		hashes = append(hashes, &p.Started.Base)
	}
	if p.Unified != nil {
		hashes = append(hashes, &p.Unified.Commit)
	}
	return hashes
}
