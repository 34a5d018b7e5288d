package ticket

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// SelectNextAction returns the next action of the first ticket that needs user action, or else of the first open
// ticket.
func SelectNextAction(statuses []Status) phases.Action {
	isWaiting := func(s Status) bool { return s.Waiting != "" }
	isOpen := func(s Status) bool { return s.Open }
	for _, matches := range []func(Status) bool{isWaiting, isOpen} {
		if index := slices.IndexFunc(statuses, matches); index >= 0 {
			return statuses[index].Next
		}
	}
	return NewAddAction()
}

// Overview is a summary of all tickets.
type Overview struct {
	Running bool          `json:"running"` // whether `teddy loop` is running
	Open    int           `json:"open"`
	Waiting int           `json:"waiting"`
	Line    string        `json:"line"`
	Next    phases.Action `json:"next"`
}

// SummarizeTickets returns the ticket counts and a one-line summary.
func SummarizeTickets(ctx context.Context, p *project.Project) (Overview, error) {
	const maxListedTickets = 4
	statuses, err := List(ctx, p)
	overview := Overview{Running: ResolveHomeProject(p).IsLocked(loopLock), Next: SelectNextAction(statuses)}
	var stages, waiting []string
	for _, s := range statuses {
		if s.Open {
			stages = append(stages, s.ID+" "+cmp.Or(string(s.Stage), "?"))
		}
		if s.Waiting != "" {
			waiting = append(waiting, s.ID+": "+markdown.Truncate(markdown.ToSingleLine(s.Waiting), 48))
		}
	}
	parts := []string{"loop off", cmp.Or(strings.Join(stages, ", "), "no open ticket")}
	overview.Open, overview.Waiting = len(stages), len(waiting)
	if overview.Running {
		parts[0] = "loop on"
	}
	if overview.Open > maxListedTickets {
		parts[1] = phases.Pluralize(overview.Open, "ticket")
	}
	if overview.Waiting > 0 {
		parts = append(parts, fmt.Sprintf("%d waiting (%s)", overview.Waiting, waiting[0]))
	}
	overview.Line = strings.Join(parts, " · ")
	return overview, err
}
