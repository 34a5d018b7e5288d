package status

import (
	"context"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// Chart is a plan's status with the graph of its tasks, for drawing.
type Chart struct {
	Status
	Graph phases.TaskGraph
	ByID  map[int]TaskStatus // has every node of the graph
}

// NewChart computes the chart of a plan.
func NewChart(ctx context.Context, p *project.Project, state *store.PlanState) Chart {
	chart := Chart{Status: GetPlanStatus(ctx, p, state), ByID: map[int]TaskStatus{}}
	if len(state.Plan().Tasks) <= phases.MaxGraphTasks {
		chart.Graph = state.Schedule().BuildGraph(state.Progress)
	}
	for _, task := range chart.Tasks {
		// It predates teddy, so no task status is recorded.
		if state.State == phases.Unified && state.Progress.Started == nil {
			task.Status, task.UnmetDependencies = "", nil
		}
		chart.ByID[task.ID] = task
	}
	return chart
}

// DisplayStatus returns the status to display: verified, attested, waiting, expired, ready, unrecorded, or else
// Status.
func (t TaskStatus) DisplayStatus() string {
	switch {
	case t.Status == "":
		return "unrecorded"
	case t.Status == planfile.Done:
		return t.Evidence
	case t.Waiting:
		return "waiting"
	case t.Expired:
		return "expired"
	case t.Ready:
		return "ready"
	}
	return string(t.Status)
}

// SelectChartPlan returns the plan to chart: the one for name, otherwise the current one, otherwise the one
// that closed last. It returns nil if there is no plan.
func SelectChartPlan(
	ctx context.Context,
	p *project.Project,
	name string,
	files []mdstate.PlanFile,
) (*store.PlanState, error) {
	if name != "" {
		return store.FindPlan(ctx, p, name)
	}
	state, err := store.CurrentPlan(ctx, p, files)
	if state == nil && err == nil {
		state, err = store.LatestPlan(ctx, p)
	}
	if state == nil && err == nil && len(files) > 0 {
		return store.LoadPlan(ctx, p, files[len(files)-1])
	}
	return state, err
}
