package phases_test

import (
	"errors"
	"maps"
	"testing"

	"teddy/phases"
)

func TestEveryGateCanRefuseItsTransition(t *testing.T) {
	errRefused := errors.New("refused")
	for _, transition := range phases.PlanMachine {
		passing := phases.Checks{}
		for _, gate := range transition.Gates {
			passing[gate] = func() error { return nil }
		}
		if results, err := phases.PlanMachine.Evaluate(
			transition.From,
			transition.Event,
			passing,
		); err != nil ||
			results.Transition().To != transition.To {
			t.Errorf("%v: got %v, %v", transition, results, err)
		}
		for _, gate := range transition.Gates {
			for name, check := range map[string]func() error{"failing": func() error { return errRefused }, "missing": nil} {
				checks := maps.Clone(passing)
				checks[gate] = check
				if results, err := phases.PlanMachine.Evaluate(
					transition.From,
					transition.Event,
					checks,
				); err == nil ||
					results.Transition().To != "" {
					t.Errorf("%v passed with a %s check for %q", transition, name, gate)
				}
			}
		}
	}
}

func TestActionString(t *testing.T) {
	for expected, action := range map[string]phases.Action{
		`teddy task block 3 --reason "WHY"`: phases.OpBlockTask.ForTask(3).WithReasonPlaceholder(),
		`teddy plan '$(rm x); it'`:          phases.OpNewPlan.Action("$(rm x); it"),
		`teddy -C 'a b' rollback 01 --undo`: phases.OpRollback.Action("01").WithSwitch("undo").
			InDirectory("a b").InDirectory("other"),
		`git -C 'a b' status`: phases.ShellAction("git status").InDirectory("a b"),
	} {
		if got := action.String(); got != expected {
			t.Errorf("got %s, expected %s", got, expected)
		}
	}
}
