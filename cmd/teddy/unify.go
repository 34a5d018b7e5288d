package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/unify"
)

func (a *app) unifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "unify",
		Usage:     "review the work, check the merged result, land it and write the SUMMARY",
		ArgsUsage: "[PLAN]",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{
				Name:  "accept",
				Usage: "land although this `CHECK` fails (task-2, verification-1, test); the SUMMARY then says FAIL",
			},
			&cli.StringFlag{Name: "reason", Usage: "`WHY` the failure is accepted"},
			newYesFlag(),
			newDryRunFlag(),
		},
		Action: a.withPlan(a.unifyPlan, phases.Applied, phases.Applying, phases.Amending, phases.Unified),
	}
}

func (a *app) unifyPlan(ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState) error {
	request := &unify.Request{Plan: state, Accept: c.StringSlice("accept"), Reason: c.String("reason")}
	result, err := a.executeConfirmed(ctx, c, p, request, func(review *unify.Review) prompt {
		text := fmt.Sprintf("Merge plan %s into %s?", state.ID, review.Branch)
		if len(phases.FilterCommandChecks(review.Checks)) < len(review.Checks) {
			text = fmt.Sprintf("Attest the checks by hand, and merge plan %s into %s?", state.ID, review.Branch)
		}
		return prompt{show: func() { a.showReview(review) }, question: text, location: state.LocateEntry(planfile.UnifiedKey)}
	})
	if err != nil {
		return err
	}
	return respond(a, result, status.NextAction(ctx, p, nil), func() {
		if result.AlreadyUnified {
			a.stdout.PrintLinef("Plan %s is already unified: %s", state.ID, result.Summary)
			return
		}
		rows := [][]terminal.StyledText{{terminal.Plain("")}}
		for _, criterion := range result.Criteria {
			rows = append(rows, []terminal.StyledText{
				terminal.StyleResult(criterion.Result), terminal.Plain(criterion.ID), terminal.Plain(criterion.Title),
			})
		}
		a.stdout.PrintTable(rows)
		if result.Result == phases.Fail {
			a.stdout.PrintLinef(
				"\n%s Plan %s is unified on %s with a %s, so its phase stays open.",
				terminal.Yellow("!"),
				state.ID,
				result.Branch,
				terminal.Red("FAIL"),
			)
		} else {
			a.stdout.PrintLinef("\n%s Plan %s is unified on %s.", terminal.Green("✓"), state.ID, result.Branch)
		}
		a.stdout.PrintTable([][]terminal.StyledText{
			{terminal.Dim("summary"), terminal.Plain(result.Summary)},
			{terminal.Dim("safety tag"), terminal.Plain(result.Tag)},
		})
		a.showKeptBranches(result.KeptBranches)
	})
}

func (a *app) showReview(review *unify.Review) {
	a.stdout.PrintLinef("%s  %s\n", terminal.Bold("Plan "+review.Plan), review.Title)
	var rows [][]terminal.StyledText
	for _, task := range review.Tasks {
		rows = append(rows, []terminal.StyledText{
			terminal.StyleResult(task.Outcome),
			terminal.Plain(fmt.Sprint(task.ID)),
			terminal.Plain(markdown.Truncate(task.Name, 50)),
			terminal.Dim(task.Role),
		})
	}
	a.stdout.PrintTable(rows)
	a.stdout.PrintBlankLine()
	for _, deviation := range review.Deviations {
		a.stdout.PrintLinef("%s %s", terminal.Yellow("!"), deviation)
	}
	if len(review.UncommittedFiles) > 0 {
		a.stdout.PrintLinef("%s Changed in your checkout since APPLY began, and not merged: %s", terminal.Yellow("!"),
			phases.JoinTruncated(review.UncommittedFiles))
	}
	for _, commit := range review.UnstampedCommits {
		a.stdout.PrintLinef("%s Lands too, though no task made it: %s %s", terminal.Yellow("!"), terminal.Dim(commit.ID[:7]),
			commit.Subject)
	}
	for _, commit := range review.ConcurrentCommits[:min(len(review.ConcurrentCommits), 10)] {
		a.stdout.PrintLinef("%s Committed on %s since APPLY began: %s %s", terminal.Dim("·"), review.Branch,
			terminal.Dim(commit.ID[:7]), commit.Subject)
	}
	if len(review.TeddyFiles) > 0 {
		a.stdout.PrintLinef("%s teddy's own files land too: %s", terminal.Dim("·"), phases.JoinTruncated(review.TeddyFiles))
	}
	a.stdout.PrintLinef("%s", review.DiffStat)
	a.showChecks(review.Checks)
	a.stdout.PrintBlankLine()
}
