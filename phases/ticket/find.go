package ticket

import (
	"context"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/store"
)

// ListIDs lists the IDs of all tickets.
func (m *Manager) ListIDs() ([]string, error) { return m.ListFileStems(mdstate.TicketsDir) }

// Find returns the ticket whose ID, path or issue URL is name. If name is "", it returns the ticket of the caller's
// workspace, or else the only open ticket.
func (m *Manager) Find(ctx context.Context, name string) (*Ticket, error) {
	if name == "" && m.callerTicket != "" {
		name = m.callerTicket
	}
	ids, err := m.ListIDs()
	if err != nil {
		return nil, err
	}
	bareName := strings.TrimPrefix(name, "#")
	if strings.HasSuffix(name, ".md") {
		bareName = mdstate.FileStem(strings.ReplaceAll(name, `\`, "/"))
	}
	if index := slices.IndexFunc(ids, func(id string) bool { return strings.EqualFold(id, bareName) }); index >= 0 {
		return m.loadTicket(ctx, ids[index])
	}
	if mdstate.IsSafeName(bareName) && m.readWorkspaceReceipt(ctx, bareName) != nil {
		return m.loadTicket(ctx, bareName)
	}
	var matches []*Ticket
	for _, id := range ids {
		if t, err := m.loadTicket(
			ctx,
			id,
		); err == nil &&
			(name == "" && t.IsOpen() || name != "" && t.Written.Source == name) {
			matches = append(matches, t)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeAmbiguousTicket,
			"%d tickets are open; name one", len(matches)).
			WithNext(phases.OpListTickets.Action())
	case name == "":
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeNoTicket, "there is no open ticket").
			WithNext(NewAddAction())
	}
	return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeNoTicket,
		"there is no ticket %q in %s", name, mdstate.TicketsDir).
		WithNext(phases.OpListTickets.Action())
}

// NewAddAction returns the next action for a project with no open ticket.
func NewAddAction() phases.Action { return phases.OpAddTicket.Action().WithPlaceholder("", "URL") }

func (m *Manager) loadTicket(ctx context.Context, id string) (*Ticket, error) {
	src, err := m.Read(ticketfile.FilePath(id))
	if err != nil {
		return nil, err
	} else if src == nil {
		if receipt := m.readWorkspaceReceipt(ctx, id); receipt != nil {
			return m.loadFromReceipt(ctx, receipt)
		}
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeNoTicket, "%s does not exist",
			ticketfile.FilePath(id)).
			WithNext(phases.OpListTickets.Action())
	}
	written := ticketfile.Parse(ticketfile.FilePath(id), src)
	err = phases.RefuseErrors(lintSyntax(written), "ticket "+id+" cannot be read", phases.OpCheck.Action(written.Path))
	if err != nil {
		return nil, err
	}
	return m.loadFromReceipt(ctx, written)
}

// readWorkspaceReceipt returns the receipt of the ticket id if it has a workspace, or nil. The workspace must be
// stopped and removed even if the ticket's file was deleted.
func (m *Manager) readWorkspaceReceipt(ctx context.Context, id string) *ticketfile.Ticket {
	if w, err := devenv.Load(m.Project, id); err != nil || !w.Exists() {
		return nil
	}
	if receipt, _ := store.ReadTicketReceipt(ctx, m.Project, id); receipt != nil {
		return receipt.Text
	}
	return nil
}
