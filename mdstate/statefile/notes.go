package statefile

import (
	"slices"
	"strings"

	"teddy/mdstate/markdown"
)

// NoteKind selects the list of STATE.md that holds a note.
type NoteKind string

// The kinds of note.
const (
	PlainNote NoteKind = "note"
	Decision  NoteKind = "decision"
	Blocker   NoteKind = "blocker"
	QuickFix  NoteKind = "fix"
)

// Note is a line of STATE.md's accumulated context.
type Note struct {
	Kind  NoteKind `json:"kind"`
	Text  string   `json:"text"`
	Phase string   `json:"phase,omitempty"`
	For   string   `json:"for,omitempty"` // "01-02 api" for a role of a plan
	Date  string   `json:"date,omitempty"`
}

type noteListFormat struct {
	title       string
	headingKeys []string
	columns     []string
}

func (k NoteKind) listFormat() noteListFormat {
	switch k {
	case Decision:
		return noteListFormat{
			"Decisions",
			[]string{
				"decisions",
				"key decisions",
				"recent decisions",
				"current decisions",
				"active decisions",
				"decisions made",
				"decision log",
			},
			[]string{"Decision", "Phase", "Impact"},
		}
	case Blocker:
		return noteListFormat{
			"Blockers/Concerns",
			[]string{"blockers concerns", "blockers"},
			[]string{"Blocker", "Impact", "Resolution Path"},
		}
	case QuickFix:
		return noteListFormat{"Quick Fixes", []string{"quick fixes"}, []string{"Fix", "Date"}}
	default:
		return noteListFormat{"Notes", []string{"notes"}, []string{"Note", "For", "Date"}}
	}
}

// Notes returns the notes of one kind, from their table or their bullets.
func (s State) Notes(kind NoteKind) []Note {
	h, ok := s.Heading(kind.listFormat().headingKeys...)
	if !ok {
		return nil
	}
	var notes []Note
	for _, table := range s.Tables(s.noteSection(h)) {
		for _, row := range table.Rows {
			if !s.IsPlaceholder(row) {
				notes = append(
					notes,
					Note{
						kind,
						s.Cell(table, row, noteColumn(table, kind)),
						s.Cell(table, row, "phase"),
						s.Cell(table, row, "for"),
						s.Cell(table, row, "date"),
					},
				)
			}
		}
	}
	for _, item := range s.Items(s.noteSection(h)) {
		if !markdown.IsEmptyPlaceholder(item.Value) {
			notes = append(notes, Note{Kind: kind, Text: markdown.UnescapeItem(item.Value)})
		}
	}
	return notes
}

// noteSection returns the span under h, excluding subsections that hold other lists.
func (s State) noteSection(h markdown.Heading) markdown.Span {
	section := s.SpanUnderHeading(h)
	for _, subheading := range s.Headings {
		// A subheading with a number, such as "Phase 3" or a date, only groups entries of the same list.
		if section.Contains(subheading.Start) && !strings.ContainsAny(subheading.Text, "0123456789") {
			section.End = subheading.Start
		}
	}
	return markdown.Span{Start: section.Start, End: s.FooterOffset(section)}
}

func noteColumn(table markdown.Table, kind NoteKind) string {
	if table.HasColumn(string(kind)) {
		return string(kind)
	}
	index := slices.IndexFunc(table.Columns, func(key string) bool {
		return !markdown.IsInWordList(key, "date phase id no for plan") && key != ""
	})
	return table.Columns[max(0, index)]
}

// AddNote returns the edit that appends note in its list's existing format: table or bullets.
func (s State) AddNote(note Note) markdown.Edit {
	list := note.Kind.listFormat()
	values := map[string]string{"phase": note.Phase, "for": note.For, "date": note.Date}
	offset, heading := len(s.Src), "### "+list.title+"\n\n"
	if h, ok := s.Heading(list.headingKeys...); ok {
		section := s.noteSection(h)
		if tables := s.Tables(section); len(tables) > 0 && (note.For == "" || tables[len(tables)-1].HasColumn("for")) {
			table := tables[len(tables)-1]
			values[noteColumn(table, note.Kind)] = note.Text
			return s.AddRows(table, values)
		}
		if items := s.Items(section); len(items) > 0 && note.For == "" {
			return s.AddItem(items, markdown.EscapeItem(note.Text))
		}
		offset, heading = section.End, ""
	} else if parent, ok := s.Heading("accumulated context"); ok {
		offset = s.FooterOffset(s.SpanUnderHeading(parent))
	} else {
		heading = heading[1:]
	}
	values[string(note.Kind)] = note.Text
	return s.InsertBlock(
		offset,
		heading+markdown.FormatTableHeader(list.columns...)+s.AddRows(markdown.NewTable(list.columns), values).Text,
	)
}
