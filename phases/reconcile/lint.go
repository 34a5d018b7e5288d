package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/check"
)

// lintSavedFiles lints the current content of saves, which includes teddy's own writes.
func (r *Reactor) lintSavedFiles(ctx context.Context, saves []savedFile) {
	if !r.watching || r.buffering {
		return
	}
	for _, s := range saves {
		src, err := r.project.Read(s.path)
		f := r.files[s.path]
		switch {
		case err != nil, f != nil && f.lintedHash == hashContent(src) && f.lintedHash == hashContent(s.src):
		case f != nil && f.jobs[planfile.ApprovedKey] != nil: // the approval job is about to rewrite the file
		case src == nil:
			r.emitDiagnostics(s.path, nil)
		// Otherwise the file was saved again, and is linted in a later iteration.
		case f != nil && (hashContent(src) == hashContent(s.src) || hashContent(src) == f.handledHash):
			f.lintedHash = hashContent(src)
			var diagnostics []markdown.Diagnostic
			if !isPlan(s.path) || f.plan.state.IsOpen() {
				diagnostics, err = check.LintFile(ctx, r.project, s.path, src)
			}
			r.reportError(s.path, err)
			r.emitDiagnostics(s.path, diagnostics)
		}
	}
}

func (r *Reactor) checkProject(ctx context.Context) ([]markdown.Diagnostic, error) {
	return check.LintProjectExcept(ctx, r.project, func(plan mdstate.PlanFile) bool {
		f := r.files[plan.Path]
		return f != nil && f.plan.state == phases.Unified
	})
}

func (r *Reactor) lintAll(ctx context.Context) {
	diagnostics, err := r.checkProject(ctx)
	r.reportError("", err)
	byFile := map[string][]markdown.Diagnostic{}
	for _, diagnostic := range diagnostics {
		// Skip a stale view whose refresh is only deferred until a write completes.
		if diagnostic.Code != codeStaleView || len(r.dirtyViews) == 0 {
			byFile[diagnostic.File] = append(byFile[diagnostic.File], diagnostic)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		r.emitDiagnostics(file, byFile[file])
	}
}

func (r *Reactor) reportReadError(file string, err error) {
	r.reportError(file, err)
	if diagnostic, ok := errors.AsType[markdown.Diagnostic](err); ok && r.watching && !r.buffering {
		r.emitDiagnostics(file, []markdown.Diagnostic{diagnostic})
	}
}

func (r *Reactor) emitDiagnostics(file string, diagnostics []markdown.Diagnostic) {
	errorCount := len(markdown.FilterErrors(diagnostics))
	event := newEventf(
		Linted,
		"%s: %s, %s",
		file,
		phases.Pluralize(errorCount, "error"),
		phases.Pluralize(len(diagnostics)-errorCount, "warning"),
	)
	event.File, event.Diagnostics = file, append([]markdown.Diagnostic{}, diagnostics...)
	r.emit(event)
}
