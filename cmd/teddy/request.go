package main

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/mdstate/markdown"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/status"
	"teddy/phases/store"
)

// execute runs a request that needs no confirmation.
func execute[Details, Result any](
	ctx context.Context, p *project.Project, request service.Request[Details, Result],
) (Result, error) {
	return service.New(p).Execute(ctx, p.Actor, request, "")
}

// executeConfirmed runs request, and prompts for each confirmation that it requires. With --dry-run it only previews.
func (a *app) executeConfirmed[Details, Result any](
	ctx context.Context, c *cli.Command, p *project.Project, request service.Request[Details, Result],
	newPrompt func(Details) prompt,
) (result Result, err error) {
	if err := a.handleDryRun(ctx, c, p, request, newPrompt); err != nil {
		return result, err
	} else if c.Bool("dry-run") {
		return execute(ctx, p, request) // the request is a no-op, so it needs no confirmation
	}
	return service.New(p).
		Perform(ctx, p.Actor, request, func(details Details) error { return a.confirm(ctx, c, newPrompt(details)) })
}

// handleDryRun, with --dry-run, prints the preview of request and returns the exitCode that ends the command. It
// returns nil without that flag, and if the prompt from newPrompt has no show function.
func (a *app) handleDryRun[Details, Result any](
	ctx context.Context, c *cli.Command, p *project.Project, request service.Request[Details, Result],
	newPrompt func(Details) prompt,
) error {
	if !c.Bool("dry-run") {
		return nil
	}
	preview, err := service.New(p).Preview(ctx, p.Actor, request)
	if err != nil {
		return err
	} else if details := reflect.ValueOf(preview.Details); details.Kind() == reflect.Pointer && details.IsNil() {
		return cmp.Or[error](a.respondAlreadyDone(ctx, p), exitCode(exitSuccess))
	}
	show := newPrompt(preview.Details).show
	if show == nil {
		return nil
	}
	next := formatCommandLine(slices.DeleteFunc(slices.Clone(a.args[1:]), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == "--dry-run" || name == "-dry-run"
	}))
	err = respond(a, preview.Details, next, func() { show(); a.stdout.PrintLinef("This was a dry run; nothing changed.") })
	return cmp.Or[error](err, exitCode(exitSuccess))
}

// respondAlreadyDone prints the dry-run result of a request that is already complete, or refuses if a journal is
// pending.
func (a *app) respondAlreadyDone(ctx context.Context, p *project.Project) error {
	if journal, err := store.ReadJournal(p); err != nil {
		return err
	} else if journal != nil {
		return journal.NewUnfinishedError(markdown.StartOfFile(journal.PlanPath()))
	}
	return respond(a, map[string]bool{"already": true}, status.NextAction(ctx, p, nil), func() {
		a.stdout.PrintLinef("That is already done. This was a dry run; nothing changed.")
	})
}
