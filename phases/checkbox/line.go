// Package checkbox reads what an edit of a Progress list requests, in a plan or in a ticket.
// It holds the rules that both share: which ticks are requests, and how a refusal is written back.
package checkbox

import (
	"strconv"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/phases"
)

// Request is what an edit of a Progress entry asks for.
type Request string

// The requests. All but Advance are of a plan.
const (
	None     Request = ""
	Approve  Request = "approve"
	Amend    Request = "amend"
	Withdraw Request = "withdraw"
	Apply    Request = "apply"
	Finish   Request = "finish"
	Answer   Request = "answer"
	Block    Request = "block"
	Unify    Request = "unify"
	Advance  Request = "advance"
)

// Line is one entry of a Progress list.
type Line struct {
	Recorded markdown.Entry // as teddy has recorded it
	Written  markdown.Entry // as the file has it
	Request  Request
}

// TaskID returns the id of the line's task, or 0.
func (l Line) TaskID() int {
	id, _ := strconv.Atoi(l.Recorded.Key)
	return id
}

// Name returns the line's name for messages.
func (l Line) Name() string {
	if l.Recorded.Nested {
		return "task " + l.Recorded.Key
	}
	return l.Recorded.Label
}

// WithRequest returns the line with another request.
func (l Line) WithRequest(request Request) Line {
	l.Request = request
	return l
}

// IsSameRequest reports whether a and b have the same tick, stamp, note, reason and refusal.
func IsSameRequest(a, b markdown.Entry) bool {
	return a.Checked == b.Checked && a.Stamp == b.Stamp && a.Note == b.Note && a.Reason == b.Reason &&
		a.RefusalReason == b.RefusalReason
}

// hasTypedBlock reports whether the line gives a reason for blocking that teddy did not write.
func (l Line) hasTypedBlock() bool {
	typed, requested := l.Written.BlockReason()
	recorded, blocked := l.Recorded.BlockReason()
	if l.Recorded.Checked { // without the stamp as its prefix, the reason predates the task's completion
		requested = requested && strings.HasPrefix(l.Written.Stamp, l.Recorded.Stamp)
	}
	return l.Recorded.Nested && requested && (!blocked || typed != recorded)
}

// StampDiffers reports whether the line lacks a stamp that teddy wrote, or has one that it did not.
func (l Line) StampDiffers() bool { return l.Written.Stamp != l.Recorded.Stamp && !l.hasTypedBlock() }

// IsUnticked reports whether a person cleared the checkbox and kept its stamp. A save from a stale editor
// buffer removes the stamp too.
func (l Line) IsUnticked() bool {
	return l.Recorded.Checked && !l.Written.Checked && l.Written.Stamp == l.Recorded.Stamp
}

// RestoredEntry returns the recorded entry, with the note and the reason that a person typed.
func (l Line) RestoredEntry() markdown.Entry {
	entry := l.Recorded
	entry.Note, entry.Reason = l.Written.Note, l.Written.Reason
	return entry
}

// PendingEntry returns the written entry, with the recorded label and details.
func (l Line) PendingEntry() markdown.Entry {
	entry := l.Written
	entry.Label, entry.Details = l.Recorded.Label, l.Recorded.Details
	return entry
}

// RefusedEntry returns the entry with its request reverted and refusal appended. The typed note and reason are kept.
func (l Line) RefusedEntry(refusal *phases.Refusal) markdown.Entry {
	entry := l.RestoredEntry()
	if reason, _ := l.Written.BlockReason(); l.Request == Block && entry.Reason == "" {
		entry.Reason = reason
	}
	entry.RefusalReason = l.FormatRefusal(refusal)
	return entry
}

// FormatRefusal returns the text that is appended to a refused entry: the cause, the fix and the code.
func (l Line) FormatRefusal(refusal *phases.Refusal) string {
	text := FormatCause(refusal)
	switch code := refusal.Code; {
	case code == phases.CodeNeedsNote || code == phases.CodeNoChange && l.Recorded.Nested:
		text += "; add `— note: TEXT` and tick again"
	case code == phases.CodeNoReason && !l.Recorded.Nested:
		text += "; add `— reason: WHY` and tick again"
	case !refusal.Next.IsZero():
		text += "; next: " + markdown.FormatCodeSpan(refusal.Next.String())
	}
	return AppendCode(text, refusal.Code)
}

// FormatCause returns the message of refusal and of its first diagnostic, sanitised for a stamp.
func FormatCause(refusal *phases.Refusal) string {
	text := refusal.Message
	if len(refusal.Diagnostics) > 0 {
		text += "; the first: " + refusal.Diagnostics[0].Message
	}
	return markdown.SanitizeStampText(text)
}

// AppendCode appends code to a refusal's text, so that a later run can test whether the refusal still applies.
func AppendCode(text string, code phases.Code) string { return text + " [" + string(code) + "]" }

// ParseCode returns the refusal code at the end of text.
func ParseCode(text string) phases.Code {
	return phases.Code(strings.TrimSuffix(text[strings.LastIndexByte(text, '[')+1:], "]"))
}
