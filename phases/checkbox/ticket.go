package checkbox

import (
	"path"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/project"
)

// ReadTicket pairs each checkbox of a ticket with its entry in recorded, if there is one. A tick without a
// stamp is a request to advance, unless the stage is recorded as passed.
func ReadTicket(written *ticketfile.Ticket, recorded []markdown.Entry) *List {
	list := &List{
		Doc: written.Doc, written: written.Checklist,
		render: func(entries []markdown.Entry) []byte { return written.WithEntries(entries, markdown.Checklist{}) },
		parse:  func(src []byte) markdown.Checklist { return ticketfile.Parse(written.Path, src).Checklist },
		action: func(Line) phases.Action { return phases.OpAdvanceTicket.Action(written.ID) },
	}
	for _, entry := range written.Checklist.Entries {
		line := Line{Recorded: markdown.Entry{Key: entry.Key, Label: entry.Label, Details: entry.Details}, Written: entry}
		if known, found := (markdown.Checklist{Entries: recorded}).Entry(entry.Key); found {
			line.Recorded = known
		}
		if entry.Checked && entry.Stamp == "" && !line.Recorded.Checked {
			line.Request = Advance
		}
		list.Lines = append(list.Lines, line)
	}
	return list
}

// IsTicketFile reports whether file, relative to the project root, is a ticket.
func IsTicketFile(file string) bool {
	name := path.Base(file)
	return path.Dir(file) == mdstate.TicketsDir && path.Ext(name) == ".md" && name[0] != '.' && name != "README.md"
}

// ListTicketFiles returns the paths of a project's tickets.
func ListTicketFiles(p *project.Project) ([]string, error) {
	ids, err := p.ListFileStems(mdstate.TicketsDir)
	files := make([]string, len(ids))
	for i, id := range ids {
		files[i] = ticketfile.FilePath(id)
	}
	return files, err
}
