package status

import (
	"context"
	"errors"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// Costs is the total usage of attempts, with one row for each plan or task.
type Costs struct {
	phases.Usage
	Rows []CostRow `json:"rows"`
}

// CostRow is the usage of one plan or task.
type CostRow struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	phases.Usage
}

// SumCosts sums the attempts of plan by task or, if plan is "", those of the project by plan.
func SumCosts(ctx context.Context, p *project.Project, plan string) (*Costs, error) {
	if plan != "" {
		state, err := store.FindPlan(ctx, p, plan)
		if err != nil {
			return nil, err
		}
		costs := &Costs{Usage: phases.SumUsage(state.Progress.Tasks...)}
		for _, task := range state.Progress.Tasks {
			costs.Rows = append(costs.Rows, CostRow{task.Key(), markdown.Truncate(task.Label, 44), phases.SumUsage(task)})
		}
		return costs, nil
	}
	files, err := p.ListPlans()
	if err != nil {
		return nil, err
	}
	rows, errs := make([]CostRow, len(files)), make([]error, len(files))
	setRow := func(i int, title string, progress planfile.Progress) {
		rows[i] = CostRow{files[i].ID, markdown.Truncate(title, 44), phases.SumUsage(progress.Tasks...)}
	}
	visitUnified := func(i int, plan store.UnifiedPlan) { setRow(i, plan.Title, plan.Progress) }
	err = store.ForEachPlan(ctx, p, files, visitUnified, func(i int, state *store.PlanState, err error) {
		if errs[i] = err; err == nil {
			setRow(i, state.Written.Title, state.Progress)
		}
	})
	costs := &Costs{Rows: slices.DeleteFunc(rows, func(row CostRow) bool { return row.Attempts == 0 })}
	for _, row := range costs.Rows {
		costs.Usage = costs.Add(row.Usage)
	}
	return costs, errors.Join(append(errs, err)...)
}
