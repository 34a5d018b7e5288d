package reconcile

import (
	"bytes"
	"context"
	"path"
	"slices"

	"teddy/internal/adapter/shell"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/store"
)

// resolveConflicts resolves the merge conflicts in the views among saves. It writes no other file, since an unstaged
// change would block `git rebase --continue`.
func (r *Reactor) resolveConflicts(ctx context.Context, saves []savedFile) {
	saves = slices.DeleteFunc(
		slices.Clone(saves),
		func(s savedFile) bool { return !isView(s.path) || !bytes.Contains(s.src, []byte("<<<<<<< ")) },
	)
	if len(saves) == 0 {
		return
	}
	if refusal := detectGitOperation(r.project); refusal != nil && refusal.Code == phases.CodeBusy {
		return
	}
	unlock, err := r.project.Lock(ctx)
	if err != nil {
		r.reportError("", err)
		return
	}
	defer unlock()
	for _, s := range saves { // ROADMAP.md sorts first; STATE.md's progress bars depend on it
		r.reportError(s.path, r.resolveFileConflicts(ctx, s.path))
	}
}

func (r *Reactor) resolveFileConflicts(ctx context.Context, file string) error {
	count := 0
	err := r.project.Update(file, func(src []byte) ([]byte, error) {
		if src, count = statefile.ResolveConflicts(src); count == 0 {
			return src, nil
		}
		views, err := store.NewViews(ctx, r.project, nil, nil)
		if err != nil {
			return nil, err
		}
		return views.Render(ctx, file, src)
	})
	if err == nil && count > 0 {
		event := newEventf(
			Resolved,
			"resolved %s in %s, keeping the notes of both sides",
			phases.Pluralize(count, "conflict"),
			path.Base(file),
		)
		event.File, event.Next = file, phases.ShellAction("git add %s", shell.Quote(r.project.Abs(file)))
		r.emit(event)
	}
	return err
}
