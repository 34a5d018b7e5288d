package terminal

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"teddy/mdstate/markdown"
	"teddy/phases/project"
)

// ProgressDisplay displays the progress of a long-running operation. On a terminal, each working role has a status line
// at the bottom that is redrawn; in a pipe, each event is one plain line.
type ProgressDisplay struct {
	out *Printer

	mu             sync.Mutex
	rows           []liveRow
	costByRole     map[string]float64
	drawnLineCount int
	timer          *time.Timer
}

type liveRow struct {
	project.Event
	startTime time.Time
}

// NewProgressDisplay returns a Live that writes to out. It prints nothing until its first event.
func NewProgressDisplay(out *Printer) *ProgressDisplay {
	return &ProgressDisplay{out: out, costByRole: map[string]float64{}}
}

// ReportEvent prints event, or updates the status line of its role.
func (l *ProgressDisplay) ReportEvent(event project.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.erase()
	l.costByRole[event.Role] += event.Cost
	startTime := time.Now()
	if index := slices.IndexFunc(
		l.rows,
		func(row liveRow) bool { return row.Role == event.Role },
	); index >= 0 &&
		(event.Role != "" || event.Kind != project.Notice) {
		if event.Task != 0 && l.rows[index].Task == event.Task {
			startTime = l.rows[index].startTime
		}
		l.rows = slices.Delete(l.rows, index, index+1)
	}
	if event.Kind == project.Working && l.out.terminal != nil {
		l.rows = append(l.rows, liveRow{event, startTime})
		slices.SortFunc(l.rows, func(a, b liveRow) int { return strings.Compare(a.Role, b.Role) })
	} else {
		symbol := map[project.EventKind]StyledText{
			project.Working:   Dim("·"),
			project.Succeeded: Green("✓"),
			project.Failed:    Red("✗"),
			project.Notice:    Yellow("!"),
		}[event.Kind]
		l.out.PrintRaw(l.formatLine(symbol, event) + "\n")
	}
	l.draw()
}

func (l *ProgressDisplay) formatLine(symbol StyledText, event project.Event) string {
	prefix := event.Role
	if event.Task != 0 {
		prefix += fmt.Sprint(" task ", event.Task)
	}
	if prefix != "" {
		prefix += ": "
	}
	return l.out.sprintf("%s %s%s", symbol, Bold(prefix), markdown.ToSingleLine(event.Text))
}

// Clear erases the status lines, so that other output can be printed.
func (l *ProgressDisplay) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.erase()
	l.rows = nil
}

func (l *ProgressDisplay) erase() {
	if l.drawnLineCount > 0 {
		l.out.PrintRaw("\r" + ansi.CursorUp(l.drawnLineCount) + ansi.EraseScreenBelow)
		l.drawnLineCount = 0
	}
}

func (l *ProgressDisplay) draw() {
	const frameInterval = 100 * time.Millisecond
	if len(l.rows) == 0 {
		return
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	var text strings.Builder
	for _, row := range l.rows {
		elapsed := time.Since(row.startTime)
		metrics := "  " + elapsed.Truncate(time.Second).String()
		if cost := l.costByRole[row.Role]; cost > 0 {
			metrics += fmt.Sprintf("  $%.2f", cost)
		}
		line := l.formatLine(Cyan(string(spinner[int(elapsed/frameInterval)%len(spinner)])), row.Event)
		text.WriteString(ansi.Truncate(line, l.out.terminalWidth()-len(metrics)-1, "…") + l.out.render(Dim(metrics)) + "\n")
	}
	l.out.PrintRaw(text.String())
	if l.drawnLineCount = len(l.rows); l.timer != nil {
		l.timer.Stop()
	}
	l.timer = time.AfterFunc(frameInterval, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.erase()
		l.draw()
	})
}
