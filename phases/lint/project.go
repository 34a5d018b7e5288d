package lint

import (
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/shell"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// CheckPlan returns the diagnostics of a plan, including those of its dependencies and stamps.
func CheckPlan(ctx context.Context, p *project.Project, state *store.PlanState) ([]markdown.Diagnostic, error) {
	files, err := p.ListPlans()
	return CheckPlanInGraph(store.NewGraph(p, files), NewCheckout(ctx, p), state), err
}

// CheckPlanInGraph is CheckPlan with a graph and a checkout that many plans can share. A closed plan is not edited any
// more, so its errors are downgraded to warnings.
func CheckPlanInGraph(g *store.Graph, checkout Checkout, state *store.PlanState) []markdown.Diagnostic {
	diagnostics := lintWithGraph(state, g, checkout)
	for i := range diagnostics {
		if !state.State.IsOpen() {
			diagnostics[i].Severity, diagnostics[i].Edits = markdown.Warning, nil
		}
	}
	return diagnostics
}

func lintWithGraph(state *store.PlanState, graph *store.Graph, checkout Checkout) []markdown.Diagnostic {
	plan := state.Written
	diagnostics := CheckPlanText(plan)
	if len(markdown.FilterErrors(plan.Problems)) > 0 {
		return diagnostics
	}
	if shell.Quote(state.ID) != state.ID || strings.HasPrefix(state.ID, "-") { // teddy prints it in commands to run
		diagnostics = append(
			diagnostics,
			plan.Errorf(0, "bad-id", "%q cannot be a plan's id", state.ID).
				WithFix("name the file with letters, digits and -, as in 01-02-PLAN.md"),
		)
	}
	diagnostics = slices.Concat(diagnostics, graph.CheckDependencies(state), checkout.checkPlan(state))
	if state.State == phases.Amending {
		_, frozen := phases.ComputeAmendment(state.Approved, plan, state.Progress)
		diagnostics = append(diagnostics, frozen...)
	}
	if state.State.IsOpen() {
		diagnostics = append(diagnostics, checkStamps(state)...)
	}
	if state.State != phases.Draft { // a fix would invalidate the approval
		for i := range diagnostics {
			diagnostics[i].Edits, diagnostics[i].Fix = nil, strings.TrimSuffix(diagnostics[i].Fix, "; `teddy check --fix` does")
		}
	}
	markdown.SortDiagnostics(diagnostics)
	return diagnostics
}

// The codes of the diagnostics about stamps.
const (
	codeNoReceipt    = "no-receipt"
	codeEditedPlan   = "edited-plan"
	codeAlteredStamp = "altered-stamp"
)

// IsResolvedByApproval reports whether a diagnostic is about a stamp that approving the plan rewrites.
func IsResolvedByApproval(diagnostic markdown.Diagnostic) bool {
	return slices.Contains([]string{codeNoReceipt, codeEditedPlan, codeAlteredStamp}, diagnostic.Code)
}

func checkStamps(state *store.PlanState) []markdown.Diagnostic {
	plan := state.Written
	var diagnostics []markdown.Diagnostic
	if state.HasSummary {
		diagnostics = append(
			diagnostics,
			plan.Warnf(0, "stray-summary", "the plan has a SUMMARY, but it is %s", state.State).
				WithFix("only UNIFY closes a plan; remove "+state.SummaryPath()),
		)
	}
	for _, expected := range state.Progress.Entries() {
		written, ok := plan.Checklist.Entry(expected.Key)
		_, asksToBlock := written.BlockReason()
		switch {
		case written.Stamp == expected.Stamp && (written.Checked || !expected.Checked), asksToBlock && !expected.Checked:
		case state.State == phases.Amending && expected.Key == planfile.ApprovedKey:
			// sync clears this checkbox, so that a person can tick it again.
		case state.State != phases.Draft:
			return append(
				diagnostics,
				plan.Warnf(written.Offset, codeAlteredStamp, "the stamp of %q is not the one that teddy wrote", expected.Label).
					WithFix("`teddy sync` restores it"),
			)
		case ok && state.Edited:
			return append(
				diagnostics,
				plan.Warnf(written.Offset, codeEditedPlan, "the plan was edited after it was approved").WithFix("approve it again"),
			)
		case ok:
			return append(
				diagnostics,
				plan.Warnf(written.Offset, codeNoReceipt, "this clone has no receipt for the stamp, so it authorises nothing").
					WithFix("`teddy approve "+state.ID+"` approves the plan here"),
			)
		}
	}
	return diagnostics
}
