// Package watch is the front end for saved files. It runs a project's single watcher, in the terminal or in the
// background, and reports its events.
package watch

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"runtime/debug"

	"teddy/mdstate"
	"teddy/phases/project"
	"teddy/phases/reconcile"
)

// gcPercent keeps the heap of the long-running watcher close to its live size.
const gcPercent = 25

// Run handles every save in p until ctx is cancelled or Stop is called. It logs each event and calls onEvent with
// it, one call at a time.
func Run(ctx context.Context, p *project.Project, onEvent func(reconcile.Event)) error {
	lock, err := lockWatcher(ctx, p)
	if err != nil {
		return err
	}
	defer lock.release()
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	saves, result := make(chan reconcile.FileChanges), make(chan error, 1)
	go func() {
		var lockErr error
		dirs := []string{p.Abs(mdstate.Dir), p.Abs(path.Dir(mdstate.WorkflowFile)), p.Abs(lockDir)}
		err := ObserveDirectories(ctx, dirs, func(change Change) {
			var shouldContinue bool
			if shouldContinue, lockErr = lock.refresh(); !shouldContinue {
				stop()
			}
			select {
			case saves <- convertChange(p, change):
			case <-ctx.Done():
			}
		})
		stop()
		result <- errors.Join(err, lockErr)
	}()
	log := newEventLog(p.Store)
	reconcile.Watch(ctx, p, saves, func(event reconcile.Event) {
		log.appendEvent(event)
		if event.Kind == reconcile.Ready {
			lock.markReady()
		}
		onEvent(event)
	})
	return <-result
}

func convertChange(p *project.Project, change Change) reconcile.FileChanges {
	saved := reconcile.FileChanges{All: change.NeedsFullRescan}
	for _, file := range change.Files {
		if rel, err := filepath.Rel(p.Root, file); err == nil {
			saved.Files = append(saved.Files, filepath.ToSlash(rel))
		}
	}
	return saved
}
