package planfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
)

// Amendment is an entry of a plan's Amendment Log.
type Amendment struct {
	Time                       time.Time
	Description, Reason        string
	Affected, Added, Cancelled []string
}

// amendmentLog returns the span of the Amendment Log section, or the zero Span if there is none.
func (p *Plan) amendmentLog() markdown.Span {
	h, ok := p.Heading("amendment log")
	if !ok || p.Checklist.Section.Contains(h.Start) {
		return markdown.Span{}
	}
	section := p.ManagedSection(h)
	if p.Checklist.Found && section.Contains(p.Checklist.Section.Start) {
		section.End = p.Checklist.Section.Start
	}
	return section
}

func (p *Plan) amendmentEntries() []markdown.Span {
	log := p.amendmentLog()
	var entries []markdown.Span
	for _, h := range p.Headings {
		if h.Start > log.Start && log.Contains(h.Start) && strings.HasPrefix(h.Key, "amendment ") {
			entries = append(entries, markdown.Span{Start: h.Start, End: min(log.End, p.SpanUnderHeading(h).End)})
		}
	}
	return entries
}

// AmendmentReasons returns the reason given for each logged amendment.
func (p *Plan) AmendmentReasons() []string {
	var reasons []string
	for _, entry := range p.amendmentEntries() {
		reason, _ := p.Field(entry, "why")
		reasons = append(reasons, markdown.Unescape(p.Text(reason)))
	}
	return reasons
}

// WithAmendment returns the plan's source with a appended to its Amendment Log.
func (p *Plan) WithAmendment(a Amendment) []byte {
	formatTasks := func(tasks []string) string { return cmp.Or(markdown.Escape(strings.Join(tasks, "; ")), "none") }
	return p.withLogEntries(
		fmt.Sprintf(
			"### Amendment %d — %s\n\n- **What changed:** %s\n- **Why:** %s\n- **Tasks affected:** %s\n"+
				"- **Tasks added:** %s\n- **Tasks cancelled:** %s",
			len(p.AmendmentReasons())+1,
			stamps.FormatTime(a.Time),
			markdown.Escape(a.Description),
			markdown.Escape(a.Reason),
			formatTasks(a.Affected),
			formatTasks(a.Added),
			formatTasks(a.Cancelled),
		),
	)
}

// WithAmendmentsOf returns the plan's source with the additional Amendment Log entries of other appended.
func (p *Plan) WithAmendmentsOf(other *Plan) []byte {
	otherEntries := other.amendmentEntries()
	var missing []string
	for _, entry := range otherEntries[min(len(otherEntries), len(p.amendmentEntries())):] {
		missing = append(missing, other.Text(other.TrimSpan(entry)))
	}
	if len(missing) == 0 || len(p.Src) == 0 {
		return p.Src
	}
	return p.withLogEntries(missing...)
}

func (p *Plan) withLogEntries(entries ...string) []byte {
	offset := p.amendmentLog().End
	if offset == 0 {
		entries, offset = slices.Insert(entries, 0, "## Amendment Log"), len(p.Src)
		if p.Checklist.Found {
			offset = p.Checklist.Section.Start
		}
	}
	return p.Splice(p.InsertBlock(offset, strings.Join(entries, "\n\n")+"\n"))
}
