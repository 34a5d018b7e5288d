package watch

import (
	"fmt"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/reconcile"
)

// EventPrinter prints events as text. It skips a lint event whose findings equal the previous ones for that file.
type EventPrinter struct {
	out          *terminal.Printer
	timeLayout   string            // the layout of the time before each event; "" for none
	lastFindings map[string]string // by file; no entry for a file without findings
}

// NewEventPrinter returns an EventPrinter that prefixes each event with its time in timeLayout, unless that is "".
func NewEventPrinter(out *terminal.Printer, timeLayout string) *EventPrinter {
	return &EventPrinter{out, timeLayout, map[string]string{}}
}

// PrintEvent prints an event.
func (p *EventPrinter) PrintEvent(event reconcile.Event) {
	if event.Kind == reconcile.Updated || event.Kind == reconcile.Linted && !p.updateFindings(event) {
		return
	}
	timestamp, message := "", event.Message
	if p.timeLayout != "" {
		timestamp = event.Time.Format(p.timeLayout) + " "
	}
	switch event.Kind {
	case reconcile.Refused:
		message = fmt.Sprintf("%s:%d: refused[%s]: %s", event.File, event.Line, event.Code, message)
	case reconcile.Ignored, reconcile.Repaired:
		message = fmt.Sprintf("%s:%d: %s", event.File, event.Line, message)
	}
	p.out.PrintLinef("%s%s %s", terminal.Dim(timestamp), selectSymbol(event), message)
	for _, command := range event.Commands {
		p.out.PrintLinef("    %s", terminal.Cyan(command))
	}
	p.out.PrintDiagnostics(event.Diagnostics)
	p.out.PrintQuoted(event.Output)
	if !event.Next.IsZero() && (event.Kind != reconcile.PlanStateChanged || p.timeLayout != "") {
		p.out.PrintLinef("  %s %s", terminal.Dim("next:"), terminal.Cyan(event.Next.String()))
	}
}

func (p *EventPrinter) updateFindings(event reconcile.Event) bool {
	previous, current := p.lastFindings[event.File], ""
	for _, diagnostic := range event.Diagnostics {
		// Excludes the location, which shifts when lines are inserted above it.
		current += diagnostic.Code + diagnostic.Message
	}
	if p.lastFindings[event.File] = current; current == "" {
		delete(p.lastFindings, event.File)
	}
	return previous != current
}

func selectSymbol(event reconcile.Event) terminal.StyledText {
	switch event.Kind {
	case reconcile.Refused, reconcile.Failed:
		return terminal.Red("✗")
	case reconcile.Ignored, reconcile.Repaired, reconcile.Waiting, reconcile.Notice:
		return terminal.Yellow("!")
	case reconcile.Resolved, reconcile.TicketStageChanged:
		return terminal.Green("✓")
	case reconcile.Requested:
		return terminal.Cyan("→")
	case reconcile.PlanStateChanged, reconcile.TaskStatusChanged:
		switch event.To {
		case string(phases.Draft), string(phases.Amending), string(phases.Cancelled), string(planfile.Blocked),
			reconcile.TaskWaiting:
			return terminal.Yellow("!")
		case string(planfile.Pending), string(planfile.Running):
			return terminal.Dim("·")
		}
		return terminal.Green("✓")
	case reconcile.Linted:
		switch {
		case len(event.Diagnostics) == 0:
			return terminal.Green("✓")
		case len(markdown.FilterErrors(event.Diagnostics)) == 0:
			return terminal.Yellow("!")
		}
		return terminal.Red("✗")
	}
	if event.To == string(project.Failed) {
		return terminal.Red("✗")
	}
	return terminal.Dim("·")
}
