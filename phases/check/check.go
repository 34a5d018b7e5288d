// Package check lints a project's files. Linting takes no lock and runs no command.
package check

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/flowsfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/statefile"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/flows"
	"teddy/phases/lint"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/ticket"
)

// LintProject lints every open plan, and the project's other files.
func LintProject(ctx context.Context, p *project.Project) ([]markdown.Diagnostic, error) {
	return LintProjectExcept(ctx, p, func(mdstate.PlanFile) bool { return false })
}

// LintProjectExcept is LintProject without reading the plans for which isClosed returns true.
func LintProjectExcept(
	ctx context.Context,
	p *project.Project,
	isClosed func(mdstate.PlanFile) bool,
) ([]markdown.Diagnostic, error) {
	files, err := p.ListPlans()
	if err != nil {
		return nil, err
	}
	diagnostics, errs := make([][]markdown.Diagnostic, len(files)), make([]error, len(files))
	checker, graph := New(ctx, p), store.NewGraph(p, files)
	err = store.ForEachPlan(
		ctx,
		p,
		slices.DeleteFunc(slices.Clone(files), isClosed),
		store.SkipUnified,
		func(i int, state *store.PlanState, err error) {
			if err == nil && state.State.IsOpen() {
				diagnostics[i], err = checker.lintPlan(graph, state)
			}
			if err != nil {
				diagnostics[i], errs[i] = asDiagnostics(err)
			}
		},
	)
	if err = errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	all := slices.Concat(slices.Concat(diagnostics...), lint.FindDuplicatePlans(files), lint.FindDuplicatePhases(files))
	ticketFiles, err := ticket.ListLintFiles(p)
	if err != nil {
		return nil, err
	}
	otherFiles := append(slices.Clip(ticketFiles),
		mdstate.ConfigFile, mdstate.WorkflowFile, mdstate.FlowsFile, mdstate.StateFile, mdstate.RoadmapFile)
	for _, file := range otherFiles {
		src, err := p.Read(file)
		var fileDiagnostics []markdown.Diagnostic
		if err == nil {
			fileDiagnostics, err = checker.LintFile(ctx, file, src)
		}
		if err != nil {
			if fileDiagnostics, err = asDiagnostics(err); err != nil {
				return nil, err
			}
		}
		all = append(all, fileDiagnostics...)
	}
	markdown.SortDiagnostics(all)
	return slices.CompactFunc(all, func(a, b markdown.Diagnostic) bool { return a.Error() == b.Error() }), nil
}

func asDiagnostics(err error) ([]markdown.Diagnostic, error) {
	if diagnostic, ok := errors.AsType[markdown.Diagnostic](err); ok {
		return []markdown.Diagnostic{diagnostic}, nil
	}
	return nil, err
}

// Checker lints files of a project. It caches the plan list and the installed skills, so it is valid only while
// no file is added or removed.
type Checker struct {
	project      *project.Project
	loadGraph    func() (*store.Graph, error) // of every plan
	loadFlows    func() (*flows.Project, error)
	checkout     lint.Checkout
	hasFlowsFile bool // the project has a FLOWS.md
}

// New returns a Checker.
func New(ctx context.Context, p *project.Project) Checker {
	graph := func() (*store.Graph, error) {
		files, err := p.ListPlans()
		return store.NewGraph(p, files), err
	}
	return Checker{
		p,
		sync.OnceValues(graph),
		sync.OnceValues(p.LoadFlows),
		lint.NewCheckout(ctx, p),
		p.Exists(mdstate.FlowsFile),
	}
}

func (c Checker) lintPlan(graph *store.Graph, state *store.PlanState) ([]markdown.Diagnostic, error) {
	diagnostics := lint.CheckPlanInGraph(graph, c.checkout, state)
	if !state.State.IsOpen() || !c.hasFlowsFile && len(state.Written.Skills) == 0 {
		return diagnostics, nil
	}
	skills, err := c.loadFlows()
	if err != nil {
		return nil, err
	}
	diagnostics = append(diagnostics, skills.LintPlan(state.Written)...)
	markdown.SortDiagnostics(diagnostics)
	return diagnostics, nil
}

// LintFile lints one file of a project with src as its content.
func LintFile(ctx context.Context, p *project.Project, file string, src []byte) ([]markdown.Diagnostic, error) {
	return New(ctx, p).LintFile(ctx, file, src)
}

// LintFile lints file with src as its content.
func (c Checker) LintFile(ctx context.Context, file string, src []byte) ([]markdown.Diagnostic, error) {
	p := c.project
	switch {
	case slices.Contains(store.ViewFiles, file):
		return lintView(ctx, p, file, src)
	case file == mdstate.FlowsFile && src != nil:
		skills, err := p.LoadFlows()
		if err != nil {
			return nil, err
		}
		skills.File = flowsfile.Parse(file, src)
		return skills.Lint(), nil
	case !mdstate.IsPlanPath(file) || !phases.MatchesPath(mdstate.PhasesDir, file):
		return append(lintByFileName(file, src), ticket.Lint(ctx, p, file, src)...), nil
	}
	state, err := store.LoadPlanText(ctx, p, p.PlanFileAt(file), src)
	if err != nil {
		return nil, err
	}
	graph, err := c.loadGraphFor(state)
	if err != nil {
		return nil, err
	}
	diagnostics, err := c.lintPlan(graph, state)
	for _, other := range graph.FindByID(state.ID) {
		if other.Path != file {
			diagnostics = append(diagnostics, lint.NewDuplicatePlanError(state.PlanFile, other))
		}
	}
	return diagnostics, err
}

// loadGraphFor returns the graph of the plan's own phase or, if the plan has dependencies, of all plans.
func (c Checker) loadGraphFor(state *store.PlanState) (*store.Graph, error) {
	if len(state.Written.DependsOn) > 0 {
		return c.loadGraph()
	}
	files, err := c.project.ListPlansOfPhase(state.Phase())
	return store.NewGraph(c.project, files), err
}

// LintStandaloneFile lints file without a project. The file name determines its format.
func LintStandaloneFile(ctx context.Context, file string, src []byte) []markdown.Diagnostic {
	return append(lintByFileName(file, src), ticket.Lint(ctx, nil, file, src)...)
}

func lintByFileName(file string, src []byte) []markdown.Diagnostic {
	switch name := strings.ToUpper(path.Base(file)); {
	case name == "CONFIG.MD":
		config := configfile.Parse(file, src)
		config.TriggerCommands()
		config.LintHooks()
		return config.Problems
	case name == "WORKFLOW.MD":
		return workflowfile.Parse(file, src).Problems
	case strings.HasSuffix(name, "SUMMARY.MD"):
		return nil
	case slices.Contains([]string{"STATE.MD", "ROADMAP.MD", "PROJECT.MD", "FLOWS.MD"}, name),
		phases.MatchesPath(mdstate.Dir, file) && !mdstate.IsPlanPath(file),
		slices.Contains([]string{path.Base(mdstate.TicketsDir), path.Base(mdstate.OverlaysDir)}, path.Base(path.Dir(file))):
		return markdown.Parse(file, src).Problems
	}
	return lint.CheckPlanText(planfile.Parse(file, src))
}

func lintView(ctx context.Context, p *project.Project, file string, src []byte) ([]markdown.Diagnostic, error) {
	if p.IsTicketWorktree() {
		return nil, nil
	} else if src == nil {
		return []markdown.Diagnostic{
			{
				SourceLocation: markdown.StartOfFile(file),
				Severity:       markdown.Warning,
				Code:           "missing-file",
				Message:        "the file is missing",
				Fix:            "`teddy init` writes it",
			},
		}, nil
	}
	views, err := store.NewViews(ctx, p, nil, nil)
	if err != nil {
		return nil, err
	}
	doc, edits, err := views.ComputeEdits(ctx, file, src)
	diagnostics := doc.Problems
	if len(edits) > 0 {
		first := slices.MinFunc(edits, func(a, b markdown.Edit) int { return a.Start - b.Start })
		excerpt := func(text string) string { return markdown.Truncate(markdown.ToSingleLine(text), 60) }
		actual, expected := excerpt(doc.Text(first.Span)), excerpt(first.Text)
		diagnostics = append(
			diagnostics,
			doc.Warnf(first.Start, "stale-view", "the view has %q, but the state of the plans gives %q", actual, expected).
				WithFix("`teddy check --fix` repairs it", edits...),
		)
	}
	if file == mdstate.StateFile && !(statefile.State{Doc: doc}).HasPosition() {
		diagnostics = append(
			diagnostics,
			doc.Warnf(0, "no-position", "there is no Current Position section, so teddy shows nothing here").
				WithFix("add `## Current Position` with `Plan:` and `Status:` lines"),
		)
	}
	return diagnostics, err
}
