package phases

import (
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/mdstate/workflowfile"
)

// The built-in gates of a ticket's lifecycle. Any other gate is a command.
const (
	GateWorkspace Gate = "workspace" // the workspace is provisioned
	GateReady     Gate = "ready"     // its servers pass their health checks
	GateCommits   Gate = "commits"   // there is committed work, and no finding is open
	GatePlans     Gate = "plans"     // like GateCommits, and a unified plan produced the work
	GateTests     Gate = "tests"
	GateReview    Gate = "review"
	GatePerson    Gate = "person" // a person confirms the transition
	GateShip      Gate = "ship"
	GateMerged    Gate = "merged"
)

// BuiltInGates lists the lifecycle gates that are not commands.
var BuiltInGates = []Gate{
	GateWorkspace,
	GateReady,
	GateCommits,
	GatePlans,
	GateTests,
	GateReview,
	GatePerson,
	GateShip,
	GateMerged,
}

// Command returns the shell command of a command gate, and false for a built-in gate.
func (g Gate) Command() (string, bool) { return strings.CutPrefix(string(g), "$ ") }

// Lifecycle is the Machine of a ticket. The Event of each transition is its target stage.
type Lifecycle struct{ Machine }

// NewLifecycle builds a Lifecycle from the rows of a stage table. rows must not be empty.
func NewLifecycle(rows []workflowfile.StageRow) Lifecycle {
	var machine Machine
	for _, row := range rows {
		transition := Transition{From: State(row.From.Value), Event: Event(row.To.Value), To: State(row.To.Value)}
		for _, gate := range row.Gates {
			if gate.IsCommand {
				gate.Value = "$ " + gate.Value
			}
			transition.Gates = append(transition.Gates, Gate(gate.Value))
		}
		machine = append(machine, transition)
	}
	return Lifecycle{machine}
}

// HasGate reports whether the transition has any of gates.
func (t Transition) HasGate(gates ...Gate) bool {
	return slices.ContainsFunc(t.Gates, func(g Gate) bool { return slices.Contains(gates, g) })
}

// FormatGates formats the transition's gates as they appear in a stage table and in a stamp.
func (t Transition) FormatGates() string {
	names := make([]string, len(t.Gates))
	for i, gate := range t.Gates {
		names[i] = string(gate)
		if command, ok := gate.Command(); ok {
			names[i] = markdown.FormatCodeSpan(command)
		}
	}
	return strings.Join(names, ", ")
}

// InitialStage returns the stage of a new ticket.
func (l Lifecycle) InitialStage() State { return l.Machine[0].From }

// Stages lists every stage: those of the default path first, then the others.
func (l Lifecycle) Stages() []State {
	stages := l.DefaultPath(l.InitialStage())
	for _, transition := range l.Machine {
		for _, stage := range []State{transition.From, transition.To} {
			if !slices.Contains(stages, stage) {
				stages = append(stages, stage)
			}
		}
	}
	return stages
}

// FindDefaultTransition returns the first transition out of the stage from, which a ticket takes unless another
// is requested. A final stage has none.
func (l Lifecycle) FindDefaultTransition(from State) (Transition, bool) {
	if index := slices.IndexFunc(l.Machine, func(t Transition) bool { return t.From == from }); index >= 0 {
		return l.Machine[index], true
	}
	return Transition{}, false
}

// DefaultPath returns from, followed by the stages that default transitions reach from it.
func (l Lifecycle) DefaultPath(from State) []State {
	stages := []State{from}
	transition, ok := l.FindDefaultTransition(from)
	for ok && !slices.Contains(stages, transition.To) {
		stages = append(stages, transition.To)
		transition, ok = l.FindDefaultTransition(transition.To)
	}
	return stages
}

// FindTransitionWithGate returns the first transition that has any of gates, or the zero Transition.
func (l Lifecycle) FindTransitionWithGate(gates ...Gate) Transition {
	if index := slices.IndexFunc(l.Machine, func(t Transition) bool { return t.HasGate(gates...) }); index >= 0 {
		return l.Machine[index]
	}
	return Transition{}
}

// FindPath returns the transitions between two stages: the default path if it reaches to, otherwise the shortest
// path.
func (l Lifecycle) FindPath(from, to State) ([]Transition, bool) {
	isOnDefaultPath := slices.Contains(l.DefaultPath(from), to)
	path, ok := l.FindShortestPaths(from, func(transition Transition) bool {
		defaultTransition, _ := l.FindDefaultTransition(transition.From)
		return !isOnDefaultPath || defaultTransition.To == transition.To
	})[to]
	return path, ok
}

// FindShortestPaths returns the shortest path to each stage that is reachable through allowed transitions.
func (l Lifecycle) FindShortestPaths(from State, allowed func(Transition) bool) map[State][]Transition {
	paths := map[State][]Transition{from: nil}
	for queue := []State{from}; len(queue) > 0; queue = queue[1:] {
		for _, transition := range l.Machine {
			if _, seen := paths[transition.To]; transition.From == queue[0] && !seen && allowed(transition) {
				paths[transition.To], queue = append(slices.Clip(paths[transition.From]), transition), append(queue, transition.To)
			}
		}
	}
	return paths
}

// ImportedGates replaces the gate list in the stamp of a stage that was passed in another tool.
const ImportedGates = "elsewhere"

// LifecycleState is the result of replaying a ticket's stamps.
type LifecycleState struct {
	Stage             State
	Transitions       []Transition                  // the transitions taken
	ValidStamps       []ticketfile.TransitionRecord // the valid stamps
	InvalidatedStamps []ticketfile.TransitionRecord // the stamps recorded for another tree or other gates
}

// HasPassedGate reports whether a transition with a valid stamp has any of gates.
func (s LifecycleState) HasPassedGate(gates ...Gate) bool {
	return slices.ContainsFunc(s.Transitions, func(transition Transition) bool { return transition.HasGate(gates...) })
}

// IsTreeBound reports whether a change of the tree would invalidate the stamp of transition, if it were taken next.
func (s LifecycleState) IsTreeBound(transition Transition) bool {
	return !s.HasPassedGate(GateMerged) && !transition.HasGate(GateMerged) &&
		(transition.HasGate(GateTests, GateReview, GateShip) ||
			s.HasPassedGate(GatePlans, GateCommits, GateTests, GateReview))
}

// ReplayTransitions replays stamps on the current stage table, so that a stage added later is not skipped. tree
// is the ticket's current tree hash. Stamps up to the one that passed GateMerged are never invalidated.
func (l Lifecycle) ReplayTransitions(stamps []ticketfile.TransitionRecord, tree string) LifecycleState {
	state := LifecycleState{Stage: l.InitialStage()}
	if index := slices.IndexFunc(stamps, func(stamp ticketfile.TransitionRecord) bool {
		return stamp.To == "" || slices.Contains(strings.Split(stamp.Gates, ", "), string(GateMerged))
	}); index >= 0 {
		state.Stage, state.ValidStamps = State(stamps[index].To), stamps[:index+1]
		state.Transitions = []Transition{{Gates: []Gate{GateMerged}}}
		if last := stamps[len(stamps)-1]; last.To == "" {
			return LifecycleState{Stage: State(last.Stage), ValidStamps: stamps, Transitions: state.Transitions}
		}
		stamps = stamps[index+1:]
	}
	state.ValidStamps = slices.Clone(state.ValidStamps)
	for ; len(stamps) > 0 && State(stamps[0].Stage) == state.Stage; stamps = stamps[1:] {
		stamp := stamps[0]
		transition, ok := l.Find(state.Stage, Event(stamp.To))
		if !ok {
			transition, ok = l.FindDefaultTransition(state.Stage)
		}
		if !ok || stamp.Gates != ImportedGates && stamp.Gates != markdown.SanitizeStampText(transition.FormatGates()) ||
			state.IsTreeBound(transition) && (tree == "" || stamp.Tree != tree) {
			break
		}
		stamp.To = string(transition.To)
		state.Stage, state.Transitions, state.ValidStamps = transition.To, append(
			state.Transitions,
			transition,
		), append(
			state.ValidStamps,
			stamp,
		)
	}
	state.InvalidatedStamps = stamps
	return state
}
