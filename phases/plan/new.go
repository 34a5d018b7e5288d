package plan

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/roadmapfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/templates"
)

// DraftRequest writes a draft from the template. Repeating the request returns the same draft until that is edited.
type DraftRequest struct {
	service.NoPreview
	Title string
	// Phase is an id, a directory's name or a new name. Without one the plan joins the first
	// phase that is not complete, or starts a new phase.
	Phase string
}

// Describe implements service.Request.
func (r DraftRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpNewPlan.Action(r.Title), markdown.SourceLocation{}
}

// Execute implements service.Request.
func (r DraftRequest) Execute(ctx context.Context, call service.Call) (*store.PlanState, error) {
	p, title, phase := call.Project(), markdown.ToSingleLine(r.Title), r.Phase
	if title == "" {
		return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeUsage, "the plan needs a title").
			WithNext(phases.NewPlanAction())
	}
	unlock, err := p.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	ids, err := ReadUsedIDs(ctx, p)
	if err != nil {
		return nil, err
	}
	file, err := ids.findUneditedDraft(p, title, strings.TrimSpace(phase))
	if file == "" && err == nil {
		file, err = ids.writeDraft(p, title, strings.TrimSpace(phase))
	}
	if err != nil {
		return nil, err
	}
	state, err := store.LoadPlan(ctx, p, p.PlanFileAt(file))
	if err != nil {
		return nil, err
	}
	return state, store.RefreshViews(ctx, p, state)
}

func (ids *UsedIDs) writeDraft(p *project.Project, title, phase string) (string, error) {
	directory, err := ids.resolvePhaseDirectory(title, phase)
	if err != nil {
		return "", err
	}
	file := path.Join(mdstate.PhasesDir, directory, ids.AllocatePlanID(mdstate.PhaseID(directory))+"-PLAN.md")
	src, err := renderDraft(file, title)
	if err != nil {
		return "", err
	}
	return file, p.Write(file, src)
}

// draftData is the data of the PLAN.md template.
type draftData struct{ ID, PhaseDirectory, Number, Title string }

func renderDraft(file, title string) ([]byte, error) {
	id := mdstate.PlanID(file)
	number := id[strings.LastIndexByte(id, '-')+1:]
	src, err := templates.Render("PLAN.md", draftData{id, path.Base(path.Dir(file)), number, title})
	draft := planfile.Parse(file, src)
	return draft.WithProgress(planfile.Progress{}, draft.InitialProgress()), err
}

// findUneditedDraft returns the path of an unedited draft that an earlier request with the same title and phase wrote,
// or "".
func (ids *UsedIDs) findUneditedDraft(p *project.Project, title, phase string) (string, error) {
	id, name := mdstate.CutPhase(phase)
	id = cmp.Or(id, ids.findPhaseByName(name))
	for _, file := range ids.files {
		if file.HasSummary || phase != "" && !mdstate.SameID(file.Phase(), id) {
			continue
		}
		if src, _ := p.Read(file.Path); bytes.Contains(src, []byte(markdown.Escape(title)+"\n")) {
			if rendered, err := renderDraft(file.Path, title); err != nil || bytes.Equal(src, rendered) {
				return file.Path, err
			}
		}
	}
	return "", nil
}

func (ids *UsedIDs) resolvePhaseDirectory(title, phase string) (string, error) {
	id, name := mdstate.CutPhase(phase)
	if phase == "" {
		id = ids.findOpenPhase()
	} else if id == "" {
		id = ids.findPhaseByName(name)
	}
	if id == "" {
		id = ids.AllocatePhaseID()
	}
	hasID := func(directory string) bool { return mdstate.SameID(mdstate.PhaseID(directory), id) }
	matches := slices.DeleteFunc(slices.Clone(ids.localDirectories), func(name string) bool { return !hasID(name) })
	switch {
	case slices.Contains(matches, phase):
		return phase, nil
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return "", phases.Refuse(markdown.StartOfFile(mdstate.RoadmapFile), phases.CodeDuplicateID,
			"phase %s has more than one directory: %s", id, phases.JoinTruncated(matches)).
			WithNext(phases.OpRenumber.Action())
	}
	if index := slices.IndexFunc(ids.allDirectories, hasID); index >= 0 {
		if _, existingName := mdstate.CutPhase(ids.allDirectories[index]); name != "" &&
			mdstate.Slugify(existingName) != mdstate.Slugify(name) {
			return "", phases.Refuse(markdown.StartOfFile(mdstate.RoadmapFile), phases.CodeDuplicateID,
				"phase %s is %s on another branch or in the archive", id, ids.allDirectories[index]).
				WithNext(phases.OpNewPlan.Action(title).WithFlag("phase", name))
		}
		return ids.allDirectories[index], nil
	}
	if len(id) == 1 || id[1] < '0' || id[1] > '9' {
		id = "0" + id
	}
	index := slices.IndexFunc(ids.roadmapPhases, func(p roadmapfile.RoadmapPhase) bool { return mdstate.SameID(p.ID, id) })
	if index >= 0 &&
		name == "" {
		name = ids.roadmapPhases[index].Name
	}
	return id + "-" + cmp.Or(mdstate.Slugify(name), mdstate.Slugify(title), "phase"), nil
}

// findOpenPhase returns the lowest phase of the roadmap that is not complete and does not precede the newest plan's
// phase, or "".
func (ids *UsedIDs) findOpenPhase() string {
	newest, open := "", ""
	if len(ids.files) > 0 {
		newest = ids.files[len(ids.files)-1].Phase()
	}
	for _, phase := range ids.roadmapPhases {
		// A phase without a roadmap row is never marked complete, so the newest plan's SUMMARY decides.
		_, hasRow := ids.roadmap.Phase(phase.ID)
		order := mdstate.CompareIDs(phase.ID, newest)
		finished := phase.IsComplete() || order == 0 && !hasRow && ids.files[len(ids.files)-1].HasSummary
		if !finished && order >= 0 && !isBacklog(phase.ID) && (open == "" || mdstate.CompareIDs(phase.ID, open) < 0) {
			open = phase.ID
		}
	}
	return open
}

func (ids *UsedIDs) findPhaseByName(name string) string {
	if mdstate.Slugify(name) == "" {
		return ""
	}
	for _, directory := range ids.localDirectories {
		if id := mdstate.PhaseID(directory); mdstate.Slugify(strings.TrimPrefix(directory, id)) == mdstate.Slugify(name) {
			return id
		}
	}
	for _, phase := range ids.roadmapPhases {
		if mdstate.Slugify(phase.Name) == mdstate.Slugify(name) {
			return phase.ID
		}
	}
	return ""
}
