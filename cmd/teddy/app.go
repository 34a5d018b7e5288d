package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"teddy/internal/adapter/shell"
	"teddy/internal/frontend/terminal"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// app holds the state that all commands share: the arguments, the global flags and the output printers.
type app struct {
	args   []string
	dir    string
	isJSON bool

	stdout   *terminal.Printer // results
	stderr   *terminal.Printer // refusals and progress
	progress *terminal.ProgressDisplay
}

func newApp(args []string) *app {
	a := &app{args: args, stdout: terminal.NewPrinter(os.Stdout), stderr: terminal.NewPrinter(os.Stderr)}
	a.progress = terminal.NewProgressDisplay(a.stderr)
	return a
}

// commandLine returns the command line of this invocation, shell-quoted, with extraArgs appended.
func (a *app) commandLine(extraArgs ...string) phases.Action {
	return formatCommandLine(slices.Concat(a.args[1:], extraArgs))
}

func formatCommandLine(args []string) phases.Action {
	words := []string{"teddy"}
	for _, arg := range args {
		words = append(words, shell.Quote(arg))
	}
	return phases.Action{Script: strings.Join(words, " ")}
}

// resolvePath resolves a relative arg against the directory of -C.
func (a *app) resolvePath(arg string) string {
	if filepath.IsAbs(arg) {
		return arg
	}
	return filepath.Join(a.dir, arg)
}

func (a *app) openProject() (*project.Project, error) {
	p, err := project.Open(a.dir)
	if err == nil {
		p.Report = a.progress.ReportEvent
	}
	return p, err
}

// withProject wraps action for a command that requires a project. SIGINT, SIGTERM and SIGHUP cancel its context.
func (a *app) withProject(action func(context.Context, *cli.Command, *project.Project) error) cli.ActionFunc {
	return func(ctx context.Context, c *cli.Command) error {
		p, err := a.openProject()
		if err != nil {
			return err
		}
		signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
		if !signal.Ignored(syscall.SIGHUP) { // nohup ignores SIGHUP, and Notify would override that
			signals = append(signals, syscall.SIGHUP)
		}
		ctx, stop := signal.NotifyContext(ctx, signals...)
		defer stop()
		context.AfterFunc(ctx, stop) // restore the default handlers, so a second Ctrl-C terminates the process
		if err = action(ctx, c, p); err != nil && ctx.Err() != nil {
			return context.Canceled
		}
		return err
	}
}

// withPlan is withProject for a command whose optional argument names a plan in one of states.
func (a *app) withPlan(
	action func(context.Context, *cli.Command, *project.Project, *store.PlanState) error, states ...phases.State,
) cli.ActionFunc {
	return a.withProject(func(ctx context.Context, c *cli.Command, p *project.Project) error {
		state, err := store.SelectPlan(ctx, p, c.Args().First(), phases.Operation(c.Name), states...)
		if err != nil {
			return err
		}
		return action(ctx, c, p, state)
	})
}

// reduceGCFrequency tunes the garbage collector for a command that reads every plan. The live heap is small, so at the
// default GOGC collection would take a third of the run time.
func reduceGCFrequency() {
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(64 << 20)
}
