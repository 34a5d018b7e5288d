package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/rollback"
	"teddy/phases/status"
	"teddy/phases/store"
)

func (a *app) rollbackCommand() *cli.Command {
	return &cli.Command{
		Name:      "rollback",
		Usage:     "remove a unified plan from the branch, and keep its work",
		ArgsUsage: "[PLAN]",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "revert", Usage: "add one commit that undoes the plan, and reset nothing"},
			&cli.BoolFlag{Name: "force", Usage: "reset although that drops pushed commits, or commits that are not the plan's"},
			&cli.BoolFlag{Name: "undo", Usage: "return to where the branch was before the last rollback"},
			&cli.BoolFlag{Name: "list", Usage: "list the safety tags, newest first, and change nothing"},
			newYesFlag(), newDryRunFlag(),
		},
		Action: a.withProject(a.rollBackPlan),
	}
}

func (a *app) rollBackPlan(ctx context.Context, c *cli.Command, p *project.Project) error {
	switch {
	case c.Bool("list") && (c.Bool("revert") || c.Bool("force") || c.Bool("undo")):
		return usageError(c, "--list cannot be combined with --revert, --force or --undo")
	case c.Bool("list"):
		return a.listSafetyTags(ctx, p, c.Args().First())
	case c.Bool("revert") && (c.Bool("force") || c.Bool("undo")):
		return usageError(c, "--revert cannot be combined with --force or --undo")
	}
	state, err := rollback.SelectPlan(ctx, p, c.Args().First())
	if err != nil {
		return err
	}
	question := "Roll plan " + state.ID + " back?"
	if c.Bool("undo") {
		question = "Undo the rollback of plan " + state.ID + "?"
	}
	request := &rollback.Request{Plan: state, Undo: c.Bool("undo"), Force: c.Bool("force"), Revert: c.Bool("revert")}
	preview, err := a.executeConfirmed(ctx, c, p, request, func(preview *rollback.Preview) prompt {
		return prompt{
			show:        func() { a.showRollback(preview) },
			question:    question,
			location:    state.LocateEntry(planfile.UnifiedKey),
			requiresYes: true,
		}
	})
	if err != nil {
		return err
	}
	return respond(a, preview, status.NextAction(ctx, p, nil), func() {
		outcome := "rolled back. Its work is kept: amend it, unify it again or cancel it"
		if preview.Mode == rollback.ModeUndo {
			outcome = "unified again"
		}
		if preview.AlreadyDone {
			a.stdout.PrintLinef("Plan %s is already %s.", state.ID, outcome)
			return
		}
		a.stdout.PrintLinef("%s Plan %s is %s.", terminal.Green("✓"), state.ID, outcome)
		if preview.BackupTag != "" {
			a.stdout.PrintLinef("  %s holds %s as it was.", preview.BackupTag, preview.Branch)
		}
	})
}

func (a *app) showRollback(preview *rollback.Preview) {
	heading := fmt.Sprintf("%s goes back to %s, and loses %s:", preview.Branch, preview.TargetTag,
		phases.Pluralize(len(preview.Commits), "commit"))
	if preview.Mode == rollback.ModeRevert {
		heading = fmt.Sprintf("%s gets one new commit, which undoes these:", preview.Branch)
	} else if len(preview.Commits) == 0 {
		heading = fmt.Sprintf("%s goes back to %s, and loses no commit.", preview.Branch, preview.TargetTag)
	}
	rows := [][]terminal.StyledText{{terminal.Bold(heading)}}
	for _, commit := range preview.Commits {
		subject := terminal.Plain(commit.Subject)
		if preview.IsUnrelated(commit) {
			subject = terminal.Red(commit.Subject + "  (not the plan's)")
		}
		rows = append(rows, []terminal.StyledText{terminal.Dim(commit.ID[:7]), subject})
	}
	if len(preview.Files) > 0 {
		rows = append(rows, []terminal.StyledText{terminal.Bold("\nFiles")})
	}
	verbByStatus := map[string]string{"A": "restore", "D": "remove", "M": "change", "T": "change"}
	for _, file := range preview.Files {
		rows = append(rows, []terminal.StyledText{terminal.Dim(verbByStatus[file.Status]), terminal.Plain(file.Path)})
	}
	a.stdout.PrintTable(rows)
	a.stdout.PrintBlankLine()
	if preview.PushedCount > 0 {
		a.stdout.PrintLinef("%s %s already pushed.", terminal.Yellow("!"), phases.Pluralize(preview.PushedCount, "commit"))
	}
	if len(preview.ReopenedPlans) > 0 {
		a.stdout.PrintLinef("%s These later plans lose their work too, and become drafts: %s", terminal.Yellow("!"),
			phases.JoinTruncated(preview.ReopenedPlans))
	}
	if preview.Proposal != nil {
		a.stdout.PrintLinef("This also approves the plan in this clone:")
		a.showProposal(preview.Proposal)
	}
}

// listSafetyTags prints the safety tags of the plan name, or of all plans if name is empty.
func (a *app) listSafetyTags(ctx context.Context, p *project.Project, name string) error {
	reduceGCFrequency()
	if name != "" {
		state, err := store.FindPlan(ctx, p, name)
		if err != nil {
			return err
		}
		name = state.ID
	}
	tags, err := rollback.ListSafetyTags(ctx, p, name)
	if err != nil {
		return err
	}
	next := status.NextAction(ctx, p, nil)
	if index := slices.IndexFunc(tags, func(tag rollback.SafetyTag) bool { return tag.Current }); index >= 0 {
		next = phases.OpRollback.Action(tags[index].Plan).WithSwitch("dry-run")
	}
	return respond(a, map[string][]rollback.SafetyTag{"tags": tags}, next, func() {
		var rows [][]terminal.StyledText
		for _, tag := range tags {
			marker := " "
			if tag.Current {
				marker = "*"
			}
			rows = append(rows, []terminal.StyledText{
				terminal.Green(marker), terminal.Bold(tag.Tag), terminal.Dim(tag.Commit[:7]),
				terminal.Dim(tag.Time.Local().Format(time.DateOnly)), terminal.Plain(markdown.Truncate(tag.Subject, 50)),
			})
		}
		if a.stdout.PrintTable(rows); len(tags) == 0 {
			a.stdout.PrintLinef("There is no safety tag; UNIFY creates one for each plan.")
		} else if next.Operation == phases.OpRollback {
			a.stdout.PrintLinef("%s", terminal.Dim("* is where rolling that plan back returns to."))
		}
	})
}
