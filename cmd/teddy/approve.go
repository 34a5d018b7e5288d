package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

func (a *app) approveCommand() *cli.Command {
	return &cli.Command{
		Name:      "approve",
		Usage:     "show everything a draft will run, and approve it",
		ArgsUsage: "[PLAN]",
		Flags:     []cli.Flag{newYesFlag(), newDryRunFlag()},
		Action:    a.withPlan(a.approvePlan, phases.Draft, phases.Approved),
	}
}

func (a *app) approvePlan(ctx context.Context, c *cli.Command, p *project.Project, draft *store.PlanState) error {
	var approved *plan.Proposal
	state, err := a.executeConfirmed(ctx, c, p, plan.ApproveRequest{Plan: draft}, func(proposal *plan.Proposal) prompt {
		approved = proposal
		return prompt{
			show:     func() { a.showProposal(proposal) },
			question: "Approve plan " + draft.ID + "?",
			location: draft.LocateEntry(planfile.ApprovedKey),
		}
	})
	if err != nil {
		return err
	}
	result := struct {
		planResult
		Approved *plan.Proposal `json:"approved,omitempty"`
	}{newPlanResult(state), approved}
	return respond(a, result, status.NextAction(ctx, p, state), func() {
		if approved != nil {
			a.stdout.PrintLinef("%s Plan %s is approved by %s.", terminal.Green("✓"), state.ID, state.Progress.Approved.By)
		} else {
			a.stdout.PrintLinef("Plan %s is already approved by %s.", state.ID, state.Progress.Approved.By)
		}
	})
}

func (a *app) showProposal(proposal *plan.Proposal) {
	a.stdout.PrintDiagnostics(proposal.Warnings)
	team := "solo, in your checkout"
	if len(proposal.Roles) != 1 || proposal.Roles[0] != phases.SoloRole {
		team = "by " + strings.Join(proposal.Roles, ", ")
	}
	a.stdout.PrintLinef("%s  %s  %s\n", terminal.Bold("Plan "+proposal.Plan), proposal.Title,
		terminal.Dim(phases.Pluralize(proposal.TaskCount, "task")+", "+team))
	a.showChecks(proposal.Checks)
	rows := [][]terminal.StyledText{{terminal.Bold("\nSet-up")}}
	for _, setting := range []struct {
		name   string
		values []string
	}{
		{"copy", proposal.Copy},
		{"setup", proposal.Setup},
		{"agent", proposal.Agents},
		{"worktrees", []string{proposal.WorktreesDirectory}},
	} {
		for _, value := range setting.values {
			if value != "" {
				rows = append(rows, []terminal.StyledText{terminal.Plain(setting.name), terminal.Cyan(value)})
			}
		}
	}
	if len(rows) > 1 {
		a.stdout.PrintTable(rows)
	}
	a.stdout.PrintBlankLine()
}

func (a *app) showChecks(checks []phases.Check) {
	heading := fmt.Sprintf(
		"%d of %s will run",
		len(phases.FilterCommandChecks(checks)),
		phases.Pluralize(len(checks), "check"),
	)
	rows := [][]terminal.StyledText{{terminal.Bold(heading)}}
	for _, check := range checks {
		text := terminal.Cyan(check.Text)
		if check.Kind == planfile.CheckManual {
			text = terminal.Dim("by hand: " + markdown.Truncate(markdown.ToSingleLine(check.Text), 200))
		}
		rows = append(rows, []terminal.StyledText{terminal.Plain(check.Name), text})
	}
	a.stdout.PrintTable(rows)
}
