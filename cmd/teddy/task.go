package main

import (
	"cmp"
	"context"
	"os"
	"strconv"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/project"
	"teddy/phases/session"
	"teddy/phases/status"
	"teddy/phases/store"
)

func (a *app) taskCommand() *cli.Command {
	newHolderFlag := func() cli.Flag {
		return &cli.StringFlag{Name: "as", Usage: "the `NAME` that holds the task", DefaultText: "its role"}
	}
	return &cli.Command{
		Name:  "task",
		Usage: "claim, finish, block, retry or release a task, or read its log",
		Commands: []*cli.Command{
			{
				Name:      "claim",
				Usage:     "take a ready task, and print its worktree and brief; exit 3 if none is ready",
				ArgsUsage: "[ID]",
				Flags:     []cli.Flag{&cli.StringFlag{Name: "role", Usage: "take only a task of this `ROLE`"}, newHolderFlag()},
				Action:    a.withTask(a.claimTask),
			},
			{
				Name:      "done",
				Usage:     "run the task's check, commit its change and stamp it",
				ArgsUsage: "ID",
				Flags: []cli.Flag{
					newHolderFlag(),
					&cli.StringFlag{Name: "note", Usage: "the `TEXT` to record; needed for a manual check, or if nothing changed"},
				},
				Action: a.withTask(a.finishTask),
			},
			{
				Name: "block", Usage: "stop a task, and save its unfinished work under a ref", ArgsUsage: "ID",
				Flags:  []cli.Flag{newHolderFlag(), &cli.StringFlag{Name: "reason", Usage: "`WHY` it cannot go on"}},
				Action: a.withTask(a.blockTask),
			},
			{
				Name: "retry", Usage: "make a blocked task pending again", ArgsUsage: "ID",
				Action: a.withTask(a.retryTask),
			},
			{
				Name: "release", Usage: "release a running task's claim, and save its unfinished work under a ref", ArgsUsage: "ID",
				Flags:  []cli.Flag{newHolderFlag()},
				Action: a.withTask(a.releaseTask),
			},
			{
				Name: "log", Usage: "print the output of a task's agents and checks", ArgsUsage: "ID",
				Flags:  []cli.Flag{&cli.StringFlag{Name: "plan", Usage: "the task's `PLAN`", DefaultText: "the current one"}},
				Action: a.withTask(a.showTaskLog),
			},
		},
	}
}

func (a *app) blockTask(ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState, id int) error {
	request := apply.BlockRequest{Plan: state, ID: id, Holder: c.String("as"), Reason: c.String("reason")}
	return a.showSettled(execute(ctx, p, request))
}

func (a *app) retryTask(ctx context.Context, _ *cli.Command, p *project.Project, state *store.PlanState, id int) error {
	return a.showSettled(execute(ctx, p, apply.RetryRequest{Plan: state, ID: id}))
}

func (a *app) releaseTask(
	ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState, id int,
) error {
	return a.showSettled(execute(ctx, p, apply.ReleaseRequest{Plan: state, ID: id, Holder: c.String("as")}))
}

// withTask is withProject for a command whose first argument is a task ID; id is 0 if the argument is absent.
func (a *app) withTask(
	action func(ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState, id int) error,
) cli.ActionFunc {
	return a.withProject(func(ctx context.Context, c *cli.Command, p *project.Project) error {
		id, err := strconv.Atoi(cmp.Or(c.Args().First(), "0"))
		if err != nil || id < 1 && c.NArg() > 0 {
			return usageError(c, "task ID must be a positive integer, got %q", c.Args().First())
		}
		findPlan := func() (*store.PlanState, error) { return store.SelectPlanForTasks(ctx, p) }
		if name := c.String("plan"); name != "" {
			findPlan = func() (*store.PlanState, error) { return store.FindPlan(ctx, p, name) }
		}
		state, err := findPlan()
		if err != nil {
			return err
		}
		return action(ctx, c, p, state, id)
	})
}

func (a *app) claimTask(ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState, id int) error {
	caller := identifyCaller(session.NewStore(p.Store), session.ClaimCommand)
	claimed, err := execute(ctx, p, apply.ClaimRequest{
		Plan: state, ID: id, Role: c.String("role"), Holder: c.String("as"), Session: caller.Key,
	})
	if err != nil {
		return err
	}

	return respond(a, claimed, claimed.Next, func() {
		a.stdout.PrintLinef("%s", claimed.Brief)
		a.stdout.PrintLinef("%s Task %d is held by %s, in %s", terminal.Green("✓"), claimed.ID, claimed.Holder,
			terminal.Bold(claimed.Worktree))
	})
}

func (a *app) finishTask(
	ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState, id int,
) error {
	finished, err := execute(
		ctx,
		p,
		apply.FinishRequest{Plan: state, ID: id, Holder: c.String("as"), Note: c.String("note")},
	)
	if err != nil {
		return err
	}
	return respond(a, finished, finished.Next, func() {
		predicate := "is"
		if finished.AlreadyDone {
			predicate = "of plan " + state.ID + " is already"
		}
		a.stdout.PrintLinef("%s Task %d %s %s at %s: %s", terminal.Green("✓"), finished.ID, predicate, finished.Evidence,
			finished.Commit, cmp.Or(phases.JoinTruncated(finished.Files), "no change"))
		for _, deviation := range finished.Deviations {
			a.stdout.PrintLinef("%s deviation: %s", terminal.Yellow("!"), deviation)
		}
	})
}

func (a *app) showSettled(settled *apply.TaskUpdate, err error) error {
	if err != nil {
		return err
	}
	return respond(a, settled, settled.Next, func() {
		a.stdout.PrintLinef("Task %d is %s.", settled.ID, string(settled.Status))
		if settled.SavedRef != "" {
			a.stdout.PrintLinef("Its unfinished work is saved as %s", settled.SavedRef)
		}
	})
}

func (a *app) showTaskLog(
	ctx context.Context, _ *cli.Command, p *project.Project, state *store.PlanState, id int,
) error {
	if state.Progress.Task(id) == nil {
		_, _, err := state.Task(id)
		return err
	}
	path := p.Abs(mdstate.RuntimeDir + "/" + apply.TaskLogFile(state.ID, id))
	log, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	result := struct {
		Plan string `json:"plan"`
		ID   int    `json:"id"`
		Path string `json:"path"`
		Log  string `json:"log"`
	}{state.ID, id, path, string(log)}
	return respond(a, result, status.NextAction(ctx, p, state), func() {
		a.stdout.PrintVerbatim(cmp.Or(result.Log, "Nothing has run for this task in this checkout.\n"))
	})
}
