package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/ticket"
)

// PrintTicket prints a ticket's stages, repositories, pull requests, findings and the reason that it waits.
func (p *Printer) PrintTicket(t ticket.Detail) {
	p.PrintLinef("%s  %s", Bold("Ticket "+t.ID), t.Title)
	var stages []string
	for _, passed := range t.Passed {
		stages = append(stages, p.render(Green("✓ "+passed.Stage)))
	}
	for i, name := range t.RemainingStages {
		if i == 0 {
			stages = append(stages, p.render(Cyan("◉ "+string(name))))
		} else {
			stages = append(stages, p.render(Dim("○ "+string(name))))
		}
	}
	if t.Stage == ticketfile.ClosedKey {
		stages = append(stages, p.render(Red("✗ closed")))
	}
	p.PrintRaw(strings.Join(stages, "  ") + "\n\n")
	var rows [][]StyledText
	for _, name := range slices.Sorted(maps.Keys(t.Workspace.Repos)) {
		rows = append(rows, []StyledText{Dim(name), Plain(t.Workspace.Repos[name])})
	}
	for _, pull := range t.Pulls {
		rows = append(rows, []StyledText{Dim(pull.Repo), Plain(strings.TrimSpace(pull.URL + "  " + formatPullState(pull)))})
	}
	for _, stamp := range t.Void {
		rows = append(
			rows,
			[]StyledText{Yellow("void"), Plain("the " + stamp.Stage + " stamp, since the code or the lifecycle changed")},
		)
	}
	for _, finding := range t.Findings {
		rows = append(rows, []StyledText{Red("finding"), Plain(finding.By + ": " + finding.Text)})
	}
	if t.Waiting != "" {
		rows = append(rows, []StyledText{Yellow("waiting"), Plain(t.Waiting)})
	}
	if p.PrintTable(rows); len(rows) > 0 {
		p.PrintBlankLine()
	}
}

func formatPullState(pull ticketfile.PullRequest) string {
	state := pull.State
	if pull.Checks != "" {
		state += ", checks " + pull.Checks
	}
	if pull.Review != "" {
		state += ", " + pull.Review
	}
	return state
}

// PrintTicketHistory prints a ticket's stamps and description.
func (p *Printer) PrintTicketHistory(t ticket.Detail) {
	rows := [][]StyledText{{Dim("file"), Plain(t.Path)}}
	for _, row := range [][2]string{{"source", t.Source}, {"branch", t.Branch}, {"overlay", t.Overlay}} {
		if row[1] != "" {
			rows = append(rows, []StyledText{Dim(row[0]), Plain(row[1])})
		}
	}
	for _, passed := range t.Passed {
		lines := slices.Concat(
			[]string{passed.By + ", " + passed.At.Format(stamps.TimeLayout), passed.Plans},
			passed.Evidence,
			[]string{passed.Override},
		)
		rows = append(
			rows,
			[]StyledText{
				Green(passed.Stage),
				Plain(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")),
			},
		)
	}
	if t.Agents.Attempts > 0 {
		rows = append(rows, []StyledText{Dim("agents"), Plain(t.Agents.String())})
	}
	p.PrintTable(rows)
	if p.PrintBlankLine(); t.Description != "" {
		p.PrintQuoted(t.Description)
		p.PrintBlankLine()
	}
}

// PrintTickets prints a line for each ticket, and then the tickets that wait for the user.
func (p *Printer) PrintTickets(tickets []ticket.Status) {
	if len(tickets) == 0 {
		p.PrintLinef("No ticket is open.")
		return
	}
	var rows [][]StyledText
	waiting := [][]StyledText{{Yellow("\nWaiting for you")}}
	for _, t := range tickets {
		var notes []string
		for _, pull := range t.Pulls {
			notes = append(notes, pull.Repo+" "+formatPullState(pull))
		}
		if t.Busy {
			notes = append(notes, "at work")
		}
		rows = append(
			rows,
			[]StyledText{
				Bold(t.ID),
				Cyan(string(cmp.Or(t.Stage, "?"))),
				Plain(markdown.Truncate(t.Title, 50)),
				Dim(strings.Join(notes, "; ")),
			},
		)
		if t.Waiting != "" {
			waiting = append(waiting, []StyledText{Bold(t.ID), Plain(t.Waiting)}, []StyledText{Plain(""), Cyan(t.Next.String())})
		}
	}
	if p.PrintTable(rows); len(waiting) > 1 {
		p.PrintTable(waiting)
	}
	p.PrintBlankLine()
}

// PrintIteration prints the transitions and failures of one iteration over the tickets, and then the tickets.
func (p *Printer) PrintIteration(r ticket.IterationResult) {
	for _, move := range r.StageChanges {
		p.PrintLinef("%s Ticket %s: %s → %s", Green("✓"), move.Ticket, string(move.From), string(move.To))
	}
	for _, failure := range r.Failures {
		p.PrintLinef("%s Ticket %s: %s", Red("✗"), failure.Ticket, failure.Message)
		p.PrintDiagnostics(failure.Diagnostics)
		p.PrintQuoted(failure.Output)
	}
	if len(r.StageChanges)+len(r.Failures) > 0 {
		p.PrintBlankLine()
	}
	p.PrintTickets(r.Tickets)
}

// PrintApprovals prints, for each file that needs approval, the settings that it would run.
func (p *Printer) PrintApprovals(approvals []ticket.Approval) {
	for _, approval := range approvals {
		rows := [][]StyledText{{Bold(approval.File)}}
		for _, setting := range approval.Settings {
			rows = append(rows, []StyledText{Plain(setting.Name), Cyan(setting.Value)})
		}
		p.PrintTable(rows)
		p.PrintBlankLine()
	}
}

// PrintShipments prints the commits to push and the pull request to open or update, for each repository.
func (p *Printer) PrintShipments(shipments []*ticket.Shipment) {
	const maxCommits = 20
	for _, s := range shipments {
		rows := [][]StyledText{
			{Bold(s.Repo)},
			{Dim("push"), Plain(phases.Pluralize(len(s.Commits), "commit") + " to " + s.Remote + "/" + s.Branch)},
		}
		if s.Remote == "" {
			rows[1][1] = Plain("nothing, since there is no remote; you merge " + s.Branch + " into " + s.Base)
		}
		for _, commit := range s.Commits[:min(len(s.Commits), maxCommits)] {
			rows = append(rows, []StyledText{Plain(""), Dim(git.AbbreviateHash(commit.ID) + " " + commit.Subject)})
		}
		if s.Pull != "" {
			rows = append(rows, []StyledText{Dim("update"), Plain(s.Pull)})
		} else if s.Forge != "" {
			rows = append(rows, []StyledText{Dim("open"), Plain("a pull request into " + s.Base + " on " + s.Forge)})
		}
		if len(s.Reviewers) > 0 {
			rows = append(rows, []StyledText{Dim("ask"), Plain(strings.Join(s.Reviewers, ", "))})
		}
		p.PrintTable(rows)
		p.PrintBlankLine()
	}
}

// PrintWorkspace prints the status of a ticket's workspace.
func (p *Printer) PrintWorkspace(w devenv.Status) {
	state := Cyan(string(w.State))
	if w.State == devenv.Ready {
		state = Green(string(w.State))
	} else if w.Dir == "" {
		state = Dim("no workspace")
	}
	p.PrintLinef("%s  %s", Bold("Ticket "+w.Ticket), state)
	var rows [][]StyledText
	addRow := func(name, value string) {
		if value != "" {
			rows = append(rows, []StyledText{Dim(name), Plain(value)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.Repos)) {
		addRow(name, w.Repos[name])
	}
	addRow("branch", w.Branch)
	addRow("env file", w.EnvFile)
	addRow("database", w.Database)
	for _, name := range slices.Sorted(maps.Keys(w.Ports)) {
		addRow("port "+name, fmt.Sprint(w.Ports[name]))
	}
	for _, server := range w.Servers {
		if server.Running {
			addRow("server "+server.Name, "running")
		} else {
			addRow("server "+server.Name, "stopped; see "+server.Log)
		}
	}
	addRow("url", w.URL)
	p.PrintTable(rows)
	p.PrintBlankLine()
}
