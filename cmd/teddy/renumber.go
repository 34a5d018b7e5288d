package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/renumber"
	"teddy/phases/status"
)

func (a *app) renumberCommand() *cli.Command {
	return &cli.Command{
		Name:        "renumber",
		Usage:       "give a new id to a phase or plan whose id is a duplicate",
		ArgsUsage:   "[PATH]",
		Description: "PATH is the plan file or phase directory to renumber. Without it, the later one is renumbered.",
		Flags:       []cli.Flag{newDryRunFlag(), &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Hidden: true}},
		Action:      a.withProject(a.renumberIDs),
	}
}

func (a *app) renumberIDs(ctx context.Context, c *cli.Command, p *project.Project) error {
	request := renumber.Request{Path: c.Args().First()}
	err := a.handleDryRun(ctx, c, p, request, func(result *renumber.Renumbering) prompt {
		return prompt{show: func() { a.showRenumbering(result) }}
	})
	if err != nil {
		return err
	}
	result, err := execute(ctx, p, request)
	if err != nil {
		return err
	}

	next := phases.OpCheck.Action()
	if len(result.Moves) == 0 {
		next = status.NextAction(ctx, p, nil)
	} else if result.Merging {
		next = phases.ShellAction("git add %s", mdstate.Dir)
	}
	return respond(a, result, next, func() { a.showRenumbering(result) })
}

func (a *app) showRenumbering(result *renumber.Renumbering) {
	if len(result.Moves) == 0 {
		a.stdout.PrintLinef("No id is doubled.")
		return
	}
	for _, move := range result.Moves {
		a.stdout.PrintLinef("%s → %s  %s", move.From, terminal.Bold(move.To), move.NewPath)
		a.stdout.PrintLinef("  %s", terminal.Dim(move.Title+" moves; "+move.KeptTitle+" keeps "+move.From))
	}
	a.stdout.PrintLinef("References follow in %s.", phases.Pluralize(len(result.References), "line"))
	if len(result.AmbiguousMentions) > 0 {
		a.stdout.PrintLinef("%s", terminal.Yellow("These could mean either, so they stay:"))
	}
	for _, mention := range result.AmbiguousMentions {
		a.stdout.PrintLinef("  %s %s", terminal.Bold(mention.SourceLocation.String()+":"), mention.Text)
	}
}
