package project

import (
	"fmt"
)

// Event is a progress report of a long-running operation.
type Event struct {
	Kind EventKind `json:"kind"`
	Role string    `json:"role,omitempty"`
	Task int       `json:"task,omitzero"`
	Text string    `json:"text"`
	Cost float64   `json:"cost,omitzero"` // US dollars spent since the role's last event
}

// EventKind is the status that an Event reports.
type EventKind string

// The kinds of event. A role's Working lasts until its next event.
const (
	Working   EventKind = "working"
	Succeeded EventKind = "succeeded"
	Failed    EventKind = "failed"
	Notice    EventKind = "noticed"
)

// Warn reports a non-fatal warning.
func (p *Project) Warn(format string, args ...any) {
	p.Report(Event{Kind: Notice, Text: fmt.Sprintf(format, args...)})
}
