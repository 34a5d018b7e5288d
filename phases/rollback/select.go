package rollback

import (
	"context"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/unify"
)

// SelectPlan returns the plan name or, if name is "", the plan that was unified or rolled back last.
func SelectPlan(ctx context.Context, p *project.Project, name string) (*store.PlanState, error) {
	if name != "" {
		return store.FindPlan(ctx, p, name)
	}
	if err := p.RequireRepo(); err != nil {
		return nil, err
	}
	if state, err := store.LatestPlan(ctx, p); err != nil ||
		state != nil && (state.State == phases.Unified || state.State.IsActive()) {
		return state, err
	}
	if landings, _ := p.Repo.Log(ctx, "-1", "--grep=^"+unify.UnifySubjectPrefix, "HEAD"); len(landings) == 1 &&
		unify.ParseUnifiedPlanID(landings[0]) != "" {
		return store.FindPlan(ctx, p, unify.ParseUnifiedPlanID(landings[0]))
	}
	return nil, phases.Refuse(markdown.StartOfFile(mdstate.StateFile), phases.CodeNoSafetyTag,
		"teddy has unified no plan on this branch, so there is nothing to roll back").
		WithNext(status.NextAction(ctx, p, nil))
}
