package devenv

import (
	"context"
	"slices"
	"time"

	"teddy/internal/adapter/process"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/verify"
)

// Step is an approved command to run in a workspace.
type Step struct {
	Name     string // the label in progress events and errors
	Command  string
	Dir      string
	Env      []string
	Timeout  time.Duration
	Location markdown.SourceLocation
	Next     phases.Action // the action that retries the step
}

// LogFile returns the log of a ticket's commands, relative to the runtime directory.
func LogFile(ticket string) string { return "tickets/" + ticket + "/output.log" }

func (w *Workspace) newCommand(step Step) verify.Command {
	return verify.Command{
		Script:  step.Command,
		Dir:     step.Dir,
		Env:     slices.Concat(w.Vars, step.Env),
		Timeout: step.Timeout,
		LogFile: LogFile(w.Ticket),
	}
}

// runQuietly runs step without progress events. A non-zero exit status is not an error.
func (w *Workspace) runQuietly(ctx context.Context, step Step) (process.Result, error) {
	return verify.Run(ctx, w.home, w.newCommand(step))
}

// Run runs step with the workspace's variables, and returns a refusal if it fails.
func (w *Workspace) Run(ctx context.Context, step Step) error {
	command := w.newCommand(step)
	command.Progress, command.ReportsResult = project.Event{Role: "ticket " + w.Ticket, Text: step.Name}, true
	result, err := verify.Run(ctx, w.home, command)
	if err != nil || result.OK() {
		return err
	}
	return phases.Refuse(step.Location, phases.CodeStepFailed,
		"%s: %s %s", step.Name, markdown.FormatCodeSpan(step.Command), result.FailureReason()).
		WithOutput(result.Tail).
		WithNext(step.Next)
}

// Report emits a progress event that is attributed to the ticket.
func (w *Workspace) Report(kind project.EventKind, text string) {
	w.home.Report(project.Event{Kind: kind, Role: "ticket " + w.Ticket, Text: text})
}

func (w *Workspace) newStep(spec Spec, name, command string, repo *Repo, keyPath ...string) Step {
	return Step{
		Name:     name,
		Command:  command,
		Dir:      repo.Root(),
		Timeout:  spec.Config.Timeout,
		Location: spec.locateKey(keyPath...),
		Next:     phases.OpProvisionWorkspace.Action(w.Ticket),
	}
}
