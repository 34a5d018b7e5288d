package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/phases/project"
	"teddy/phases/status"
)

func (a *app) resumeCommand() *cli.Command {
	return &cli.Command{
		Name:   "resume",
		Usage:  "give the one next action, and why",
		Action: a.withProject(a.showNextAction),
	}
}

func (a *app) showNextAction(ctx context.Context, _ *cli.Command, p *project.Project) error {
	resumption, err := status.GetResumeInfo(ctx, p)
	if err != nil {
		return err
	}
	return respond(a, resumption, resumption.Next, func() { a.stdout.PrintLinef("%s", resumption.Explanation) })
}
