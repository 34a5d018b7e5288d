package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

func (a *app) amendCommand() *cli.Command {
	return &cli.Command{
		Name:  "amend",
		Usage: "accept your edit of a plan that is being applied",
		Description: "Edit the plan's file first; claims pause until you amend it or undo the edit. " +
			"Done and running tasks cannot change.",
		ArgsUsage: "[PLAN]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "reason", Usage: "`WHY` the plan changes, for its Amendment Log"},
			newYesFlag(),
			newDryRunFlag(),
		},
		Action: a.withPlan(a.amendPlan, phases.Amending, phases.Applying, phases.Applied),
	}
}

func (a *app) amendPlan(ctx context.Context, c *cli.Command, p *project.Project, edited *store.PlanState) error {
	var amendment *plan.Amendment
	request := plan.AmendRequest{Plan: edited, Reason: c.String("reason")}
	state, err := a.executeConfirmed(ctx, c, p, request, func(previewed *plan.Amendment) prompt {
		amendment = previewed
		return prompt{
			question: "Amend plan " + edited.ID + "?",
			location: edited.LocateEntry(planfile.ApprovedKey),
			show: func() {
				a.stdout.PrintTasks(amendment.TasksBefore)
				a.stdout.PrintBlankLine()
				a.stdout.PrintDiff(amendment.Diff)
				a.stdout.PrintBlankLine()
				a.showProposal(amendment.Proposal)
			},
		}
	})
	if err != nil {
		return err
	}
	result := struct {
		planResult
		Amendment *plan.Amendment `json:"amendment,omitempty"`
	}{newPlanResult(state), amendment}
	return respond(a, result, status.NextAction(ctx, p, state), func() {
		if amendment == nil {
			a.stdout.PrintLinef("%s reads as it was approved. To amend it, edit it first.", state.Path)
			return
		}
		a.stdout.PrintLinef(
			"%s Plan %s is amended. Tasks: %d changed, %d added, %d cancelled.",
			terminal.Green("✓"),
			state.ID,
			len(amendment.Changed),
			len(amendment.Added),
			len(amendment.Cancelled),
		)
	})
}
