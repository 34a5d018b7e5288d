package main

import (
	"context"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/ticket"
)

func (a *app) overlayCommand() *cli.Command {
	return &cli.Command{
		Name:  "overlay",
		Usage: "write, list and approve the files that say how a workspace is made",
		Commands: []*cli.Command{
			{Name: "new", Usage: "write an overlay to fill in", ArgsUsage: "NAME", Action: a.withProject(a.createOverlay)},
			{Name: "list", Usage: "list the overlays, and whether they are approved", Action: a.withProject(a.listOverlays)},
			{
				Name:      "approve",
				Usage:     "show all that an overlay runs, and approve it in this clone",
				ArgsUsage: "NAME",
				Flags:     []cli.Flag{newYesFlag(), newDryRunFlag()},
				Action:    a.withProject(a.approveOverlay),
			},
		},
	}
}

func getOverlayNextAction(overlay ticket.OverlayStatus) phases.Action {
	switch {
	case overlay.Errors > 0:
		return phases.OpCheck.Action(overlay.Path)
	case !overlay.Approved:
		return phases.OpApproveOverlay.Action(overlay.Name)
	}
	return ticket.NewAddAction().WithFlag("overlay", overlay.Name)
}

func (a *app) createOverlay(ctx context.Context, c *cli.Command, p *project.Project) error {
	result, err := execute(ctx, p, ticket.NewOverlayRequest{Name: c.Args().First()})
	if err != nil {
		return err
	}
	overlay := result.OverlayStatus
	return respond(a, overlay, getOverlayNextAction(overlay), func() {
		if result.Created {
			a.stdout.PrintLinef("%s Wrote %s; fill in its front matter.", terminal.Green("✓"), overlay.Path)
		} else {
			a.stdout.PrintLinef("%s exists already.", overlay.Path)
		}
	})
}

func (a *app) listOverlays(ctx context.Context, _ *cli.Command, p *project.Project) error {
	overlays, err := ticket.ListOverlays(ctx, ticket.ResolveHomeProject(p))
	if err != nil {
		return err
	}
	next, rows := phases.OpNewOverlay.Action().WithPlaceholder("", "NAME"), [][]terminal.StyledText{}
	for i, overlay := range overlays {
		state := terminal.Green("approved")
		if overlay.Errors > 0 {
			state = terminal.Red(phases.Pluralize(overlay.Errors, "error"))
		} else if !overlay.Approved {
			state = terminal.Yellow("not approved")
		}
		repos := terminal.Plain(strings.Join(overlay.Repos, ", "))
		rows = append(rows, []terminal.StyledText{terminal.Bold(overlay.Name), state, repos})
		if i == 0 || !overlay.Approved {
			next = getOverlayNextAction(overlay)
		}
	}
	result := struct {
		Overlays []ticket.OverlayStatus `json:"overlays"`
	}{overlays}
	return respond(a, result, next, func() {
		if a.stdout.PrintTable(rows); len(rows) == 0 {
			a.stdout.PrintLinef("There is no overlay; a ticket without one works in this repository alone.")
		}
	})
}

func (a *app) approveOverlay(ctx context.Context, c *cli.Command, p *project.Project) error {
	request := ticket.ApproveOverlayRequest{Name: c.Args().First()}
	overlay, err := a.executeConfirmed(ctx, c, p, request, func(approvals ticket.Prompt) prompt {
		return a.newTicketPrompt(approvals, markdown.SourceLocation{})
	})
	if err != nil {
		return err
	}
	return respond(a, overlay, getOverlayNextAction(overlay), func() {
		a.stdout.PrintLinef("%s The overlay %s is approved.", terminal.Green("✓"), overlay.Name)
	})
}
