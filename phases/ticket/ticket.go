package ticket

import (
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/devenv"
)

// Ticket is a ticket's file and its lifecycle state.
type Ticket struct {
	ID, Path string
	phases.LifecycleState
	Written   *ticketfile.Ticket // the current content of the file
	Record    ticketfile.Record  // the stamps that have a receipt
	Workspace *devenv.Workspace
	Tree      string // the combined tree hash of its branches

	receipt  *ticketfile.Ticket // nil if this clone has none
	tips     map[string]string
	ownsLock bool // this process holds the ticket's lock
}

// IsOpen reports whether the ticket has neither ended nor been closed.
func (t *Ticket) IsOpen() bool { return !t.Record.HasEnded() && t.Record.Closed == nil }

// Locate returns the location of the current stage's checkbox.
func (t *Ticket) Locate() markdown.SourceLocation {
	entry, _ := t.Written.Checklist.Entry(markdown.EntryKey(string(t.Stage)))
	return t.Written.Locate(entry.Offset)
}

func (t *Ticket) refuse(code phases.Code, format string, args ...any) *phases.Refusal {
	return phases.Refuse(t.Locate(), code, format, args...)
}

// openFindings returns the findings that were made on the current tree.
func (t *Ticket) openFindings() []ticketfile.Finding {
	return slices.DeleteFunc(slices.Clone(t.Record.Findings), func(f ticketfile.Finding) bool { return f.Tree != t.Tree })
}

// stampIndex returns the index of a stage's stamp, or -1.
func (t *Ticket) stampIndex(stage phases.State) int {
	return slices.IndexFunc(t.ValidStamps, func(p ticketfile.TransitionRecord) bool { return p.Stage == string(stage) })
}

func (t *Ticket) requireNotClosed() error {
	if closed := t.Record.Closed; closed != nil {
		return t.refuse(phases.CodeTicketClosed, "ticket %s is closed: %s", t.ID, closed.Reason).
			WithNext(phases.OpReopenTicket.Action(t.ID))
	}
	return nil
}
