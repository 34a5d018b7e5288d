package main

import (
	"cmp"
	"context"
	"os"

	"github.com/urfave/cli/v3"

	"teddy/internal/client"
	"teddy/internal/frontend/hook"
	"teddy/internal/frontend/terminal"
	"teddy/phases/session"
)

func (a *app) contextCommand() *cli.Command {
	return &cli.Command{
		Name:  "context",
		Usage: "show what the hooks tell this session",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "source", Usage: "show only the session, how teddy knows it, and its tasks"},
			&cli.UintFlag{Name: "task", Usage: "show only the brief of this session's task `ID`", HideDefault: true},
		},
		Action: a.showContext,
	}
}

func (a *app) showContext(ctx context.Context, c *cli.Command) error {
	sessionContext, err := a.findSessionContext()
	if err != nil {
		return err
	}
	view, err := sessionContext.BuildView(
		ctx,
		identifyCaller(sessionContext.Store(), session.ContextCommand),
		int(c.Uint("task")),
	)
	if err != nil {
		return err
	}
	return respond(a, view, view.Next, func() {
		switch {
		case c.Bool("source"):
			a.showSessionSource(view)
		case c.Uint("task") != 0:
			a.stdout.PrintLinef("%s", view.Tasks[0].Brief)
		default:
			a.stdout.PrintLinef("%s\n%s\n\n%s\n%s\n", terminal.Dim("At the start of a session:"), view.Overview,
				terminal.Dim("On each prompt:"), view.Block)
		}
	})
}

func (a *app) showSessionSource(view hook.View) {
	a.stdout.PrintLinef("Session: %s", cmp.Or(view.Key, "none"))
	a.stdout.PrintLinef("Source:  %s", cmp.Or(view.Source, "this is no agent's shell, or its hooks did not run"))
	for _, task := range view.Tasks {
		a.stdout.PrintLinef("Task:    %d of plan %s, %s, in %s", task.ID, view.Plan, task.Name, task.Worktree)
	}
	if task := view.Trellis; task != nil {
		a.stdout.PrintLinef("Task:    %s (%s)", cmp.Or(task.Path, task.ID), task.Status)
	} else if len(view.Tasks) == 0 {
		a.stdout.PrintLinef("Task:    none")
	}
}

// identifyCaller returns the agent session that runs command, or else the identity of the interactive user.
func identifyCaller(store session.Store, command string) session.Identity {
	identity := session.IdentifyShellSession(store, command)
	if identity.Key == "" && terminal.IsTerminal(os.Stdin) && client.DetectFromEnvironment(os.Getenv) == "" {
		return session.Identity{Key: session.HumanKey, Source: "a terminal"}
	}
	return identity
}
