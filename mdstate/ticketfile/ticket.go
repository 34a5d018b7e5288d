// Package ticketfile parses and writes ticket files and their stamps.
package ticketfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
)

// Ticket is one file in TicketsDir. Its id is the file's name.
type Ticket struct {
	*markdown.Doc
	ID    string
	Title string
	Scope
	Description string             // the text, and whatever people added
	Checklist   markdown.Checklist // the Progress list as written
	Record      Record
}

// Scope is a ticket's front matter: its source, and the branch and repositories of its work.
type Scope struct {
	Source  string              `json:"source,omitempty"`
	Branch  string              `json:"branch"`
	Overlay string              `json:"overlay,omitempty"`
	Variant string              `json:"variant,omitempty"`
	Repos   markdown.StringList `json:"repos,omitempty"` // a subset of the overlay's; empty means all
}

// Digest identifies the scope.
func (s Scope) Digest() string {
	return mdstate.ComputeDigest(fmt.Sprintf("%q %q %q %q %q", s.Source, s.Branch, s.Overlay, s.Variant, s.Repos))
}

// FilePath returns the path of ticket id, relative to the project root.
func FilePath(id string) string { return mdstate.TicketsDir + "/" + id + ".md" }

// Parse reads a ticket.
func Parse(file string, src []byte) *Ticket {
	t := &Ticket{Doc: markdown.Parse(file, src), ID: mdstate.FileStem(file)}
	t.DecodeFrontMatter(&t.Scope)
	t.Checklist = t.Doc.Checklist("progress")
	t.Record = readTicketRecord(t.Checklist)
	text := t.Body()
	if len(t.Headings) > 0 && t.Headings[0].Level == 1 {
		t.Title, text.Start = markdown.Unescape(t.Headings[0].Text), t.Headings[0].End
	}
	t.Title = cmp.Or(t.Title, t.ID)
	if section := t.Checklist.Section; t.Checklist.Found && section.Start >= text.Start {
		t.Description = t.Text(markdown.Span{Start: text.Start, End: section.Start}) +
			t.Text(markdown.Span{Start: section.End, End: text.End})
	} else {
		t.Description = t.Text(text)
	}
	t.Description = strings.TrimSpace(t.Description)
	return t
}

// WithEntries returns the ticket's text with entries in its Progress list. Any other entry is removed if it has
// a stamp or is in previous, and kept otherwise, since a person added it.
func (t *Ticket) WithEntries(entries []markdown.Entry, previous markdown.Checklist) []byte {
	list := t.Checklist
	list.Entries = slices.Clone(list.Entries)
	for i, old := range list.Entries {
		_, wasWritten := previous.Entry(old.Key)
		_, _, stamped := stamps.CutSignature(old.Stamp)
		if _, isListed := (markdown.Checklist{Entries: entries}).Entry(old.Key); !isListed {
			list.Entries[i].Nested = wasWritten || stamped != "" // WriteChecklist drops nested entries not in entries
		}
	}
	return t.Splice(t.WriteChecklist(list, "Progress", entries))
}
