package main

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/client"
	"teddy/internal/frontend/terminal"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/attempt"
	"teddy/phases/project"
	"teddy/phases/store"
)

func (a *app) applyCommand() *cli.Command {
	return &cli.Command{
		Name:  "apply",
		Usage: "set up the team or resume it, and run agents if any are named",
		Description: "With an agent, it runs until the plan is settled or a person is needed, " +
			"and exits 1 if a task ended blocked.\n" +
			"--agent-cmd runs once per attempt in the role's worktree, with the brief on stdin " +
			"and TEDDY_PLAN, TEDDY_TASK and TEDDY_ROLE set.",
		ArgsUsage: "[PLAN]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "agent", Usage: "launch this `CLIENT`: " + strings.Join(client.HeadlessNames(), ", ")},
			&cli.StringFlag{Name: "agent-cmd", Usage: "launch this shell `COMMAND` instead"},
			&cli.StringFlag{Name: "model", Usage: "the client's `MODEL`"},
			&cli.UintFlag{
				Name:        "jobs",
				Aliases:     []string{"j"},
				Usage:       "run at most `N` agents at once",
				DefaultText: "one per role",
			},
			&cli.UintFlag{Name: "attempts", Usage: "block a task after `N` failed attempts", DefaultText: "3"},
			&cli.DurationFlag{Name: "timeout", Usage: "stop an attempt after this `TIME`", DefaultText: "30m"},
			&cli.FloatFlag{
				Name:        "budget",
				Usage:       "start no attempt once the plan has cost this many `DOLLARS`",
				DefaultText: "no limit",
			},
			&cli.BoolFlag{Name: "by-hand", Usage: "launch nothing, even if CONFIG.md or the plan names an agent"},
			&cli.BoolFlag{Name: "skip-skills", Usage: "start although a required skill is missing; needs --reason"},
			&cli.StringFlag{Name: "reason", Usage: "`WHY` the skills are skipped"},
			newYesFlag(),
			newDryRunFlag(),
		},
		Action: a.withPlan(a.applyPlan, phases.Applying, phases.Amending, phases.Applied, phases.Approved),
	}
}

func (a *app) applyPlan(ctx context.Context, c *cli.Command, p *project.Project, state *store.PlanState) error {
	agents := attempt.AgentConfig{
		Agent:    c.String("agent"),
		AgentCmd: c.String("agent-cmd"),
		Model:    c.String("model"),
		Jobs:     int(c.Uint("jobs")),
		Attempts: int(c.Uint("attempts")),
		Timeout:  c.Duration("timeout"),
		Budget:   c.Float("budget"),
	}
	switch {
	case agents.Agent != "" && agents.AgentCmd != "", c.Bool("by-hand") && agents.Agent+agents.AgentCmd != "":
		return usageError(c, "give only one of --agent, --agent-cmd and --by-hand")
	case c.IsSet("agent") && agents.Agent == "", c.IsSet("agent-cmd") && agents.AgentCmd == "":
		return usageError(c, "--agent and --agent-cmd cannot be empty; --by-hand launches nothing")
	case c.IsSet("attempts") && agents.Attempts < 1:
		return usageError(c, "--attempts must be greater than 0, got %d", agents.Attempts)
	case c.IsSet("timeout") && agents.Timeout <= 0:
		return usageError(c, "--timeout must be greater than 0, got %s", agents.Timeout)
	case c.IsSet("budget") && !(agents.Budget > 0): // the negation also rejects NaN
		return usageError(c, "--budget must be greater than 0, got %g", agents.Budget)
	case c.Bool("skip-skills") != (c.String("reason") != ""):
		return usageError(c, "--skip-skills and --reason require each other")
	}
	request := apply.StartRequest{
		Plan:             state,
		Agents:           agents,
		NoAgents:         c.Bool("by-hand"),
		SkipSkillsReason: c.String("reason"),
	}
	newPrompt := func(setup *apply.StartPreview) prompt { return prompt{show: func() { a.showSetup(setup) }} }
	if err := a.handleDryRun(ctx, c, p, request, newPrompt); err != nil {
		return err
	}
	started, err := execute(ctx, p, request)
	if err != nil {
		return err
	}
	if err := a.respondStatus(ctx, p); err != nil || !started.RanAgents {
		return err
	}
	isBlocked := func(task planfile.TaskStamp) bool { return task.Status == planfile.Blocked }
	if slices.ContainsFunc(started.Plan.Progress.Tasks, isBlocked) {
		return exitCode(exitRefused)
	}
	return nil
}

func (a *app) showSetup(setup *apply.StartPreview) {
	heading := "Plan " + setup.Plan + " would run from " + setup.Branch + " at " + setup.Base + ", on these branches:"
	rows := [][]terminal.StyledText{{terminal.Plain(heading)}}
	for _, role := range slices.Sorted(maps.Keys(setup.Branches)) {
		rows = append(rows, []terminal.StyledText{terminal.Plain(role), terminal.Plain(setup.Branches[role])})
	}
	a.stdout.PrintTable(rows)
}
