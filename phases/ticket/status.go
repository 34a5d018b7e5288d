package ticket

import (
	"cmp"
	"context"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/project"
)

// Status is the reported state of a ticket.
type Status struct {
	ID    string       `json:"id"`
	Title string       `json:"title"`
	Stage phases.State `json:"stage"` // "closed" if the ticket is closed; "" if its file is invalid
	Path  string       `json:"path"`
	ticketfile.Scope
	Open     bool                     `json:"open"`
	Busy     bool                     `json:"busy,omitzero"`     // another process holds its lock
	Waiting  string                   `json:"waiting,omitempty"` // the user action that it needs
	Next     phases.Action            `json:"next"`
	Tree     string                   `json:"tree,omitempty"`
	Pulls    []ticketfile.PullRequest `json:"pulls"`
	Findings []ticketfile.Finding     `json:"findings"`        // the open findings
	Plans    string                   `json:"plans,omitempty"` // the plans that produced its code
	Agents   phases.Usage             `json:"agents"`          // the usage of its planners and reviewers
}

// List returns the status of every ticket. It takes no lock, queries no forge and runs no configured command.
func List(ctx context.Context, p *project.Project) ([]Status, error) {
	if ids, err := ResolveHomeProject(p).ListFileStems(mdstate.TicketsDir); len(ids) == 0 {
		return nil, err
	}
	m, err := Open(p)
	if err != nil {
		return nil, err
	}
	return m.List(ctx)
}

// List returns the status of every ticket. For an invalid ticket, Waiting is the load error.
func (m *Manager) List(ctx context.Context) ([]Status, error) {
	ids, err := m.ListIDs()
	statuses := make([]Status, len(ids))
	for i, id := range ids {
		if t, err := m.loadTicket(ctx, id); err == nil {
			statuses[i] = m.GetStatus(ctx, t)
		} else {
			path := ticketfile.FilePath(id)
			statuses[i] = Status{
				ID:      id,
				Path:    path,
				Open:    true,
				Waiting: newLoopFailure(err, phases.Action{}).Message,
				Next:    phases.OpCheck.Action(path),
			}
		}
	}
	return statuses, err
}

// GetStatus returns t's state and next action.
func (m *Manager) GetStatus(ctx context.Context, t *Ticket) Status {
	abbreviated := ticketfile.Record{Pulls: t.Record.Pulls, Findings: t.openFindings()}.Abbreviated()
	status := Status{
		ID:       t.ID,
		Title:    t.Written.Title,
		Stage:    t.Stage,
		Path:     t.Path,
		Scope:    t.Written.Scope,
		Open:     t.IsOpen(),
		Tree:     stamps.ShortHash(t.Tree),
		Pulls:    abbreviated.Pulls,
		Findings: abbreviated.Findings,
		Next:     phases.OpListTickets.Action(),
	}
	var usage planfile.TaskStamp
	for _, recorded := range t.Record.Attempts {
		usage.Attempts = append(usage.Attempts, recorded.Attempt)
	}
	status.Agents = phases.SumUsage(usage)
	for _, stamp := range t.ValidStamps {
		status.Plans = cmp.Or(stamp.Plans, status.Plans)
	}
	if t.Record.Closed != nil {
		status.Stage = ticketfile.ClosedKey
	}
	if !status.Open {
		if t.Workspace.Exists() {
			status.Waiting = cmp.Or(m.readLoopFailure(t).Message, "its workspace is still there")
			status.Next = phases.OpTeardownWorkspace.Action(t.ID)
		}
		return status
	}
	if status.Busy = m.IsLocked(ticketLockName(t.ID)) && !t.ownsLock; status.Busy {
		return status
	}
	var err error
	status.Waiting, status.Next, err = m.findPendingAction(ctx, t)
	// The loop's last failure is more specific than the stage's wait reason, but a current error takes precedence.
	failure := m.readLoopFailure(t)
	if err != nil {
		failure = newLoopFailure(err, phases.OpCheck.Action())
	}
	if failure.Message != "" {
		status.Waiting, status.Next = failure.Message, failure.Next
	}
	return status
}

// Detail is a Status with the ticket's description, stamps and workspace.
type Detail struct {
	Status
	Description     string                        `json:"description"`
	Guidance        string                        `json:"guidance,omitempty"` // the stage's block in workflow.md
	Passed          []ticketfile.TransitionRecord `json:"passed"`
	Void            []ticketfile.TransitionRecord `json:"void,omitempty"`
	RemainingStages []phases.State                `json:"ahead"`
	Workspace       devenv.Status                 `json:"workspace"`
}

// GetDetail describes a ticket in full.
func (m *Manager) GetDetail(ctx context.Context, t *Ticket) Detail {
	detail := Detail{
		Status:      m.GetStatus(ctx, t),
		Description: t.Written.Description,
		Passed:      abbreviateStamps(t.ValidStamps),
		Void:        abbreviateStamps(t.InvalidatedStamps),
		Workspace:   t.Workspace.Status(),
	}
	if t.IsOpen() {
		detail.Guidance, detail.RemainingStages = m.GetStageGuidance(t.Stage), m.Lifecycle.DefaultPath(t.Stage)
	}
	return detail
}

func abbreviateStamps(records []ticketfile.TransitionRecord) []ticketfile.TransitionRecord {
	return ticketfile.Record{Passed: records}.Abbreviated().Passed
}
