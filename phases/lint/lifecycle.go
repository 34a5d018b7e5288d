package lint

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"teddy/mdstate/markdown"
	"teddy/mdstate/ticketfile"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
)

// CheckLifecycle returns the diagnostics of the stage table rows in workflow. rows must not be empty.
func CheckLifecycle(workflow *workflowfile.Workflow, rows []workflowfile.StageRow) []markdown.Diagnostic {
	lifecycle := phases.NewLifecycle(rows)
	var diagnostics []markdown.Diagnostic
	for i, row := range rows {
		diagnostics = append(diagnostics, lintRow(workflow, row, rows[:i])...)
	}
	if len(diagnostics) > 0 {
		return diagnostics
	}
	isDeadEnd := func(d markdown.Diagnostic) bool { return d.Code == "dead-end" }
	allowAll := func(phases.Transition) bool { return true }
	reachable, finalStages := lifecycle.FindShortestPaths(lifecycle.InitialStage(), allowAll), findFinalStages(lifecycle)
	for _, stage := range lifecycle.Stages() {
		offset := findStageOffset(rows, stage)
		_, hasOutgoing := lifecycle.FindDefaultTransition(stage)
		defaultPath := lifecycle.DefaultPath(stage)
		last, hasCycle := lifecycle.FindDefaultTransition(defaultPath[len(defaultPath)-1])
		if _, ok := reachable[stage]; !ok {
			diagnostics = append(
				diagnostics,
				workflow.Errorf(offset, "unreachable-stage", "no transition path from the stage %s to the stage %s",
					lifecycle.InitialStage(), stage).
					WithFix("put it in the To column of the stage before it"),
			)
		} else if !hasOutgoing && !slices.Contains(finalStages, stage) {
			diagnostics = append(
				diagnostics,
				workflow.Errorf(offset, "dead-end", "the stage %s has no outgoing transition", stage).WithFix("add a row from it"),
			)
		} else if hasCycle && last.To == stage && !slices.ContainsFunc(diagnostics, isDeadEnd) {
			diagnostics = append(
				diagnostics,
				workflow.Errorf(offset, "dead-end",
					"the default transitions from %s form a cycle, and never reach a final stage", stage).
					WithFix("put the row that leaves the cycle first"),
			)
		}
	}
	for _, requiredGate := range []phases.Gate{phases.GateTests, phases.GateReview} {
		ungatedPaths := lifecycle.FindShortestPaths(
			lifecycle.InitialStage(),
			func(row phases.Transition) bool { return !row.HasGate(requiredGate) },
		)
		for i, row := range lifecycle.Machine {
			if _, isUngated := ungatedPaths[row.From]; isUngated && row.HasGate(phases.GateShip) {
				diagnostics = append(
					diagnostics,
					workflow.Errorf(rows[i].From.Offset, "unguarded-ship",
						"a ticket could reach the gate ship without the gate %s", requiredGate).
						WithFix(fmt.Sprintf("put %s in an earlier row", requiredGate)),
				)
			}
		}
	}
	markdown.SortDiagnostics(diagnostics)
	return diagnostics
}

func lintRow(
	workflow *workflowfile.Workflow,
	row workflowfile.StageRow,
	earlier []workflowfile.StageRow,
) []markdown.Diagnostic {
	var diagnostics []markdown.Diagnostic
	for _, stage := range []markdown.LocatedText{row.From, row.To} {
		if stage.Value == "" || unicode.IsDigit(rune(stage.Value[0])) || stage.Value == ticketfile.ClosedKey {
			diagnostics = append(
				diagnostics,
				workflow.Errorf(stage.Offset, "bad-stage", "%q cannot name a stage", stage.Value).
					WithFix("start it with a letter; closed is reserved"),
			)
		}
	}
	if slices.ContainsFunc(earlier, func(r workflowfile.StageRow) bool {
		return r.From.Value == row.From.Value && r.To.Value == row.To.Value
	}) {
		diagnostics = append(
			diagnostics,
			workflow.Errorf(row.From.Offset, "duplicate-row", "an earlier row also has the transition from %s to %s",
				row.From.Value, row.To.Value).
				WithFix("list all its gates in one row, with commas"),
		)
	}
	names := make([]string, len(phases.BuiltInGates))
	for i, gate := range phases.BuiltInGates {
		names[i] = string(gate)
	}
	for i, gate := range row.Gates {
		switch builtIn := slices.Contains(names, gate.Value); {
		case !gate.IsCommand && !builtIn:
			diagnostics = append(
				diagnostics,
				workflow.Errorf(gate.Offset, "unknown-gate", "there is no gate %q", gate.Value).
					WithFix("use one of "+strings.Join(names, ", ")+", or put a command in backticks"),
			)
		case gate.IsCommand && builtIn:
			diagnostics = append(
				diagnostics,
				workflow.Errorf(gate.Offset, "unknown-gate", "in backticks, %s would run as a command", gate.Value).
					WithFix("remove the backticks for the built-in gate"),
			)
		case gate.Value == string(phases.GateShip) && i < len(row.Gates)-1:
			diagnostics = append(
				diagnostics,
				workflow.Errorf(gate.Offset, "late-gate", "the gate %s would be checked only after the push", row.Gates[i+1]).
					WithFix("put ship last"),
			)
		}
	}
	return diagnostics
}

// findFinalStages lists the stages that need no outgoing transition: those after GateMerged or, in a table
// without that gate, the last stage that has none.
func findFinalStages(lifecycle phases.Lifecycle) []phases.State {
	var last, merged []phases.State
	for _, row := range lifecycle.Machine {
		if _, hasOutgoing := lifecycle.FindDefaultTransition(row.To); !hasOutgoing {
			last = []phases.State{row.To}
		}
		if row.HasGate(phases.GateMerged) {
			for stage := range lifecycle.FindShortestPaths(row.To, func(phases.Transition) bool { return true }) {
				merged = append(merged, stage)
			}
		}
	}
	if merged == nil {
		return last
	}
	return merged
}

func findStageOffset(rows []workflowfile.StageRow, stage phases.State) int {
	index := slices.IndexFunc(rows, func(r workflowfile.StageRow) bool { return r.From.Value == string(stage) })
	if index >= 0 {
		return rows[index].From.Offset
	}
	index = slices.IndexFunc(rows, func(r workflowfile.StageRow) bool { return r.To.Value == string(stage) })
	return rows[index].To.Offset
}
