package main

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
)

func (a *app) costCommand() *cli.Command {
	return &cli.Command{
		Name:      "cost",
		Usage:     "sum the attempts' time, tokens and cost, by plan or by one plan's tasks",
		ArgsUsage: "[PLAN]",
		Action:    a.withProject(a.showCosts),
	}
}

func (a *app) showCosts(ctx context.Context, c *cli.Command, p *project.Project) error {
	reduceGCFrequency()
	costs, err := status.SumCosts(ctx, p, c.Args().First())
	if err != nil {
		return err
	}
	return respond(a, costs, status.NextAction(ctx, p, nil), func() {
		var header []terminal.StyledText
		for _, title := range []string{"", "", "attempts", "time", "tokens in", "out", "cost"} {
			header = append(header, terminal.Dim(title))
		}
		rows := [][]terminal.StyledText{header}
		for _, row := range costs.Rows {
			rows = append(rows, formatCostRow(terminal.Plain, row.ID, row.Name, row.Usage))
		}
		a.stdout.PrintTable(append(rows, formatCostRow(terminal.Bold, "", "Total", costs.Usage)))
	})
}

func formatCostRow(style func(string) terminal.StyledText, id, name string, usage phases.Usage) []terminal.StyledText {
	cost := "not reported"
	if usage.Cost > 0 {
		cost = fmt.Sprintf("$%.4f", usage.Cost)
	}
	return []terminal.StyledText{
		style(id),
		style(name),
		style(fmt.Sprint(usage.Attempts)),
		style(usage.Duration().String()),
		style(fmt.Sprint(usage.TokensIn)),
		style(fmt.Sprint(usage.TokensOut)),
		style(cost),
	}
}
