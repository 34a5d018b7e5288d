package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/phases/apply"
	"teddy/phases/project"
	"teddy/phases/store"
)

func (a *app) answerCommand() *cli.Command {
	return &cli.Command{
		Name:        "answer",
		Usage:       "settle a checkpoint, an agent's question or a manual check",
		Description: "An answer passes a checkpoint and attests a manual check. To refuse either, use `teddy task block`.",
		ArgsUsage:   "ID TEXT",
		Action:      a.withTask(a.answerTask),
	}
}

func (a *app) answerTask(
	ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState, id int,
) error {
	return a.showSettled(execute(ctx, p, apply.AnswerRequest{Plan: state, ID: id, Text: c.Args().Get(1)}))
}
