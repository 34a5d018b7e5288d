package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/phases/flows"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/store"
)

// planResult is the JSON output that the commands on a plan share: its ID, its path and its resulting state.
type planResult struct {
	Plan  string `json:"plan"`
	Path  string `json:"path"`
	State string `json:"state"`
}

func newPlanResult(state *store.PlanState) planResult {
	return planResult{state.ID, state.Path, string(state.State)}
}

func (a *app) planCommand() *cli.Command {
	return &cli.Command{
		Name:      "plan",
		Usage:     "write a draft plan to fill in",
		ArgsUsage: "TITLE",
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name:  "phase",
				Usage: "the `PHASE` to put it in, by id or name (default: the open one, or a new one)",
			},
		},
		Action: a.withProject(a.draftPlan),
	}
}

func (a *app) draftPlan(ctx context.Context, c *cli.Command, p *project.Project) error {
	state, err := execute(ctx, p, plan.DraftRequest{Title: c.Args().First(), Phase: c.String("phase")})
	if err != nil {
		return err
	}
	findings, err := p.AuditSkills(state.Written)
	if err != nil {
		return err
	}
	result := struct {
		planResult
		Skills []flows.Finding `json:"skills,omitempty"`
	}{newPlanResult(state), findings}
	return respond(a, result, state.CheckAction(), func() {
		a.stdout.PrintLinef("Plan %s is a draft. Fill in its TODOs:", terminal.Bold(state.ID))
		a.stdout.PrintLinef("  %s", state.Path)
		for _, finding := range findings {
			a.stdout.PrintLinef("%s skill %s: %s", terminal.Yellow(string(finding.Priority)), finding.Skill, finding.Reason)
		}
	})
}
