package board

import (
	"net/url"
	"strconv"
)

// pageLocation is the URL query that selects a page's content. Without Plan or Task, the current one is shown.
type pageLocation struct {
	Plan         string
	Task         int
	Search       string
	Tickets      bool   // show the tickets page instead of a plan
	Ticket, Repo string // the ticket worktree to show instead of the project
	Key          string // "" unless the request had the correct access key
}

// PlanURL returns the URL of plan, with task selected unless it is 0.
func (l pageLocation) PlanURL(plan string, task int) string {
	l.Plan, l.Task, l.Tickets = plan, task, false
	return l.String()
}

// HomeURL returns the URL of the default page, which shows the current plan.
func (l pageLocation) HomeURL() string { return pageLocation{Key: l.Key}.String() }

// TicketsURL returns the URL of the tickets page.
func (l pageLocation) TicketsURL() string { return pageLocation{Tickets: true, Key: l.Key}.String() }

func (l pageLocation) String() string {
	query := url.Values{}
	parameters := map[string]string{
		"plan": l.Plan, "q": l.Search, "ticket": l.Ticket, "repo": l.Repo, "key": l.Key,
	}
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	if l.Task != 0 {
		query.Set("task", strconv.Itoa(l.Task))
	}
	if l.Tickets {
		query.Set("view", "tickets")
	}
	return "/?" + query.Encode()
}
