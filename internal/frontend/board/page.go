package board

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

type page struct {
	Location       pageLocation
	Name           string
	Plans          status.PlanCount
	TotalUsage     phases.Usage
	Roadmap        roadmapView
	Waiting        []pendingAction
	Plan           *planView
	Refusals       []*phases.Refusal // the errors from building the page
	Tickets        ticketsView
	Workspace      *workspaceView
	RefreshSeconds int // the polling interval, in addition to file change events; 0 for none

	httpStatus int
}

// The polling intervals. A running task's log and elapsed time, and a ticket's worktrees, change without a change to a
// watched file.
const taskRefreshSeconds, ticketRefreshSeconds = 1, 5

func (pg *page) limitRefreshInterval(seconds int) {
	pg.RefreshSeconds = min(cmp.Or(pg.RefreshSeconds, seconds), seconds)
}

func (b *Board) buildPage(ctx context.Context, location pageLocation) *page {
	p := project.New(b.root) // reopened for each request, because git init may have run
	pg := &page{Location: location, Name: readProjectName(p), httpStatus: http.StatusOK}
	if location.Ticket == "" {
		pg.addPlans(ctx, p, &b.plans)
	} else if worktreeProject, err := pg.openTicketWorktree(ctx, p); err == nil {
		pg.addPlans(ctx, worktreeProject, &b.workspacePlans)
	} else {
		pg.recordError(err)
	}
	pg.recordError(pg.addTickets(ctx, p, &b.tickets))
	return pg
}

func (pg *page) addPlans(ctx context.Context, p *project.Project, cache *planCache) {
	files, err := p.ListPlans()
	pg.recordError(err)
	entries, err := cache.loadEntries(ctx, p, files)
	pg.recordError(err)
	for _, e := range entries {
		pg.TotalUsage = pg.TotalUsage.Add(e.usage)
		if pg.Plans.Total++; e.State == phases.Unified || e.State == stateFailed {
			pg.Plans.Unified++
		}
	}
	var selected *store.PlanState
	if !pg.Location.Tickets {
		selected, err = status.SelectChartPlan(ctx, p, pg.Location.Plan, files)
		pg.recordError(err)
	}
	if selected != nil {
		pg.Plan, err = newPlanView(ctx, p, selected, pg.Location)
		pg.recordError(err)
	}
	pg.Roadmap, err = newRoadmap(p, entries, selected, pg.Location)
	pg.recordError(err)
	pg.recordError(pg.addPendingActions(ctx, p, entries))
}

// recordError adds err, unless it is nil, to the page's errors, so that the rest of the page is still rendered.
func (pg *page) recordError(err error) {
	if err == nil {
		return
	}
	refusal := phases.ToRefusal(err, phases.OpCheck.Action())
	if phases.HasCode(refusal, phases.CodeNoPlan, phases.CodeNoTicket, phases.CodeNoWorkspace) {
		pg.httpStatus = http.StatusNotFound
	}
	pg.Refusals = append(pg.Refusals, refusal)
}

func readProjectName(p *project.Project) string {
	src, _ := p.Read(mdstate.ProjectFile) // on an error, the directory name is used
	name := ""
	if headings := markdown.Parse(mdstate.ProjectFile, src).Headings; len(headings) > 0 && headings[0].Level == 1 {
		name = markdown.Truncate(markdown.Unescape(headings[0].Text), 60)
	}
	return cmp.Or(name, filepath.Base(p.Root))
}
