package main

import (
	"context"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/internal/frontend/watch"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/reconcile"
	"teddy/phases/status"
)

func (a *app) watchCommand() *cli.Command {
	return &cli.Command{
		Name:  "watch",
		Usage: "lint each save, act on ticks and keep the views up to date, until stopped",
		Description: "It does what sync does, at the start and after every save. A project has one watcher.\n" +
			"With --json it prints one event a line, the first when it is ready.",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "detach", Aliases: []string{"d"}, Usage: "watch in the background"},
			&cli.BoolFlag{Name: "status", Usage: "say whether a watcher runs, and where its log is"},
			&cli.BoolFlag{Name: "stop", Usage: "stop the watcher"},
			&cli.BoolFlag{Name: "approve", Usage: "show CONFIG.md's \"on\" commands, and let them run in this clone"},
			newYesFlag(),
		},
		Action: a.withProject(a.runWatch),
	}
}

func (a *app) runWatch(ctx context.Context, c *cli.Command, p *project.Project) error {
	isUnset := func(name string) bool { return !c.Bool(name) }
	switch modes := slices.DeleteFunc([]string{"detach", "status", "stop", "approve"}, isUnset); {
	case len(modes) > 1:
		return usageError(c, "give only one of --detach, --status, --stop and --approve")
	case c.Bool("approve"):
		return a.approveOnCommands(ctx, c, p)
	case c.Bool("yes"):
		return usageError(c, "--yes requires --approve")
	case c.Bool("detach"):
		return a.startDetachedWatcher(ctx, p)
	case c.Bool("status"):
		return a.respondWatcher(ctx, p, watch.GetStatus(p), "Watching", "No watcher runs.")
	case c.Bool("stop"):
		return a.stopWatcher(ctx, p)
	}
	eventPrinter := watch.NewEventPrinter(a.stdout, time.TimeOnly)
	return watch.Run(ctx, p, func(event reconcile.Event) {
		if a.isJSON {
			_ = printJSON(event)
		} else {
			eventPrinter.PrintEvent(event)
		}
	})
}

func (a *app) startDetachedWatcher(ctx context.Context, p *project.Project) error {
	status, started, err := watch.Detach(ctx, p, "watch")
	if err != nil {
		return err
	} else if started {
		return a.respondWatcher(ctx, p, status, "Watching in the background", "")
	}
	return a.respondWatcher(ctx, p, status, "Already watching", "")
}

func (a *app) stopWatcher(ctx context.Context, p *project.Project) error {
	stopped, err := watch.Stop(ctx, p)
	if err != nil {
		return err
	} else if stopped {
		return a.respondWatcher(ctx, p, watch.GetStatus(p), "Another watcher runs", "The watcher has stopped.")
	}
	return a.respondWatcher(ctx, p, watch.GetStatus(p), "Watching", "No watcher runs.")
}

// respondWatcher prints runningMessage if current.Running is set, and stoppedMessage otherwise.
func (a *app) respondWatcher(
	ctx context.Context, p *project.Project, current watch.Status, runningMessage, stoppedMessage string,
) error {
	onCommands, err := reconcile.ReadTriggers(ctx, p)
	needsApproval, next := err == nil && onCommands.NeedsApproval(), phases.OpWatch.Action().WithSwitch("detach")
	if current.Running && needsApproval {
		next = reconcile.NewApproveTriggersAction()
	} else if current.Running {
		next = status.NextAction(ctx, p, nil)
	}
	return respond(a, current, next, func() {
		switch {
		case !current.Running:
			a.stdout.PrintLinef("%s", stoppedMessage)
			return
		case current.PID == 0:
			a.stdout.PrintLinef("A watcher is starting.")
		default:
			a.stdout.PrintLinef("%s %s, as process %d since %s.", terminal.Green("✓"), runningMessage, current.PID,
				current.Since.Local().Format(time.DateTime))
		}
		if a.stdout.PrintTable([][]terminal.StyledText{{terminal.Dim("log"), terminal.Plain(current.Log)}}); needsApproval {
			a.stdout.PrintLinef("%s The `on` commands of CONFIG.md do not run until you approve them in this clone.",
				terminal.Yellow("!"))
		}
	})
}

func (a *app) approveOnCommands(ctx context.Context, c *cli.Command, p *project.Project) error {
	wasPrompted := false
	onCommands, err := a.executeConfirmed(
		ctx,
		c,
		p,
		reconcile.ApproveTriggersRequest{},
		func(onCommands *reconcile.Triggers) prompt {
			wasPrompted = true
			return prompt{
				question: "Let them run in this clone?",
				location: markdown.StartOfFile(mdstate.ConfigFile),
				show: func() {
					rows := [][]terminal.StyledText{
						{terminal.Bold(phases.Pluralize(len(onCommands.Commands), "command") + " will run in " + p.Root)},
					}
					for _, command := range onCommands.Commands {
						rows = append(
							rows,
							[]terminal.StyledText{terminal.Plain("on " + command.Trigger), terminal.Cyan(command.Command)},
						)
					}
					a.stdout.PrintTable(rows)
				},
			}
		},
	)
	if err != nil {
		return err
	}
	next := phases.OpWatch.Action().WithSwitch("detach")
	if watch.GetStatus(p).Running {
		next = status.NextAction(ctx, p, nil)
	}
	return respond(a, onCommands, next, func() {
		switch {
		case wasPrompted:
			a.stdout.PrintLinef("%s They are approved until the list changes.", terminal.Green("✓"))
		case len(onCommands.Commands) == 0:
			a.stdout.PrintLinef("CONFIG.md has no `on` commands.")
		default:
			a.stdout.PrintLinef("The `on` commands are already approved.")
		}
	})
}
