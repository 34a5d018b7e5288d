package reconcile

import (
	"context"
	"maps"
	"path"
	"slices"

	"teddy/mdstate/markdown"
	"teddy/phases/store"
)

const codeStaleView = "stale-view"

// markViewsDirty schedules a refresh of the current plan's views.
func (r *Reactor) markViewsDirty() { r.dirtyViews[""] = "" }

// refreshViews regenerates STATE.md and ROADMAP.md from the plans. It is deferred while an open plan is being written,
// since a partial plan parses as a draft.
func (r *Reactor) refreshViews(ctx context.Context, saves []savedFile) {
	if len(r.dirtyViews) == 0 || r.blocker != nil {
		return
	}
	for file, f := range r.files {
		if f.plan.state == "" || !f.plan.state.IsOpen() {
			continue
			// The file's change notification has not arrived yet.
		} else if s, err := readSavedFile(r.project, file); err == nil && s.isBeingWritten(r.project) {
			r.deferFile(file)
			return
		}
	}
	defer clear(r.dirtyViews)
	unlock, err := r.project.Lock(ctx)
	if err != nil {
		if ctx.Err() == nil {
			r.reportError("", err)
		}
		return
	}
	defer unlock()
	active, err := store.ActivePlan(ctx, r.project)
	if err != nil || active != nil && !r.isOnPlanBranch(ctx, active) || r.findUnfinishedOperation() != nil {
		r.reportError("", err)
		return // the views on another branch do not describe the active plan
	}
	for _, phase := range slices.Sorted(maps.Keys(r.dirtyViews)) {
		r.reportError("", r.refreshViewsForPlan(ctx, r.dirtyViews[phase], saves))
	}
}

func (r *Reactor) isOnPlanBranch(ctx context.Context, state *store.PlanState) bool {
	onBranch, err := store.IsOnPlanBranch(ctx, r.project, state)
	return onBranch && err == nil
}

func (r *Reactor) refreshViewsForPlan(ctx context.Context, plan string, saves []savedFile) (err error) {
	var changed *store.PlanState
	if plan != "" && r.project.Exists(plan) {
		if changed, err = store.LoadPlan(ctx, r.project, r.project.PlanFileAt(plan)); err != nil {
			return err
		}
	}
	views, err := store.NewViews(ctx, r.project, changed, nil)
	if err != nil {
		return err
	}
	for _, file := range store.ViewFiles {
		if s, err := readSavedFile(r.project, file); err != nil || s.src == nil || s.isBeingWritten(r.project) {
			continue // the completed write marks the file dirty again
		}
		edited := plan == "" && slices.ContainsFunc(saves, func(s savedFile) bool { return s.path == file })
		if err := r.refreshView(ctx, views, file, edited); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reactor) refreshView(ctx context.Context, views *store.Views, file string, edited bool) error {
	var event Event
	var written []byte
	err := r.project.Update(file, func(src []byte) ([]byte, error) {
		doc, edits, err := views.ComputeEdits(ctx, file, src)
		if written = nil; err != nil || len(src) == 0 || len(edits) == 0 || len(markdown.FilterErrors(doc.Problems)) > 0 {
			return src, err
		}
		event, written = newViewEvent(doc, edits[0], edited), doc.Splice(edits...)
		return written, nil
	})
	if err == nil && written != nil {
		r.ensureFileState(file).handledHash = hashContent(written)
		r.emit(event)
	}
	return err
}

// newViewEvent describes a refresh of doc by its first edit, which is the status edit if the status changes.
func newViewEvent(doc *markdown.Doc, edit markdown.Edit, edited bool) Event {
	name, oldText := path.Base(doc.Path), markdown.ToSingleLine(doc.Text(edit.Span))
	event := newEventf(Updated, "%s is up to date", name)
	if edited && oldText != "" {
		event = newEventf(
			Repaired,
			"%s had “%s”, which did not match the plans; replaced it with “%s”",
			name,
			oldText,
			markdown.ToSingleLine(edit.Text),
		)
		event.Code, event.From, event.To = codeStaleView, oldText, markdown.ToSingleLine(edit.Text)
	}
	event.File, event.Line = doc.Path, doc.Locate(edit.Start).Line
	return event
}
