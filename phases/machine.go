// Package phases holds the rules of the loop: a table-driven state machine, the gates on its transitions, and
// task scheduling. It is pure; its subpackages perform the side effects.
package phases

import (
	"fmt"
	"slices"
)

// State is a state of a Machine.
type State string

// Event triggers a transition of a Machine.
type Event string

// Gate names a condition on a transition.
type Gate string

// Transition is a row of a Machine's table.
type Transition struct {
	From  State
	Event Event
	To    State
	Gates []Gate // checked in order
}

// Machine is a table of transitions. A transition that it does not list is invalid.
type Machine []Transition

// Checks maps each gate to its check function. A check has no side effects.
type Checks map[Gate]func() error

// InvalidTransitionError is the error for an Event that has no transition from the state From.
type InvalidTransitionError struct {
	From  State
	Event Event
}

func (e InvalidTransitionError) Error() string {
	return fmt.Sprintf("cannot %s when %s", e.Event, e.From)
}

// Find returns the transition for event in the state from.
func (m Machine) Find(from State, event Event) (Transition, bool) {
	if index := slices.IndexFunc(m, func(t Transition) bool { return t.From == from && t.Event == event }); index >= 0 {
		return m[index], true
	}
	return Transition{}, false
}

// GateResults is the proof that every gate of a transition has passed. Only Evaluate
// returns a valid one, and the store records no transition without it.
type GateResults struct{ transition Transition }

// Transition returns the transition whose gates passed. It is zero if none was evaluated.
func (r GateResults) Transition() Transition { return r.transition }

// Evaluate checks every gate of the transition for an event, in order. A gate without a
// check fails, so no caller can skip one.
func (m Machine) Evaluate(from State, event Event, checks Checks) (GateResults, error) {
	if err := m.Precheck(from, event, checks); err != nil {
		return GateResults{}, err
	}
	transition, _ := m.Find(from, event)
	for _, gate := range transition.Gates {
		if checks[gate] == nil {
			return GateResults{}, fmt.Errorf("the gate %q of the event %q has no check", gate, event)
		}
	}
	return GateResults{transition}, nil
}

// Precheck is Evaluate for only those gates that have a check, so that an operation can be
// refused before it does the work whose results the others need. It authorises nothing.
func (m Machine) Precheck(from State, event Event, checks Checks) error {
	transition, ok := m.Find(from, event)
	if !ok {
		return InvalidTransitionError{from, event}
	}
	for _, gate := range transition.Gates {
		if check := checks[gate]; check != nil {
			if err := check(); err != nil {
				return err
			}
		}
	}
	return nil
}
