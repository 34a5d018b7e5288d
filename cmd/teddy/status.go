package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
)

func (a *app) statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show the project's state, and the next step",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "mermaid", Usage: "print the graph of the tasks as Markdown, for a pull request"},
			&cli.StringFlag{Name: "plan", Usage: "the `PLAN` that --mermaid draws", DefaultText: "the current one, or the last"},
		},
		Action: a.showStatus,
	}
}

func (a *app) showStatus(ctx context.Context, c *cli.Command) error {
	if c.IsSet("plan") && !c.Bool("mermaid") {
		return usageError(c, "--plan requires --mermaid")
	}
	p, err := a.openProject()
	if err != nil {
		return err
	}
	if c.Bool("mermaid") {
		return a.respondMermaid(ctx, p, c.String("plan"))
	}
	return a.respondStatus(ctx, p)
}

func (a *app) respondStatus(ctx context.Context, p *project.Project) error {
	status, err := status.GetProjectStatus(ctx, p)
	if err != nil {
		return err
	}
	return respond(a, status, status.Next, func() { a.stdout.PrintStatus(status) })
}

func (a *app) respondMermaid(ctx context.Context, p *project.Project, plan string) error {
	files, err := p.ListPlans()
	if err != nil {
		return err
	}
	state, err := status.SelectChartPlan(ctx, p, plan, files)
	if err != nil {
		return err
	} else if state == nil {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeNoPlan, "there is no plan to draw").
			WithNext(phases.NewPlanAction())
	}
	chart := status.NewChart(ctx, p, state)
	if len(chart.Graph.Nodes) == 0 {
		taskCount := phases.Pluralize(len(state.Plan().Tasks), "task")
		return phases.Refuse(markdown.StartOfFile(state.Path), phases.CodeNoGraph,
			"plan %s has %s; a graph requires 1 to %d", state.ID, taskCount, phases.MaxGraphTasks).
			WithNext(state.CheckAction())
	}
	result := struct {
		planResult
		Mermaid  string `json:"mermaid"`
		Critical []int  `json:"critical_path"`
	}{newPlanResult(state), terminal.RenderMermaid(chart), chart.Graph.Critical}
	if a.isJSON {
		return respond(a, result, chart.Next, nil)
	}
	a.stdout.PrintRaw(result.Mermaid)
	a.stderr.PrintNextAction(chart.Next) // stdout carries only the Markdown
	return nil
}
