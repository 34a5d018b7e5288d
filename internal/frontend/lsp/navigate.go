package lsp

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"teddy/mdstate"
	"teddy/phases/store"
)

func (d *document) findDefinitions(_ context.Context, params documentParams) ([]location, error) {
	m, all, ok := d.findMentionAt(params.Position)
	found := []location{}
	switch {
	case !ok:
	case m.kind == planMention:
		plans, err := d.findPlansByID(m.name)
		for _, plan := range plans {
			found = append(found, location{URI: d.fileURI(plan.Path)})
		}
		return found, err
	case m.kind == pathMention:
		if filepath.IsLocal(m.name) {
			if info, err := os.Stat(d.project.Abs(m.name)); err == nil && info.Mode().IsRegular() {
				found = append(found, location{URI: d.fileURI(m.name)})
			}
		}
	default:
		for _, other := range all {
			if other.isDeclaration && other.hasSameTarget(m) {
				found = append(found, location{d.uri, d.spanToRange(other.Span)})
			}
		}
	}
	return found, nil
}

func (d *document) findReferences(_ context.Context, params documentParams) ([]location, error) {
	m, all, ok := d.findMentionAt(params.Position)
	all = slices.DeleteFunc(all, func(other mention) bool {
		return !ok || !other.hasSameTarget(m) || other.isDeclaration && !params.Context.IncludeDeclaration
	})
	if ok && m.kind == criterionMention { // "AC-1 through AC-6" also references AC-2 to AC-5
		for _, task := range d.planState.Written.Tasks {
			done := task.Field("done").Body
			if task.ReferencesCriterion(m.name) &&
				!slices.ContainsFunc(all, func(other mention) bool { return done.Contains(other.Start) }) {
				all = append(all, mention{Span: done})
			}
		}
	}
	slices.SortFunc(all, func(a, b mention) int { return cmp.Compare(a.Start, b.Start) })
	found := []location{}
	for _, other := range all {
		found = append(found, location{d.uri, d.spanToRange(other.Span)})
	}
	return slices.Compact(found), nil
}

// findPlansByID resolves id, a plan or phase ID, as depends_on does.
func (d *document) findPlansByID(id string) ([]mdstate.PlanFile, error) {
	files, err := d.project.ListPlans()
	return store.NewGraph(d.project, files).ResolveDependency(d.project.PlanFileAt(d.file), id), err
}
