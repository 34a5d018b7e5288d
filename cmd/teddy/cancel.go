package main

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

func (a *app) cancelCommand() *cli.Command {
	return &cli.Command{
		Name:      "cancel",
		Usage:     "close a plan without landing it; its work stays under refs/teddy/",
		ArgsUsage: "[PLAN]",
		Flags:     []cli.Flag{&cli.StringFlag{Name: "reason", Usage: "`WHY` it is cancelled"}, newYesFlag(), newDryRunFlag()},
		Action:    a.withPlan(a.cancelPlan, phases.Applying, phases.Amending, phases.Applied, phases.Approved, phases.Draft),
	}
}

func (a *app) cancelPlan(ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState) error {
	request := apply.CancelRequest{Plan: state, Reason: c.String("reason")}
	newPrompt := func(cancelled *apply.CancelResult) prompt {
		return prompt{question: "Cancel plan " + state.ID + " for good?", show: func() {
			a.stdout.PrintLinef("This would cancel plan %s.", state.ID)
			for _, branch := range cancelled.RemovedBranches {
				a.stdout.PrintLinef("It would save and remove %s", cmp.Or(branch.Dir, branch.Branch))
			}
		}}
	}
	if err := a.handleDryRun(ctx, c, p, request, newPrompt); err != nil {
		return err
	}
	// Cancelling loses no work, so a non-interactive caller needs no --yes. An interactive user is asked, because no
	// command reopens a cancelled plan.
	if state.State.IsActive() && !c.Bool("yes") && a.isInteractive() {
		preview, err := service.New(p).Preview(ctx, p.Actor, request)
		if err == nil {
			err = a.confirm(ctx, c, newPrompt(preview.Details))
		}
		if err != nil {
			return err
		}
	}
	result, err := execute(ctx, p, request)
	if err != nil {
		return err
	}
	return respond(a, result, status.NextAction(ctx, p, nil), func() {
		a.stdout.PrintLinef("Plan %s is cancelled.", state.ID)
		if result.RefPrefix != "" {
			a.stdout.PrintLinef("Its commits and unfinished work are under %s", result.RefPrefix)
		}
		a.showKeptBranches(result.KeptBranches)
	})
}

func (a *app) showKeptBranches(kept []worktree.PlanBranch) {
	for _, branch := range kept {
		a.stdout.PrintLinef("%s kept %s: %s", terminal.Yellow("!"), cmp.Or(branch.Dir, branch.Branch), branch.KeepReason)
	}
}
