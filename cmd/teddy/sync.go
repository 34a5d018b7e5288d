package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/adapter/shell"
	"teddy/internal/frontend/watch"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/reconcile"
	"teddy/phases/status"
)

func (a *app) syncCommand() *cli.Command {
	return &cli.Command{
		Name:  "sync",
		Usage: "process the ticked checkboxes once, and restore stamps and views",
		Description: "A tick in a plan's Progress list goes through the gates of the matching command.\n" +
			"A refused tick is reverted with the reason beside it, and sync exits 1.",
		Action: a.withProject(a.runSync),
	}
}

func (a *app) runSync(ctx context.Context, _ *cli.Command, p *project.Project) error {
	result := struct {
		State       phases.State          `json:"state"`
		Plan        string                `json:"plan"`
		Events      []reconcile.Event     `json:"events"`
		Diagnostics []markdown.Diagnostic `json:"diagnostics"`
	}{}
	eventPrinter, outcome := watch.NewEventPrinter(a.stdout, ""), syncOutcome{}
	diagnostics, err := reconcile.Sync(ctx, p, func(event reconcile.Event) {
		result.Events = append(result.Events, event)
		if event = outcome.recordEvent(p, event); !a.isJSON {
			eventPrinter.PrintEvent(event)
		}
	})
	if err != nil {
		return err
	}
	status, err := status.GetProjectStatus(ctx, p)
	if err != nil {
		return err
	}
	result.State, result.Plan, result.Diagnostics = status.State, status.Plan, diagnostics
	err = respond(a, result, outcome.next.Or(outcome.ticketNext).Or(status.Next), func() {
		if a.stdout.PrintDiagnostics(diagnostics); len(result.Events) == 0 {
			a.stdout.PrintLinef("No box asks for anything, and the views are up to date.")
		}
	})
	if err == nil && outcome.failed {
		return exitCode(exitRefused)
	}
	return err
}

// syncOutcome accumulates the exit status and the next action from the events of a sync.
type syncOutcome struct {
	failed           bool
	next, ticketNext phases.Action
	resolvedPaths    []string // the quoted paths of the views whose conflicts were resolved
}

// recordEvent updates o from event, and returns the event to print. It clears event.Next if that becomes o.next, which
// is printed last.
func (o *syncOutcome) recordEvent(p *project.Project, event reconcile.Event) reconcile.Event {
	o.failed = o.failed || event.Kind == reconcile.Refused || event.Kind == reconcile.Failed
	switch {
	case event.Kind == reconcile.Resolved && (o.next.IsZero() || len(o.resolvedPaths) > 0):
		o.resolvedPaths = append(o.resolvedPaths, shell.Quote(makeRelativeToCwd(p.Abs(event.File))))
		o.next, event.Next = phases.ShellAction("git add %s", strings.Join(o.resolvedPaths, " ")), phases.Action{}
	case o.next.IsZero() && (event.Kind == reconcile.Refused || event.Kind == reconcile.Waiting):
		o.next, event.Next = event.Next, phases.Action{}
	case event.Kind == reconcile.Updated:
		event.Kind = reconcile.Progress // make it visible: it may be the only event of this sync
	}
	if event.Ticket != "" && !event.Next.IsZero() {
		o.ticketNext = event.Next
	}
	return event
}

// makeRelativeToCwd returns path relative to the working directory, or unchanged if that is impossible.
func makeRelativeToCwd(path string) string {
	workingDirectory, _ := project.RealPath(".")
	if rel, err := filepath.Rel(workingDirectory, path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}
