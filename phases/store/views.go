package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/roadmapfile"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/project"
)

// isStateViewStale is a cheap test for a STATE.md that lacks the plan's status, as after a crash or an editor's
// save.
func isStateViewStale(p *project.Project, state *PlanState) bool {
	src, _ := p.Read(mdstate.StateFile)
	return src != nil && !strings.Contains(string(src), newStateView(state.State).status) && !p.IsTicketWorktree()
}

// Views computes the expected content of STATE.md and ROADMAP.md.
type Views struct {
	project *project.Project
	changed *PlanState // the changed plan, possibly not on disk yet; nil if none changed
	summary []byte     // its SUMMARY, if that is not on disk yet
	files   []mdstate.PlanFile
	current *PlanState
}

// NewViews returns the project's views. changed and summary override the plan's state on disk, unless they are
// nil.
func NewViews(ctx context.Context, p *project.Project, changed *PlanState, summary []byte) (*Views, error) {
	files, err := p.ListPlans()
	if err != nil {
		return nil, err
	}
	v := &Views{project: p, changed: changed, summary: summary, files: files}
	if changed != nil && changed.State.IsActive() {
		v.current = changed
		return v, nil
	}
	isChanged := func(f mdstate.PlanFile) bool { return changed != nil && f.Path == changed.Path }
	if v.current, err = CurrentPlan(ctx, p, files); err != nil || v.current == nil || !isChanged(v.current.PlanFile) ||
		changed.State.IsOpen() {
		return v, err
	}
	v.current = nil // the disk still shows the changed plan as open
	for state, err := range iterateOpenPlans(ctx, p, slices.DeleteFunc(slices.Clone(files), isChanged)) {
		v.current = state
		return v, err
	}
	return v, nil
}

// RefreshViews updates STATE.md and ROADMAP.md for changed, or for the current plan if changed is nil. The
// caller holds the lock.
func RefreshViews(ctx context.Context, p *project.Project, changed *PlanState) error {
	views, err := NewViews(ctx, p, changed, nil)
	if err != nil {
		return err
	}
	for _, file := range ViewFiles {
		if err := p.Update(file, func(src []byte) ([]byte, error) { return views.Render(ctx, file, src) }); err != nil {
			return err
		}
	}
	return nil
}

// ViewFiles are the files that hold views.
var ViewFiles = []string{mdstate.RoadmapFile, mdstate.StateFile}

// Render returns one of the ViewFiles with its view up to date.
func (v *Views) Render(ctx context.Context, file string, src []byte) ([]byte, error) {
	if src == nil {
		return nil, nil
	}
	doc, edits, err := v.ComputeEdits(ctx, file, src)
	if err != nil {
		return nil, err
	}
	return doc.Splice(edits...), nil
}

// ComputeEdits returns what must change in one of the ViewFiles.
func (v *Views) ComputeEdits(ctx context.Context, file string, src []byte) (*markdown.Doc, []markdown.Edit, error) {
	if v.project.IsTicketWorktree() { // otherwise any two open pull requests would conflict on the views
		return markdown.Parse(file, src), nil, nil
	}
	if file == mdstate.StateFile {
		state := statefile.Parse(file, src)
		position, err := v.buildPosition(ctx, state)
		return state.Doc, state.EditsForPosition(position), err
	}
	roadmap := roadmapfile.Parse(file, src)
	displayed := cmp.Or(v.changed, v.current)
	if displayed == nil || displayed.Phase() == "" {
		return roadmap.Doc, nil, nil
	}
	phase, _, err := v.buildPhaseView(ctx, roadmap, displayed)
	return roadmap.Doc, roadmap.EditsForPhase(phase), err
}

// selectDisplayedPlan returns the plan that STATE.md shows: the current one, otherwise the one that closed
// last.
func (v *Views) selectDisplayedPlan(ctx context.Context, state statefile.State) (*PlanState, error) {
	if plan := cmp.Or(v.current, v.changed); plan != nil || len(v.files) == 0 {
		return plan, nil
	}
	return LoadPlan(ctx, v.project, append(FilterByID(v.files, state.PlanID()), v.files[len(v.files)-1])[0])
}

func (v *Views) buildPosition(ctx context.Context, state statefile.State) (statefile.Position, error) {
	plan, err := v.selectDisplayedPlan(ctx, state)
	if plan == nil {
		view := newStateView(phases.Idle)
		return statefile.Position{Status: view.status, LoopSymbols: view.symbols, Caption: view.caption}, err
	}
	src, err := v.project.Read(mdstate.RoadmapFile)
	if err != nil {
		return statefile.Position{}, err
	}
	roadmap := roadmapfile.Parse(mdstate.RoadmapFile, src)
	phase, percent, err := v.buildPhaseView(ctx, roadmap, plan)
	milestone, percentSum, phaseCount := roadmap.MilestoneIndex(plan.Phase()), percent, 1
	for _, other := range roadmap.Phases {
		if other.MilestoneIndex == milestone && !mdstate.SameID(other.ID, plan.Phase()) {
			if phaseCount++; other.IsComplete() {
				percentSum += 100
			}
		}
	}
	view := newStateView(plan.State)
	return statefile.Position{
		PhaseID:          plan.Phase(),
		PhaseName:        phase.Name,
		PlanID:           plan.ID,
		PlanTitle:        plan.Written.Title,
		Status:           view.status,
		LoopSymbols:      view.symbols,
		Caption:          view.caption,
		MilestonePercent: percentSum / phaseCount,
		PhasePercent:     percent,
		Activity: v.today() + " — Plan " + plan.ID + " is " + strings.Replace(
			string(plan.State),
			"draft",
			"a draft",
			1,
		),
		AmendmentCount: len(plan.Plan().AmendmentReasons()),
	}, err
}

func (v *Views) today() string { return v.project.Now().UTC().Format(time.DateOnly) }

// buildPhaseView returns the view of the phase of plan, and its completion percentage.
func (v *Views) buildPhaseView(
	ctx context.Context,
	roadmap *roadmapfile.Roadmap,
	plan *PlanState,
) (roadmapfile.PhaseView, int, error) {
	listed, _ := roadmap.Phase(plan.Phase())
	view := roadmapfile.PhaseView{
		ID:             plan.Phase(),
		Name:           cmp.Or(listed.Name, PhaseName(plan)),
		Status:         roadmapfile.InProgress,
		CompletionDate: v.today(),
	}
	var plans []*PlanState
	var fixedIDs []string
	failed := map[string]bool{}
	for _, file := range v.files {
		if !mdstate.SameID(file.Phase(), plan.Phase()) {
			continue
		}
		state, summary, err := v.loadPlanAndSummary(ctx, file)
		if err != nil {
			return view, 0, err
		}
		plans, failed[state.ID] = append(plans, state), state.State == phases.Unified && planfile.IsFailedSummary(summary)
		if state.State == phases.Unified && !failed[state.ID] {
			for _, id := range state.Written.Fixes {
				fixedIDs = append(fixedIDs, id.Value)
			}
		}
	}
	completeCount, cancelledCount := 0, 0
	for _, state := range plans {
		status := strings.ToUpper(string(state.State[:1])) + string(state.State[1:])
		switch {
		case failed[state.ID] && !slices.ContainsFunc(fixedIDs, func(id string) bool { return mdstate.SameID(id, state.ID) }):
			status = "Failed"
		case state.State == phases.Unified:
			status = roadmapfile.Complete
			completeCount++
		case state.State == phases.Cancelled:
			cancelledCount++
		}
		view.Plans = append(view.Plans, roadmapfile.PlanView{ID: state.ID, Title: state.Written.Title, Status: status})
	}
	view.PlanCount = max(len(plans), listed.PlanCount, len(roadmap.PlanIDs(plan.Phase())))
	switch activeCount := view.PlanCount - cancelledCount; {
	case activeCount == 0:
		view.Status = roadmapfile.NotStarted
		return view, 0, nil
	case completeCount == activeCount:
		view.Status = roadmapfile.Complete
	}
	return view, 100 * completeCount / (view.PlanCount - cancelledCount), nil
}

func (v *Views) loadPlanAndSummary(
	ctx context.Context,
	file mdstate.PlanFile,
) (state *PlanState, summary []byte, err error) {
	if v.changed != nil && v.changed.Path == file.Path {
		state, summary = v.changed, v.summary
	} else if state, err = LoadPlan(ctx, v.project, file); err != nil {
		return nil, nil, err
	}
	if summary == nil && state.State == phases.Unified {
		summary, err = v.project.Read(file.SummaryPath())
	}
	return state, summary, err
}

// PhaseName derives the name of a phase that the roadmap does not list from its plan's title or directory name.
func PhaseName(state *PlanState) string {
	slug := strings.TrimLeft(strings.TrimPrefix(state.DirectoryName(), state.Phase()), "-_ ")
	if slug == "" || slug == mdstate.Slugify(state.Written.Title) {
		return state.Written.Title
	}
	words := []rune(strings.ReplaceAll(slug, "-", " "))
	return strings.ToUpper(string(words[:1])) + string(words[1:])
}

// stateView is how STATE.md shows a state.
type stateView struct {
	status, caption string
	symbols         [3]string
}

func newStateView(state phases.State) stateView {
	text := map[phases.State][2]string{
		phases.Idle:      {"Ready for the first PLAN", "Ready for the first PLAN"},
		phases.Draft:     {"PLAN created, awaiting approval", "Plan awaits approval"},
		phases.Approved:  {"PLAN approved, ready for APPLY", "Ready for APPLY"},
		phases.Applying:  {"APPLY in progress", "Applying"},
		phases.Amending:  {"APPLY paused for an amendment", "Amending"},
		phases.Applied:   {"APPLY complete, ready for UNIFY", "Ready for UNIFY"},
		phases.Unified:   {"UNIFY complete", "Loop complete"},
		phases.Cancelled: {"PLAN cancelled", "Ready for the next PLAN"},
	}[state]
	view := stateView{status: text[0], caption: text[1]}
	for i, step := range state.Steps() {
		view.symbols[i] = step.Glyph()
	}
	return view
}

// RenderStateFiles renders the plan, summary and views for state, which need not be on disk yet, for a commit.
// The keys are repository paths. Files that git ignores are omitted.
func RenderStateFiles(
	ctx context.Context,
	p *project.Project,
	state *PlanState,
	summary []byte,
) (map[string][]byte, error) {
	views, err := NewViews(ctx, p, state, summary)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{
		state.Path:          state.Written.WithProgress(state.Written.Progress, state.Progress),
		state.SummaryPath(): summary,
	}
	for _, file := range ViewFiles {
		src, err := p.Read(file)
		if err == nil && src != nil {
			files[file], err = views.Render(ctx, file, src)
		}
		if err != nil {
			return nil, err
		}
	}
	tracked := map[string][]byte{}
	for file, content := range files {
		if ignored, err := p.Repo.IsIgnored(ctx, p.RepoPath(file)); err != nil {
			return nil, err
		} else if !ignored {
			tracked[p.RepoPath(file)] = content
		}
	}
	return tracked, nil
}
