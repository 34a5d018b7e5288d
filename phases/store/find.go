package store

import (
	"context"
	"iter"
	"path/filepath"
	"slices"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// LatestPlan returns the plan that was last worked on in this checkout, or nil. Its cost is independent of the
// plan count.
func LatestPlan(ctx context.Context, p *project.Project) (*PlanState, error) {
	path, err := readRecord(p, latestRecord)
	if len(path) == 0 {
		return nil, err
	}
	file := p.PlanFileAt(string(path))
	if !p.Exists(file.Path) { // its directory may have been renamed
		if files, _ := p.ListPlansOfPhase(file.Phase()); len(FilterByID(files, file.ID)) == 1 {
			file = FilterByID(files, file.ID)[0]
		}
	}
	state, err := LoadPlan(ctx, p, file)
	if err != nil || state.Missing && !state.State.IsActive() {
		return nil, err
	}
	return state, nil
}

// ActivePlan returns the one plan that is past approved and still open, or nil.
func ActivePlan(ctx context.Context, p *project.Project) (*PlanState, error) {
	state, err := LatestPlan(ctx, p)
	if state == nil || !state.State.IsActive() {
		return nil, err
	}
	return state, nil
}

// CurrentPlan returns the plan among files to work on next, or nil when idle: the latest if it is approved or
// active, otherwise the first open one. Of the plans that have a SUMMARY it reads only the newest.
func CurrentPlan(ctx context.Context, p *project.Project, files []mdstate.PlanFile) (*PlanState, error) {
	latest, err := LatestPlan(ctx, p)
	if err != nil || latest != nil && latest.State.IsOpen() && latest.State != phases.Draft {
		return latest, err
	}
	for state, err := range iterateOpenPlans(ctx, p, files) {
		return state, err
	}
	return nil, nil
}

func iterateOpenPlans(ctx context.Context, p *project.Project, files []mdstate.PlanFile) iter.Seq2[*PlanState, error] {
	return func(yield func(*PlanState, error) bool) {
		for i, file := range files {
			if file.HasSummary && i < len(files)-1 {
				continue
			}
			if state, err := LoadPlan(ctx, p, file); (err != nil || state.State.IsOpen()) && !yield(state, err) {
				return
			}
		}
	}
}

// FilterByID returns the files whose plan id equals id.
func FilterByID(files []mdstate.PlanFile, id string) []mdstate.PlanFile {
	var found []mdstate.PlanFile
	for _, file := range files {
		if mdstate.SameID(file.ID, id) {
			found = append(found, file)
		}
	}
	return found
}

// FindPlan returns the plan for name, which is an id or a path. It refuses an id that two files share.
func FindPlan(ctx context.Context, p *project.Project, name string) (*PlanState, error) {
	files, err := p.ListPlans()
	if err != nil {
		return nil, err
	}
	id := name
	if mdstate.IsPlanPath(name) {
		id = mdstate.PlanID(filepath.ToSlash(name))
	}
	switch found := FilterByID(files, id); len(found) {
	case 1:
		return LoadPlan(ctx, p, found[0])
	case 0:
		if state, err := ActivePlan(ctx, p); err != nil || state != nil && mdstate.SameID(state.ID, id) {
			return state, err
		}
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeNoPlan, "there is no plan %q in %s", name,
			mdstate.PhasesDir).
			WithNext(phases.OpStatus.Action())
	default:
		return nil, phases.Refuse(markdown.StartOfFile(found[1].Path), phases.CodeDuplicateID,
			"the id %s is used by both %s and %s", id, found[0].Path, found[1].Path).
			WithNext(phases.OpRenumber.Action())
	}
}

// SelectPlan returns the plan for name or, if name is "", the only open plan in the first of states that has
// any. It falls back to the current or latest plan, so that the gate can report why operation is invalid in
// that plan's state.
func SelectPlan(
	ctx context.Context,
	p *project.Project,
	name string,
	operation phases.Operation,
	states ...phases.State,
) (*PlanState, error) {
	if name != "" {
		return FindPlan(ctx, p, name)
	}
	latest, err := LatestPlan(ctx, p)
	if err != nil ||
		latest != nil && latest.State.IsActive() && slices.Index(states, latest.State) >= 0 && states[0].IsActive() {
		return latest, err
	}
	files, err := p.ListPlans()
	if err != nil {
		return nil, err
	}
	var first *PlanState
	byState := map[phases.State][]*PlanState{}
	for plan, err := range iterateOpenPlans(ctx, p, files) {
		if err != nil {
			return nil, err
		}
		if byState[plan.State] = append(byState[plan.State], plan); first == nil {
			first = plan
		}
	}
	for _, state := range states {
		switch candidates := byState[state]; {
		case len(candidates) == 1:
			return FindPlan(ctx, p, candidates[0].ID)
		case len(candidates) > 1:
			ids := make([]string, len(candidates))
			for i, plan := range candidates {
				ids[i] = plan.ID
			}
			if mdstate.SameID(ids[0], ids[1]) {
				return FindPlan(ctx, p, ids[0])
			}
			return nil, phases.Refuse(markdown.StartOfFile(candidates[0].Path), phases.CodeAmbiguousPlan,
				"several plans match: %s", phases.JoinTruncated(ids)).
				WithNext(operation.Action(ids[0]))
		case latest != nil && latest.State == state:
			return latest, nil
		}
	}
	switch {
	case latest != nil && (latest.State.IsActive() || first == nil):
		return latest, nil
	case first != nil:
		return first, nil
	case len(files) > 0 && !files[len(files)-1].HasSummary: // it was cancelled as a draft
		return LoadPlan(ctx, p, files[len(files)-1])
	}
	return nil, phases.Refuse(markdown.StartOfFile(mdstate.StateFile), phases.CodeNoPlan, "there is no open plan").
		WithNext(phases.NewPlanAction())
}

// SelectPlanForTasks returns the plan that the task commands operate on.
func SelectPlanForTasks(ctx context.Context, p *project.Project) (*PlanState, error) {
	if plan := p.Actor.WorktreePlan; plan != "" {
		if state, err := ActivePlan(ctx, p); err != nil || state != nil && state.ID == plan {
			return state, err
		}
		return FindPlan(ctx, p, plan) // a worktree that outlived its plan must not act on the next one
	}
	return SelectPlan(ctx, p, "", phases.OpStatus, phases.Applying, phases.Amending, phases.Applied)
}
