package reconcile

import (
	"bytes"
	"context"
	"slices"

	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// skipClosedPlans removes from dirtyFiles the closed plans that need no change. Most plans are closed, and since
// nothing is written they are read in parallel, without the lock.
func (r *Reactor) skipClosedPlans(ctx context.Context) error {
	plans, err := r.project.ListPlans()
	if err != nil {
		return err
	}
	plans = slices.DeleteFunc(plans, func(plan mdstate.PlanFile) bool { return !plan.HasSummary })
	reconciled := make([]*fileState, len(plans))
	visitUnified := func(i int, plan store.UnifiedPlan) {
		hash := hashContent(plan.Src)
		reconciled[i] = &fileState{
			handledHash: hash,
			plan:        planSnapshot{state: phases.Unified, title: plan.Title, receiptHash: hash},
		}
	}
	err = store.ForEachPlan(ctx, r.project, plans, visitUnified, func(i int, state *store.PlanState, err error) {
		if err == nil && !state.State.IsOpen() && !state.Missing && isReconciled(ctx, r.project, state) {
			reconciled[i] = &fileState{handledHash: hashContent(state.Written.Src), plan: newPlanSnapshot(state)}
		}
	})
	for i, f := range reconciled {
		if f != nil {
			r.files[plans[i].Path] = f
			delete(r.dirtyFiles, plans[i].Path)
		}
	}
	return err
}

func isReconciled(ctx context.Context, p *project.Project, state *store.PlanState) bool {
	if state.Written == state.Approved { // the file is byte-identical to its receipt
		return true
	}
	reconciler := &checklistReconciler{project: p, state: state}
	return reconciler.reconcile(ctx) == nil && len(reconciler.requests)+len(reconciler.events) == 0 &&
		bytes.Equal(reconciler.renderPlan(), state.Written.Src)
}
