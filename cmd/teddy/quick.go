package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/install"
	"teddy/internal/frontend/terminal"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/status"
)

func (a *app) quickCommand() *cli.Command {
	return &cli.Command{
		Name:  "quick",
		Usage: "a small fix in one step: check the uncommitted change, commit it, log one line",
		Description: "The change is the files that are staged or, if none are, " +
			"every changed file but teddy's own and .env files.",
		ArgsUsage: "TITLE",
		Flags:     []cli.Flag{&cli.StringFlag{Name: "verify", Usage: "the `COMMAND` that must pass"}, newDryRunFlag()},
		Action:    a.withProject(a.commitQuickFix),
	}
}

func (a *app) commitQuickFix(ctx context.Context, c *cli.Command, p *project.Project) error {
	installed, err := install.ListManagedFiles(p.Root)
	if err != nil {
		return err
	}
	request := plan.QuickRequest{Title: c.Args().First(), Verify: c.String("verify"), InstalledFiles: installed}
	err = a.handleDryRun(ctx, c, p, request, func(fix *plan.QuickFix) prompt {
		if fix.AlreadyCommitted {
			return prompt{show: func() { a.stdout.PrintLinef("%s is already committed as %s.", fix.Title, fix.Commit) }}
		}
		return prompt{
			show: func() { a.stdout.PrintLinef("If the check passes, this commits %s.", phases.JoinTruncated(fix.Files)) },
		}
	})
	if err != nil {
		return err
	}
	fix, err := execute(ctx, p, request)
	if err != nil {
		return err
	}
	return respond(a, fix, status.NextAction(ctx, p, nil), func() {
		if fix.AlreadyCommitted {
			a.stdout.PrintLinef("%s is already committed as %s.", fix.Title, fix.Commit)
		} else {
			a.stdout.PrintLinef("%s Verified, and committed as %s: %s", terminal.Green("✓"), fix.Commit,
				phases.JoinTruncated(fix.Files))
		}
	})
}
