package reconcile

import (
	"fmt"
	"time"

	"teddy/mdstate/markdown"
	"teddy/phases"
)

// Kind is the type of an Event.
type Kind string

// The kinds of event.
const (
	Ready              Kind = "ready"     // the watcher has started
	Linted             Kind = "checked"   // a file was linted
	Requested          Kind = "requested" // a tick's request was started
	Refused            Kind = "refused"   // a tick was reverted
	Ignored            Kind = "ignored"   // a tick came from git
	PlanStateChanged   Kind = "state"     // a plan changed state
	TaskStatusChanged  Kind = "task"
	TicketStageChanged Kind = "ticket"
	Resolved           Kind = "resolved" // merge conflicts in a view were resolved
	Updated            Kind = "updated"  // a Progress list or a view was regenerated
	Repaired           Kind = "repaired" // an incorrect stamp or view was restored
	Progress           Kind = "progress" // a step of a long-running operation
	Notice             Kind = "notice"
	Waiting            Kind = "waiting" // blocked by git or by a partially written file
	TriggerRan         Kind = "ran"     // an `on` command of CONFIG.md succeeded
	Failed             Kind = "failed"
	Stopped            Kind = "stopped"
)

// Event reports a change that a Reactor observed or made.
type Event struct {
	Kind        Kind                  `json:"event"`
	Time        time.Time             `json:"time"`
	Message     string                `json:"message"`
	File        string                `json:"file,omitempty"`
	Line        int                   `json:"line,omitzero"`
	Plan        string                `json:"plan,omitempty"`
	Task        int                   `json:"task,omitzero"`
	Ticket      string                `json:"ticket,omitempty"`
	From        string                `json:"from,omitempty"`
	To          string                `json:"to,omitempty"`
	Code        phases.Code           `json:"code,omitempty"`
	Next        phases.Action         `json:"next,omitzero"`
	Output      string                `json:"output,omitempty"`
	Commands    []string              `json:"commands,omitempty"` // the commands that an approval authorises
	Diagnostics []markdown.Diagnostic `json:"diagnostics,omitzero"`
}

func newEventf(kind Kind, format string, args ...any) Event {
	return Event{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// withRefusal returns e with the message, code, next action, output and diagnostics of refusal.
func (e Event) withRefusal(refusal *phases.Refusal) Event {
	e.Message, e.Code, e.Next = refusal.Message, refusal.Code, refusal.Next
	e.Output, e.Diagnostics = refusal.Output, refusal.Diagnostics
	return e
}

func toRefusal(err error) *phases.Refusal {
	if refusal := phases.AsRefusal(err); refusal != nil || err == nil {
		return refusal
	}
	return &phases.Refusal{Code: phases.CodeFailed, Message: err.Error()}
}
