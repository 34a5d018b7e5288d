package board

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/project"
	"teddy/phases/ticket"
)

type ticketsView struct {
	Total, Open int
	Stages      []ticketStage // set only on the tickets page
}

type ticketStage struct {
	Name         phases.State
	Total        int
	Cards        []ticketCard
	OmittedCount int // the number of oldest tickets that are omitted
}

type ticketCard struct {
	ticket.Status
	Links []ticketLink
}

type ticketLink struct{ Text, URL, Checks string }

// workspaceView is the ticket worktree that a page shows instead of the project.
type workspaceView struct{ Ticket, Title, Repo, Command string }

// addTickets counts the tickets, adds their pending actions and, on the tickets page, groups them by stage.
func (pg *page) addTickets(ctx context.Context, p *project.Project, cache *ticketCache) error {
	statuses, err := cache.list(ctx, p)
	var waiting []pendingAction
	for i, status := range statuses {
		if status.Waiting != "" && pg.Location.Key == "" { // the reason may quote a log
			statuses[i].Waiting = "it needs you; the reason shows with the key"
		}
		if status.Waiting != "" {
			waiting = append(
				waiting,
				pendingAction{
					Subject: "Ticket " + status.ID,
					Text:    statuses[i].Waiting,
					Link:    pg.Location.TicketsURL(),
					Command: status.Next,
				},
			)
		}
		if pg.Tickets.Total++; status.Open {
			pg.Tickets.Open++
			pg.limitRefreshInterval(ticketRefreshSeconds)
		}
	}
	if len(waiting) > maxActionsPerKind {
		waiting = []pendingAction{
			{Subject: phases.Pluralize(len(waiting), "ticket"), Text: "need you", Link: pg.Location.TicketsURL()},
		}
	}
	if pg.Location.Ticket == "" {
		pg.Waiting = append(pg.Waiting, waiting...)
	}
	if err != nil || !pg.Location.Tickets || len(statuses) == 0 {
		return err
	}
	manager, err := ticket.Open(p)
	if err == nil {
		pg.Tickets.Stages = groupByStage(manager, statuses, pg.Location)
	}
	return err
}

func groupByStage(manager *ticket.Manager, statuses []ticket.Status, location pageLocation) []ticketStage {
	var stages []ticketStage
	for _, name := range manager.Lifecycle.Stages() {
		stages = append(stages, ticketStage{Name: name})
	}
	slices.SortStableFunc(statuses, func(a, b ticket.Status) int { return mdstate.CompareIDs(b.ID, a.ID) })
	for _, status := range statuses {
		i := slices.IndexFunc(stages, func(s ticketStage) bool { return s.Name == status.Stage })
		if i < 0 { // closed, unreadable, or in a stage that the lifecycle no longer has
			i, stages = len(stages), append(stages, ticketStage{Name: status.Stage})
		}
		// A ticket that waits for the user is never omitted.
		if stages[i].Total++; len(stages[i].Cards) < maxRows || status.Waiting != "" {
			stages[i].Cards = append(stages[i].Cards, newTicketCard(manager, status, location))
		} else {
			stages[i].OmittedCount++
		}
	}
	return stages
}

func newTicketCard(manager *ticket.Manager, status ticket.Status, location pageLocation) ticketCard {
	card := ticketCard{Status: status}
	if isHTTPURL(status.Source) {
		card.Links = append(card.Links, ticketLink{Text: "issue", URL: status.Source})
	}
	// On an error, status already describes the problem.
	if workspace, err := devenv.Load(manager.Project, status.ID); err == nil {
		for _, repo := range workspace.Repos {
			if repo.Worktree() != nil {
				card.Links = append(
					card.Links,
					ticketLink{
						Text: "plans in " + repo.Name,
						URL:  pageLocation{Ticket: status.ID, Repo: repo.Name, Key: location.Key}.String(),
					},
				)
			}
		}
	}
	for _, pull := range status.Pulls {
		if isHTTPURL(pull.URL) {
			words := strings.Fields(strings.Join([]string{pull.State, pull.Checks, pull.Review}, " "))
			card.Links = append(
				card.Links,
				ticketLink{fmt.Sprintf("%s: %s", pull.Repo, strings.Join(words, ", ")), pull.URL, pull.Checks},
			)
		}
	}
	return card
}

func isHTTPURL(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// openTicketWorktree returns the project in a ticket's worktree, where the ticket's plans run.
func (pg *page) openTicketWorktree(ctx context.Context, p *project.Project) (*project.Project, error) {
	manager, err := ticket.Open(p)
	if err != nil {
		return nil, err
	}
	t, err := manager.Find(ctx, pg.Location.Ticket)
	if err != nil {
		return nil, err
	}
	repo := t.Workspace.FindRepo(pg.Location.Repo)
	if repo == nil || repo.Worktree() == nil {
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeNoWorkspace,
			"ticket %s has no worktree for repository %q", t.ID, pg.Location.Repo).
			WithNext(phases.OpShowTicket.Action(t.ID))
	}
	pg.Workspace = &workspaceView{t.ID, t.Written.Title, repo.Name, "cd " + shell.Quote(repo.Root())}
	pg.limitRefreshInterval(taskRefreshSeconds)
	return project.New(repo.Root()), nil
}
