package board

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/check"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

type planView struct {
	status.Chart
	Objective                string
	Steps                    []loopStep
	Problems                 window[markdown.Diagnostic]
	ErrorCount, WarningCount int
	Layout                   graphLayout
	Task                     *taskView
	Criteria                 []phases.CriterionResult
	TotalUsage               phases.Usage
	Costs                    []costRow
}

// loopStep is PLAN, APPLY or UNIFY.
type loopStep struct{ Name, Status, Caption string }

type costRow struct {
	status.CostRow
	Percent int // relative to the largest row
}

func newPlanView(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	location pageLocation,
) (*planView, error) {
	v := &planView{
		Chart:      status.NewChart(ctx, p, state),
		Objective:  summarizeObjective(state.Written),
		TotalUsage: phases.SumUsage(state.Progress.Tasks...),
		Costs:      buildCostRows(state),
	}
	v.Steps = buildLoopSteps(state)
	selected := selectTask(v.Chart, location.Task)
	v.Layout = layOutGraph(v.Chart, selected, location)
	if task := state.Plan().Task(selected); task != nil {
		v.Task = newTaskView(ctx, p, state, *task, v.ByID[selected], location.Key != "")
	}
	if !state.State.IsOpen() {
		summary, err := p.Read(state.SummaryPath())
		v.Criteria = readRecordedCriteria(state, markdown.Parse(state.SummaryPath(), summary))
		return v, err
	}
	v.Criteria = evaluateOpenCriteria(state)
	problems, err := check.LintFile(ctx, p, state.Path, state.Written.Src)
	v.Problems, v.ErrorCount = windowAround(problems, 0), len(markdown.FilterErrors(problems))
	v.WarningCount = len(problems) - v.ErrorCount
	return v, err
}

// summarizeObjective is the first paragraph of the objective.
func summarizeObjective(plan *planfile.Plan) string {
	var lines []string
	for line := range strings.Lines(plan.Objective.Value) {
		if strings.TrimSpace(line) != "" && line[0] != '#' {
			lines = append(lines, line)
		} else if lines != nil {
			break
		}
	}
	if text := markdown.Truncate(markdown.ToSingleLine(strings.Join(lines, " ")), 400); text != plan.Title {
		return text
	}
	return ""
}

func buildLoopSteps(state *store.PlanState) []loopStep {
	steps := []loopStep{{Name: "Plan"}, {Name: "Apply"}, {Name: "Unify"}}
	for i, step := range state.State.Steps() {
		steps[i].Status = map[phases.StepStatus]string{
			phases.StepPending: "pending", phases.StepRunning: "running",
			phases.StepPaused: "waiting", phases.StepComplete: "verified",
		}[step]
	}
	if approval := state.Progress.Approved; approval != nil {
		steps[0].Caption = "approved by " + approval.By
	}
	if state.Progress.Started != nil {
		uncancelled := slices.DeleteFunc(
			slices.Clone(state.Progress.Tasks),
			func(t planfile.TaskStamp) bool { return t.Status == planfile.Cancelled },
		)
		total := len(uncancelled)
		done := slices.DeleteFunc(uncancelled, func(t planfile.TaskStamp) bool { return t.Status != planfile.Done })
		steps[1].Caption = fmt.Sprintf("%d of %s done", len(done), phases.Pluralize(total, "task"))
	}
	if unified := state.Progress.Unified; unified != nil {
		steps[2].Caption = unified.At.Format(time.DateOnly) + " by " + unified.By
	}
	return steps
}

// selectTask returns requestedID if the chart has that task, otherwise the task with the most urgent status.
func selectTask(chart status.Chart, requestedID int) int {
	if _, ok := chart.ByID[requestedID]; ok {
		return requestedID
	}
	for _, displayStatus := range []string{"waiting", "blocked", "expired", "running", "ready", ""} {
		for _, node := range chart.Graph.Nodes {
			if displayStatus == "" || chart.ByID[node.ID].DisplayStatus() == displayStatus {
				return node.ID
			}
		}
	}
	return 0
}

// evaluateOpenCriteria evaluates the criteria of an open plan. A result is empty while its tasks can still finish.
func evaluateOpenCriteria(state *store.PlanState) []phases.CriterionResult {
	results := phases.EvaluateCriteria(state.Plan(), state.Progress, nil)
	for i, r := range results {
		if r.Tasks == nil || r.Result == phases.Fail && !state.Progress.Settled {
			results[i].Result = ""
		}
	}
	return results
}

// readRecordedCriteria reads the results from summary, the only record of the checks that ran on the merged work.
func readRecordedCriteria(state *store.PlanState, summary *markdown.Doc) []phases.CriterionResult {
	recorded := map[string]phases.Result{}
	for _, table := range summary.Tables(summary.Body()) {
		for _, row := range table.Rows {
			if id := summary.Cell(table, row, "criterion"); id != "" {
				recorded[id] = phases.Result(summary.Cell(table, row, "result"))
			}
		}
	}
	plan := state.Plan()
	var results []phases.CriterionResult
	for _, criterion := range plan.Criteria {
		results = append(
			results,
			phases.CriterionResult{
				ID:     criterion.ID,
				Title:  criterion.Title,
				Result: recorded[criterion.ID],
				Tasks:  plan.TasksForCriterion(criterion.ID),
			},
		)
	}
	return results
}

// buildCostRows compares tasks by cost or, if no client reported a cost, by duration.
func buildCostRows(state *store.PlanState) []costRow {
	weight := func(u phases.Usage) float64 { return u.Seconds }
	if phases.SumUsage(state.Progress.Tasks...).Cost > 0 {
		weight = func(u phases.Usage) float64 { return u.Cost }
	}
	var rows []costRow
	largest := 0.0
	for _, task := range state.Progress.Tasks {
		if usage := phases.SumUsage(task); usage.Attempts > 0 {
			rows, largest = append(rows, costRow{ID: task.Key(), Name: task.Label, Usage: usage}), max(largest, weight(usage))
		}
	}
	for i := range rows {
		if largest > 0 {
			rows[i].Percent = int(100 * weight(rows[i].Usage) / largest)
		}
	}
	return rows
}
