package planfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
)

// This file formats and parses the stamps of a plan. Each formatter is next to its parser.

// Entries formats the Progress as checklist entries.
func (p *Progress) Entries() []markdown.Entry {
	approved := markdown.Entry{Key: ApprovedKey, Label: "Approved"}
	if a := p.Approved; a != nil {
		approved.Checked = true
		approved.Stamp = fmt.Sprintf("%s, %s, plan `%s`", a.By, stamps.FormatTime(a.At), stamps.ShortHash(a.Digest))
		if a.Config != "" {
			approved.Stamp += ", config `" + stamps.ShortHash(a.Config) + "`"
		}
	}
	applied := markdown.Entry{
		Key:     AppliedKey,
		Label:   "Applied",
		Checked: p.Settled,
		Details: markdown.NewDetails("override", p.Overrides...),
	}
	if s := p.Started; s != nil {
		applied.Stamp = fmt.Sprintf(
			"started %s on %s at `%s`",
			stamps.FormatTime(s.At),
			markdown.FormatCodeSpan(s.Branch),
			stamps.ShortHash(s.Base),
		)
	}
	entries := []markdown.Entry{approved, applied}
	for _, task := range p.Tasks {
		entries = append(entries, task.formatEntry())
	}
	unified := markdown.Entry{Key: UnifiedKey, Label: "Unified"}
	switch u := p.Unified; {
	case u != nil:
		unified.Checked = true
		unified.Stamp = fmt.Sprintf(
			"%s, %s, checked at `%s`, tag `%s`",
			u.By,
			stamps.FormatTime(u.At),
			stamps.ShortHash(u.Commit),
			u.Tag,
		)
	case p.Cancelled != nil:
		unified.Stamp = strings.TrimSuffix("cancelled "+stamps.FormatTime(p.Cancelled.At)+": "+p.Cancelled.Reason, ": ")
	}
	return markdown.NormalizeEntries(append(entries, unified))
}

// ReadStamps parses the stamps of a Progress list. It trusts the stamp after each checkbox, never the tick
// alone, which anyone may set.
func ReadStamps(list markdown.Checklist) Progress {
	var p Progress
	for _, e := range list.Entries {
		_, codeSpans := markdown.SplitCodeSpans(e.Stamp)
		by, at, suffix := stamps.CutSignature(e.Stamp)
		switch {
		case e.Key == ApprovedKey && stamps.CodeSpanAfter(suffix, ", plan ") != "":
			p.Approved = &Approval{by, at, stamps.CodeSpanAfter(suffix, ", plan "), stamps.CodeSpanAfter(suffix, ", config ")}
		case e.Key == AppliedKey && len(codeSpans) == 2 && strings.HasPrefix(e.Stamp, "started "):
			p.Started = &Start{stamps.ParseTimeAfter(e.Stamp, "started "), codeSpans[0], codeSpans[1]}
			p.Settled, p.Overrides = e.Checked, e.DetailValues("override")
		case e.Key == UnifiedKey && strings.HasPrefix(e.Stamp, "cancelled ") &&
			!stamps.ParseTimeAfter(e.Stamp, "cancelled ").IsZero():
			_, reason, _ := strings.Cut(e.Stamp, ": ")
			p.Cancelled = &stamps.Cancellation{At: stamps.ParseTimeAfter(e.Stamp, "cancelled "), Reason: reason}
		case e.Key == UnifiedKey && stamps.CodeSpanAfter(suffix, ", tag ") != "":
			p.Unified = &Unification{
				by,
				at,
				stamps.CodeSpanAfter(suffix, ", checked at "),
				stamps.CodeSpanAfter(suffix, ", tag "),
			}
		case e.Nested:
			if id, err := strconv.Atoi(e.Key); err == nil {
				p.Tasks = slices.Grow(p.Tasks, len(list.Entries)-len(p.Tasks))
				p.Tasks = append(p.Tasks, readTaskStamp(id, e))
			}
		}
	}
	return p
}

func (t TaskStamp) formatEntry() markdown.Entry {
	e := markdown.Entry{Key: t.Key(), Label: t.Key() + ". " + t.Label, Nested: true, Checked: t.Status == Done}
	switch {
	case t.Status == Done && t.Verified:
		e.Stamp = "verified at `" + stamps.ShortHash(t.Commit) + "`"
	case t.Status == Done:
		e.Stamp = "attested at `" + stamps.ShortHash(t.Commit) + "`"
	case t.Status == Running && t.PendingQuestion != "":
		e.Stamp = stamps.WaitingPrefix + t.PendingQuestion
	case t.Status == Running:
		e.Stamp = fmt.Sprintf("running, %s, attempt %d", t.Holder, len(t.Attempts)+1)
	case t.Status == Blocked:
		e.Stamp = stamps.BlockedPrefix + t.Reason
	case t.Status == Cancelled:
		e.Stamp = "cancelled"
	}
	if t.Holder != "" {
		work := t.Holder + ", started " + t.Started.UTC().Format("2006-01-02T15:04:05.999Z")
		if t.Status == Done {
			work += fmt.Sprintf(", took %s, from `%s`", stamps.RoundDuration(t.Duration), stamps.ShortHash(t.BaseCommit))
		}
		e.Details = markdown.NewDetails("work", work)
	}
	for i, attempt := range t.Attempts {
		e.Details = append(e.Details, markdown.Detail{Key: "attempt " + strconv.Itoa(i+1), Value: attempt.String()})
	}
	e.Details = append(e.Details, markdown.NewDetails("answer", t.Answers...)...)
	e.Details = append(e.Details, markdown.NewDetails("deviation", t.Deviations...)...)
	e.Details = append(e.Details, markdown.NewDetails("handover", t.Handover)...)
	e.Details = append(e.Details, markdown.NewDetails("noted", t.Note)...)
	return e
}

func readTaskStamp(id int, e markdown.Entry) TaskStamp {
	_, label, _ := strings.Cut(e.Label, ".")
	t := TaskStamp{
		ID:         id,
		Label:      strings.TrimSpace(label),
		Status:     Pending,
		Answers:    e.DetailValues("answer"),
		Deviations: e.DetailValues("deviation"),
	}
	if reason, blocked := e.BlockReason(); blocked {
		t.Status, t.Reason = Blocked, reason
	}
	switch word, rest, _ := strings.Cut(e.Stamp, " "); word {
	case "verified", "attested":
		if t.Commit = stamps.CodeSpanAfter(rest, "at "); t.Commit != "" {
			t.Status, t.Verified = Done, word == "verified"
		}
	case "running,":
		t.Status = Running
	case "waiting:":
		t.Status, t.PendingQuestion = Running, rest
	case "cancelled":
		t.Status = Cancelled
	}
	for _, detail := range e.Details {
		switch key, _, _ := strings.Cut(detail.Key, " "); key {
		case "work":
			var rest string
			t.Holder, rest, _ = strings.Cut(detail.Value, ", started ")
			started, rest, _ := strings.Cut(rest, ", took ")
			took, _, _ := strings.Cut(rest, ",")
			t.Started, _ = time.Parse(time.RFC3339, started)
			t.Duration, _ = time.ParseDuration(took)
			t.BaseCommit = stamps.CodeSpanAfter(rest, "from ")
		case "attempt":
			t.Attempts = append(t.Attempts, stamps.ParseAttempt(detail.Value))
		case "handover":
			t.Handover = detail.Value
		case "noted":
			t.Note = detail.Value
		}
	}
	return t
}
