package rollback

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// SafetyTag is a tag that teddy created before it moved the user's branch.
type SafetyTag struct {
	git.TaggedCommit
	Plan   string       `json:"plan"`
	Before phases.Event `json:"before"` // unify, rollback or undo
	// Current marks the tag that rolling the plan back now would return to.
	Current bool `json:"current"`
}

// ListSafetyTags returns the safety tags of a plan or, for "", of all plans, newest first.
func ListSafetyTags(ctx context.Context, p *project.Project, plan string) ([]SafetyTag, error) {
	if err := p.RequireRepo(); err != nil {
		return nil, err
	}
	tags, tagsErr := p.Repo.ListTags(ctx, "teddy/pre-")
	files, filesErr := p.ListPlans()
	if err := cmp.Or(tagsErr, filesErr); err != nil {
		return nil, err
	}
	ids, currentTags := map[string]string{}, make([]string, len(files))
	for _, file := range files {
		ids[store.SanitizeRefName(file.ID)] = file.ID
	}
	visitUnified := func(i int, plan store.UnifiedPlan) { currentTags[i] = plan.Progress.Unified.Tag }
	err := store.ForEachPlan(ctx, p, files, visitUnified, func(i int, state *store.PlanState, err error) {
		if err == nil && state.State == phases.Unified && state.Progress.Unified != nil {
			currentTags[i] = state.Progress.Unified.Tag
		}
	})
	var safetyTags []SafetyTag
	for _, tag := range tags {
		event, name, _ := strings.Cut(strings.TrimPrefix(tag.Tag, "teddy/pre-"), "/")
		withoutSuffix, _, _ := strings.CutLast(name, "-") // a duplicate tag name has a suffix such as -2
		id := cmp.Or(ids[name], ids[withoutSuffix], name)
		if plan == "" || mdstate.SameID(id, plan) {
			tag.Commit = git.AbbreviateHash(tag.Commit)
			safetyTags = append(safetyTags, SafetyTag{tag, id, phases.Event(event), slices.Contains(currentTags, tag.Tag)})
		}
	}
	slices.SortStableFunc(safetyTags, func(a, b SafetyTag) int {
		return cmp.Or(b.Time.Compare(a.Time), mdstate.CompareIDs(b.Plan, a.Plan))
	})
	return safetyTags, err
}
