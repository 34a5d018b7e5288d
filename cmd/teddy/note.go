package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/project"
)

func (a *app) noteCommand() *cli.Command {
	return &cli.Command{
		Name:      "note",
		Usage:     "record a note, decision or blocker in STATE.md, or pass a note to a teammate",
		ArgsUsage: "TEXT",
		MutuallyExclusiveFlags: []cli.MutuallyExclusiveFlags{{Flags: [][]cli.Flag{
			{&cli.BoolFlag{Name: "decision", Usage: "record it as a decision"}},
			{&cli.BoolFlag{Name: "blocker", Usage: "record it as a blocker"}},
			{&cli.StringFlag{Name: "to", Usage: "put it in the briefs of this `ROLE`"}},
		}}},
		Action: a.withProject(a.recordNote),
	}
}

func (a *app) recordNote(ctx context.Context, c *cli.Command, p *project.Project) error {
	kind := statefile.PlainNote
	if c.Bool("decision") {
		kind = statefile.Decision
	} else if c.Bool("blocker") {
		kind = statefile.Blocker
	}
	note, err := execute(ctx, p, plan.NoteRequest{Kind: kind, Text: c.Args().First(), Role: c.String("to")})
	if err != nil {
		return err
	}
	return respond(a, note, phases.OpStatus.Action(), func() {
		a.stdout.PrintLinef("%s The %s is in %s.", terminal.Green("✓"), string(kind), mdstate.StateFile)
	})
}
