package main

import (
	"context"
	"time"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/phases/project"
	"teddy/phases/ticket"
)

func (a *app) loopCommand() *cli.Command {
	return &cli.Command{
		Name:  "loop",
		Usage: "move every ticket as far as its gates allow",
		Commands: []*cli.Command{
			{
				Name:   "tick",
				Usage:  "sync, release stale leases, move each ticket, and list what waits for a person; exit 1 if one failed",
				Flags:  newAgentFlags(),
				Action: a.withProject(a.tickLoop),
			},
			{
				Name:        "start",
				Usage:       "tick repeatedly, until Ctrl-C",
				Description: "With --json it prints one value for each tick.",
				Flags: append(newAgentFlags(), &cli.DurationFlag{
					Name: "every", Usage: "wait this `TIME` between ticks", Value: 5 * time.Minute,
				}),
				Action: a.withProject(a.startLoop),
			},
			{Name: "status", Usage: "print one line for a status bar; it runs nothing", Action: a.withProject(a.showLoopStatus)},
		},
	}
}

func (a *app) tickLoop(ctx context.Context, c *cli.Command, p *project.Project) error {
	return a.respondRound(runTick(ctx, c, p))
}

func runTick(ctx context.Context, c *cli.Command, p *project.Project) (ticket.IterationResult, error) {
	agent, err := readAgentFlags(c)
	if err != nil {
		return ticket.IterationResult{}, err
	}
	return execute(ctx, p, ticket.TickRequest{Agent: agent})
}

func (a *app) startLoop(ctx context.Context, c *cli.Command, p *project.Project) error {
	interval := c.Duration("every")
	if interval < time.Second {
		return usageError(c, "--every must be at least 1s, got %s", interval)
	}
	unlock, err := ticket.LockLoop(ctx, p)
	if err != nil {
		return err
	}
	defer unlock()
	for isFirstTick := true; ; isFirstTick = false {
		round, err := runTick(ctx, c, p)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && isFirstTick:
			return err
		case err != nil: // continue: a file that is being edited may be valid again by the next tick
			a.reportError(err)
		default:
			if a.progress.Clear(); !a.isJSON {
				a.stdout.PrintLinef("%s", terminal.Dim("── "+p.Now().Format(time.DateTime)))
			}
			if err := respond(
				a,
				round,
				ticket.SelectNextAction(round.Tickets),
				func() { a.stdout.PrintIteration(round) },
			); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
	}
}

func (a *app) showLoopStatus(ctx context.Context, _ *cli.Command, p *project.Project) error {
	overview, err := ticket.SummarizeTickets(ctx, p)
	if err != nil {
		return err
	} else if a.isJSON {
		return printJSON(overview)
	}
	a.stdout.PrintLinef("%s", overview.Line)
	return nil
}
