package main

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/unify"
)

func (a *app) diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show the combined change of a plan's finished tasks",
		ArgsUsage: "[PLAN]",
		Flags:     []cli.Flag{&cli.BoolFlag{Name: "stat", Usage: "show only the files, and how much each changed"}},
		Action:    a.withPlan(a.diffPlan, phases.Applied, phases.Applying, phases.Amending, phases.Unified),
	}
}

func (a *app) diffPlan(ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState) error {
	formatFlag := "--patch"
	if c.Bool("stat") {
		formatFlag = "--stat"
	}
	diff, err := unify.Diff(ctx, p, state, formatFlag)
	if err != nil {
		return err
	}
	result := struct {
		planResult
		Diff string `json:"diff"`
	}{newPlanResult(state), diff}
	return respond(a, result, status.NextAction(ctx, p, state), func() {
		a.stdout.PrintDiff(cmp.Or(diff, "No finished task has changed anything.\n"))
	})
}
