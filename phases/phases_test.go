package phases_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate/planfile"
	"teddy/phases"
)

func parsePlan(specs ...string) *planfile.Plan {
	return planfile.Parse(plantest.Path("01-01"), []byte(plantest.Plan("01-01", specs...)))
}

// reachableStates lists the states that are reachable from Draft without passing excludedGate.
func reachableStates(excludedGate phases.Gate) []phases.State {
	states := []phases.State{phases.Draft}
	for i := 0; i < len(states); i++ {
		for _, t := range phases.PlanMachine {
			if t.From == states[i] && !slices.Contains(t.Gates, excludedGate) && !slices.Contains(states, t.To) {
				states = append(states, t.To)
			}
		}
	}
	return states
}

func TestNoPathBypassesAGate(t *testing.T) {
	for _, gate := range []phases.Gate{
		phases.GateWellFormed, phases.GateConfirmed, phases.GateNoOtherActivePlan, phases.GateConfigApproved,
	} {
		if slices.Contains(reachableStates(gate), phases.Applying) {
			t.Errorf("work can start without the gate %q", gate)
		}
	}
	for _, transition := range phases.PlanMachine {
		if transition.Event == phases.Unify &&
			(!slices.Contains(transition.Gates, phases.GateVerified) ||
				!slices.Contains(transition.Gates, phases.GateConfirmed)) {
			t.Errorf("work can land unreviewed or unverified: %v", transition)
		}
	}
	if got := reachableStates("none"); len(got) != 7 {
		t.Errorf("only %v can be reached", got)
	}
}

func TestGateWithoutCheckFails(t *testing.T) {
	pass := func() error { return nil }
	results, err := phases.PlanMachine.Evaluate(phases.Draft, phases.Approve, phases.Checks{phases.GateConfirmed: pass})
	if err == nil || results.Transition().To != "" {
		t.Errorf("got %v, %v", results, err)
	}
	_, err = phases.PlanMachine.Evaluate(phases.Draft, phases.Unify, nil)
	if _, ok := errors.AsType[phases.InvalidTransitionError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestTaskDependencies(t *testing.T) {
	schedule := phases.NewSchedule(
		parsePlan(
			"a:1:1",
			"b:1:2",
			`raw=<task type="checkpoint:human-verify"></task>`,
			"a:2:4",
			"b:2 after=1:5",
			`c:3 after="":6`,
		),
	)
	for id, expected := range map[int][]int{1: nil, 2: nil, 3: {1, 2}, 4: {1, 2, 3}, 5: {1, 2}, 6: nil} {
		if got := schedule.Dependencies(id); !slices.Equal(got, expected) {
			t.Errorf("task %d waits for %v, expected %v", id, got, expected)
		}
	}
}

func TestOverlap(t *testing.T) {
	for pair, expected := range map[string]bool{
		"a.go a.go": true, "src/ src/a/b.go": true, "src src/a.go": true, "src/* src/a/b.go": true, "**/*.go docs/": true,
		"src/*.go src/a*": true, "src/**/x.ts src/a/**": true, "*.{js,ts} a.ts": true, "src src/*.go": true,
		"a.go b.go": false, "src/ src2/a": false, "**/*.go **/*.md": false, "**/*.go README.md": false,
		"**/*.go Makefile":      false,
		"src/*.go src/api/x.go": false, "a/*_test.go a/*.ts": false, "app/[id]/x app/i/x": false,
	} {
		if a, b, _ := strings.Cut(
			pair,
			" ",
		); phases.PatternsOverlap(a, b) != expected ||
			phases.PatternsOverlap(b, a) != expected {
			t.Errorf("Overlap(%s) is not %v", pair, expected)
		}
	}
}

func TestPatternsMatchingSameFileOverlap(t *testing.T) {
	// Each pattern is generated from the file path, by replacing its segments with wildcards.
	rapid.Check(t, func(t *rapid.T) {
		directories := rapid.SliceOfN(rapid.SampledFrom([]string{"src", "api", "[id]"}), 0, 3).Draw(t, "directories")
		file := strings.Join(append(slices.Clone(directories), "main.go"), "/")
		drawPattern := func(label string) string {
			var parts []string
			for _, directory := range directories {
				parts = append(parts, rapid.SampledFrom([]string{directory, "*", "**", "{x," + directory + "}"}).Draw(t, label))
			}
			return strings.Join(
				append(parts, rapid.SampledFrom([]string{"main.go", "*.go", "m?in.*", "*", "**"}).Draw(t, label)),
				"/",
			)
		}
		a, b := drawPattern("a"), drawPattern("b")
		if !phases.MatchesPath(a, file) || !phases.MatchesPath(b, file) ||
			!phases.PatternsOverlap(a, b) {
			t.Fatalf("%s and %s must both match %s, and overlap", a, b, file)
		}
	})
}

func TestTaskFileAccess(t *testing.T) {
	plan := parsePlan(
		"api:1:api/a.go, go.lock",
		"web:1:web/**",
		"api:2:api/b.go",
		"protect=*.lock",
		"protect=docs/ (except typos)",
	)
	for file, expected := range map[string]phases.Access{
		"api/a.go": phases.Declared, "api/b.go": phases.Undeclared, "new.txt": phases.Undeclared,
		"../other/x": phases.Undeclared,
		"docs/x.md":  phases.AmbiguouslyProtected, "web/x.ts": phases.OwnedByOtherRole, "go.lock": phases.Protected,
		"deep/er/y.lock": phases.Protected,
	} {
		if got := phases.CheckAccess(plan, plan.Tasks[0], file); got.Access != expected {
			t.Errorf("%s: %+v, expected access %d", file, got, expected)
		}
	}
}
