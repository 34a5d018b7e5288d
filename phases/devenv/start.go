package devenv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/mdstate/overlayfile"
	"teddy/phases"
)

// Start provisions the workspace, starts the services and servers that are not running, and runs the health checks.
// State becomes Ready only if there is at least one health check and all pass in this call.
func (w *Workspace) Start(ctx context.Context, spec Spec) error {
	if err := w.Provision(ctx, spec); err != nil {
		return err
	}
	overlay := spec.Overlay
	if len(overlay.Run)+len(overlay.Services) == 0 {
		return phases.Refuse(spec.locateKey(), phases.CodeNothingToStart,
			"ticket %s has no overlay with anything under run or services", w.Ticket).
			WithNext(phases.OpListOverlays.Action())
	}
	w.State = Provisioned
	err := w.runTransition(ServicesUp, func() error {
		if err := w.startServices(ctx, spec); err != nil {
			return err
		}
		return w.startServers(spec)
	})
	hasHealthCheck := slices.ContainsFunc(overlay.Run, func(r overlayfile.Server) bool { return r.Ready != "" }) ||
		slices.ContainsFunc(overlay.Services, func(r overlayfile.Service) bool { return r.Ready != "" })
	if err != nil || !hasHealthCheck {
		return err
	}
	return w.runTransition(Ready, func() error {
		for i, server := range overlay.Run {
			if repo := w.FindRepo(server.Repo); repo != nil && server.Ready != "" {
				if err := w.waitUntilReady(ctx, spec, w.newStartStep(spec, server.Name, server.Ready, repo, "run", i)); err != nil {
					return err
				}
			}
		}
		return w.requireServersRunning(spec)
	})
}

func (w *Workspace) newStartStep(spec Spec, name, command string, repo *Repo, listKey string, index int) Step {
	step := w.newStep(spec, name, command, repo, listKey, fmt.Sprint(index))
	step.Next = phases.OpStartWorkspace.Action(w.Ticket)
	return step
}

func (w *Workspace) startServices(ctx context.Context, spec Spec) error {
	for i, service := range spec.Overlay.Services {
		repo := w.FindRepo(service.Repo)
		if repo == nil {
			continue
		}
		healthCheck := w.newStartStep(spec, service.Name, service.Ready, repo, "services", i)
		started := slices.ContainsFunc(w.Services, func(cleanup CleanupCommand) bool { return cleanup.Name == service.Name })
		if service.Ready == "" && started || service.Ready != "" && w.runHealthCheck(ctx, healthCheck) == nil {
			continue // already running; teddy must not stop a service that it did not start
		}
		if !service.Shared && !started {
			w.Services = append(w.Services, CleanupCommand{service.Name, repo.Root(), service.Stop})
			if err := w.save(); err != nil {
				return err
			}
		}
		if err := w.Run(ctx, w.newStartStep(spec, "start "+service.Name, service.Start, repo, "services", i)); err != nil {
			// Without a health check, the next start would assume that the recorded service is running.
			if service.Ready == "" {
				return errors.Join(err, w.stopServices(ctx, spec.Config.Timeout))
			}
			return err
		}
		if service.Ready != "" {
			if err := w.waitUntilReady(ctx, spec, healthCheck); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Workspace) startServers(spec Spec) error {
	// An unrelated server on one of the ports would pass the health check.
	if !slices.ContainsFunc(w.Servers, func(name string) bool { return w.daemon(name).IsRunning() }) {
		for _, name := range slices.Sorted(maps.Keys(w.Ports)) {
			if w.isPortTakenByOtherProcess(spec.Overlay, name) {
				return phases.Refuse(spec.locateKey("ports"), phases.CodePortTaken,
					"another program listens on %d, this workspace's port for %s", w.Ports[name], name).
					WithNext(phases.OpProvisionWorkspace.Action(w.Ticket).WithSwitch("again"))
			}
		}
	}
	for _, server := range spec.Overlay.Run {
		repo := w.FindRepo(server.Repo)
		if repo == nil {
			continue
		}
		if !slices.Contains(w.Servers, server.Name) {
			w.Servers = append(w.Servers, server.Name)
		}
		if err := w.save(); err != nil {
			return err
		}
		if err := w.daemon(server.Name).Start(server.Run, repo.Root(), slices.Concat(git.Environ(), w.Vars)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) requireServersRunning(spec Spec) error {
	for _, name := range w.Servers {
		if daemon := w.daemon(name); !daemon.IsRunning() {
			return phases.Refuse(spec.locateKey("run"), phases.CodeServerStopped,
				"the server %s has stopped; its output is in %s", name, daemon.LogPath()).
				WithOutput(daemon.Tail()).
				WithNext(phases.OpStartWorkspace.Action(w.Ticket))
		}
	}
	return nil
}
