package main

import (
	"cmp"
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/worktree"
)

func (a *app) cleanupCommand() *cli.Command {
	return &cli.Command{
		Name:   "cleanup",
		Usage:  "remove the orphans of closed plans and terminated agents, but no unlanded work",
		Flags:  []cli.Flag{newYesFlag(), newDryRunFlag()},
		Action: a.withProject(a.cleanUpOrphans),
	}
}

func (a *app) cleanUpOrphans(ctx context.Context, c *cli.Command, p *project.Project) error {
	isEmpty := func(orphans *worktree.Orphans) bool { return len(orphans.Removable)+len(orphans.Processes) == 0 }
	orphans, err := a.executeConfirmed(ctx, c, p, &worktree.CleanupRequest{}, func(orphans *worktree.Orphans) prompt {
		if isEmpty(orphans) {
			return prompt{}
		}
		return prompt{show: func() { a.showOrphans(orphans) }, question: "Clean these up?"}
	})
	if err != nil {
		return err
	}
	return respond(a, orphans, status.NextAction(ctx, p, nil), func() {
		if isEmpty(orphans) {
			a.showOrphans(orphans)
			a.stdout.PrintLinef("Nothing to clean up.")
		} else {
			a.stdout.PrintLinef("%s Cleaned up.", terminal.Green("✓"))
		}
	})
}

func (a *app) showOrphans(orphans *worktree.Orphans) {
	for _, branch := range orphans.Removable {
		a.stdout.PrintLinef("remove %s", cmp.Or(branch.Dir, branch.Branch))
	}
	for _, process := range orphans.Processes {
		a.stdout.PrintLinef("stop   %d %s", process.PID, terminal.Dim(markdown.Truncate(process.Command, 100)))
	}
	a.showKeptBranches(orphans.Kept)
	for _, directory := range orphans.BackupDirectories {
		a.stdout.PrintLinef(
			"%s kept %s: files saved from a worktree; delete it once you have what you need",
			terminal.Yellow("!"),
			directory,
		)
	}
}
