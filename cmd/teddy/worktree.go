package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/phases"
	"teddy/phases/devenv"
	"teddy/phases/ticket"
)

func (a *app) worktreeCommand() *cli.Command {
	return &cli.Command{
		Name:  "worktree",
		Usage: "make, run and remove a ticket's workspace",
		Commands: []*cli.Command{
			{
				Name:      "provision",
				Usage:     "make the worktrees, ports, env file and database, and run the overlay's steps",
				ArgsUsage: "[ID]",
				Flags: []cli.Flag{
					&cli.BoolFlag{
						Name:  "again",
						Usage: "run the steps although they have passed, and replace ports that others have taken",
					},
					newYesFlag(),
				},
				Action: a.withWorkspaceChange(a.provisionWorkspace),
			},
			{
				Name:      "start",
				Usage:     "start the services and servers, and wait for their health checks",
				ArgsUsage: "[ID]",
				Flags:     []cli.Flag{newYesFlag()},
				Action:    a.withWorkspaceChange(a.startWorkspace),
			},
			{
				Name:      "status",
				Usage:     "show one workspace, or all; it runs nothing",
				ArgsUsage: "[ID]",
				Action:    a.showWorkspaceStatus,
			},
			{
				Name: "stop", Usage: "stop what teddy started, and keep the data", ArgsUsage: "[ID]",
				Action: a.withWorkspaceChange(a.stopWorkspace),
			},
			{
				Name:      "teardown",
				Usage:     "stop it and, unless it holds unlanded work, drop its database and remove it",
				ArgsUsage: "[ID]",
				Flags:     []cli.Flag{newDryRunFlag(), newYesFlag()},
				Action:    a.withWorkspaceChange(a.tearDownWorkspace),
			},
		},
	}
}

func (a *app) provisionWorkspace(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	return a.executeTicketRequest(ctx, c, m, t, &ticket.ProvisionRequest{Ticket: t, Force: c.Bool("again")})
}

func (a *app) startWorkspace(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	return a.executeTicketRequest(ctx, c, m, t, &ticket.StartRequest{Ticket: t})
}

func (a *app) stopWorkspace(
	ctx context.Context, _ *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	return execute(ctx, m.CallerProject, ticket.StopRequest{Ticket: t})
}

func (a *app) tearDownWorkspace(
	ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket,
) (*ticket.Ticket, error) {
	request := ticket.TeardownRequest{Ticket: t}
	err := a.handleDryRun(ctx, c, m.CallerProject, request, func(status devenv.Status) prompt {
		if !t.Workspace.Exists() {
			return prompt{}
		}
		return prompt{
			show: func() { a.stdout.PrintLinef("This would be stopped and removed:"); a.stdout.PrintWorkspace(status) },
		}
	})
	if err != nil {
		return nil, err
	}
	return execute(ctx, m.CallerProject, request)
}

// withWorkspaceChange is withTicket for a command that runs change, and then prints the workspace's status.
func (a *app) withWorkspaceChange(change ticketChange) cli.ActionFunc {
	return a.withTicket(func(ctx context.Context, c *cli.Command, m *ticket.Manager, t *ticket.Ticket) error {
		t, err := change(ctx, c, m, t)
		if err != nil {
			return err
		}
		status := t.Workspace.Status()
		return respond(a, status, m.GetStatus(ctx, t).Next, func() { a.stdout.PrintWorkspace(status) })
	})
}

func (a *app) showWorkspaceStatus(ctx context.Context, c *cli.Command) error {
	if c.NArg() > 0 {
		noChange := func(_ context.Context, _ *cli.Command, _ *ticket.Manager, t *ticket.Ticket) (*ticket.Ticket, error) {
			return t, nil
		}
		return a.withWorkspaceChange(noChange)(ctx, c)
	}
	return a.withTicketManager(a.listWorkspaces)(ctx, c)
}

func (a *app) listWorkspaces(_ context.Context, _ *cli.Command, m *ticket.Manager) error {
	workspaces, err := devenv.ListWorkspaces(m.Project)
	if err != nil {
		return err
	}
	result := struct {
		Workspaces []devenv.Status `json:"workspaces"`
	}{}
	for _, workspace := range workspaces {
		result.Workspaces = append(result.Workspaces, workspace.Status())
	}
	return respond(a, result, phases.OpListTickets.Action(), func() {
		if len(workspaces) == 0 {
			a.stdout.PrintLinef("%s", terminal.Dim("No ticket has a workspace."))
		}
		for _, status := range result.Workspaces {
			a.stdout.PrintWorkspace(status)
		}
	})
}
