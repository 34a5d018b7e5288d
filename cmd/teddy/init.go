package main

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/install"
	"teddy/internal/frontend/terminal"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/status"
)

func (a *app) initCommand() *cli.Command {
	return &cli.Command{
		Name:   "init",
		Usage:  "set teddy up here, keeping what exists; --claude and the like add its hooks",
		Flags:  appendClientFlags(),
		Action: a.initProject,
	}
}

func (a *app) initProject(ctx context.Context, c *cli.Command) error {
	p, err := project.OpenForInit(a.dir)
	if err != nil {
		return err
	}
	layout, err := execute(ctx, p, plan.InitRequest{})
	if err != nil {
		return err
	}
	result := struct {
		*plan.InitResult
		Changes []install.Change `json:"changes,omitempty"`
	}{InitResult: layout}
	clients := readClientFlags(c)
	if len(clients) > 0 {
		installed, err := execute(ctx, p, install.Request{Clients: clients})
		if err != nil {
			return a.withRetryAction(err)
		}
		result.Changes = installed.Changes
	}
	next := phases.ShellAction("git init")
	if p.Repo != nil {
		next = status.NextAction(ctx, p, nil)
	}
	return respond(a, result, next, func() {
		a.showLayout(layout)
		a.showChanges(result.Changes)
		a.showTrustSteps(clients, result.Changes)
		a.showProposedSettings(layout)
	})
}

func (a *app) showLayout(layout *plan.InitResult) {
	for _, file := range layout.Created {
		a.stdout.PrintLinef("%s %s", terminal.Green("created"), file)
	}
	for _, file := range layout.Kept {
		a.stdout.PrintLinef("%s    %s", terminal.Dim("kept"), file)
	}
	for _, file := range layout.Extended {
		a.stdout.PrintLinef("%s %s, adding teddy's blocks at its end", terminal.Green("updated"), file)
	}
}

func (a *app) showProposedSettings(layout *plan.InitResult) {
	rows := [][]terminal.StyledText{{terminal.Plain("\nFrom the project's files, " + mdstate.ConfigFile + " proposes:")}}
	for _, setting := range []struct {
		name   string
		values []string
	}{{"copy", layout.Copy}, {"setup", layout.Setup}, {"test", layout.Test}} {
		if len(setting.values) > 0 {
			rows = append(rows, []terminal.StyledText{
				terminal.Plain(setting.name), terminal.Cyan(strings.Join(setting.values, "\n")),
			})
		}
	}
	if len(rows) > 1 {
		a.stdout.PrintTable(rows)
	}
	if len(layout.Test) == 0 && slices.Contains(layout.Created, mdstate.ConfigFile) {
		a.stdout.PrintLinef(
			"\n%s No test command was found. Set `test` in %s, or UNIFY runs only a plan's own checks.",
			terminal.Yellow("!"),
			mdstate.ConfigFile,
		)
	}
	a.stdout.PrintBlankLine()
}
