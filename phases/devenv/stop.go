package devenv

import (
	"context"
	"slices"
	"time"

	"teddy/phases"
	"teddy/phases/project"
)

// Stop stops the servers and services that teddy started, and keeps their data.
func (w *Workspace) Stop(ctx context.Context, timeout time.Duration) error {
	if err := w.stopServers(ctx); err != nil {
		return err
	}
	return w.stopServices(ctx, timeout)
}

func (w *Workspace) stopServers(ctx context.Context) error {
	if !w.Exists() {
		return nil
	}
	for _, name := range slices.Backward(w.Servers) {
		if err := w.daemon(name).Stop(ctx); err != nil {
			return err
		}
	}
	w.Servers = nil
	if w.isRunning() {
		w.State = Provisioned
	}
	return w.save()
}

func (w *Workspace) stopServices(ctx context.Context, timeout time.Duration) error {
	for i, service := range slices.Backward(w.Services) {
		if err := w.runCleanup(ctx, "stop "+service.Name, service, timeout); err != nil {
			return err
		}
		w.Services = w.Services[:i]
		if err := w.save(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) runCleanup(ctx context.Context, name string, cleanup CleanupCommand, timeout time.Duration) error {
	if _, err := project.RealPath(cleanup.Dir); err != nil { // the worktree was deleted manually
		cleanup.Dir = w.home.Root
	}
	return w.Run(
		ctx,
		Step{
			Name:    name,
			Command: cleanup.Command,
			Dir:     cleanup.Dir,
			Timeout: timeout,
			Next:    phases.OpTeardownWorkspace.Action(w.Ticket),
		},
	)
}
