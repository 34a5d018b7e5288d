package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"teddy/internal/client"
	"teddy/internal/frontend/hook"
	"teddy/internal/frontend/install"
	"teddy/internal/frontend/terminal"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/project"
)

type diagnosis struct {
	Findings []install.Finding `json:"findings"`
	Fixed    []install.Change  `json:"fixed,omitempty"`
}

func (a *app) doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "diagnose the agent clients' hooks and skills; exit 1 if a check fails",
		Flags: appendClientFlags(&cli.BoolFlag{
			Name: "fix", Usage: "add the hooks, skills and workflow blocks that are missing or old",
		}),
		Action: a.runDoctor,
	}
}

func (a *app) runDoctor(ctx context.Context, c *cli.Command) error {
	sessionContext, err := a.findSessionContext()
	if err != nil {
		return err
	}
	clients := readClientFlags(c)
	if len(clients) == 0 {
		clients = install.ListClientsInUse(sessionContext.Root())
	}
	var result diagnosis
	if c.Bool("fix") {
		if result.Fixed, err = repairClients(ctx, sessionContext, clients); err != nil {
			return a.withRetryAction(err)
		}
	}
	result.Findings = install.Diagnose(ctx, sessionContext, clients)
	next := phases.OpContext.Action()
	failingIndex := slices.IndexFunc(result.Findings, func(f install.Finding) bool { return f.Status == install.Failing })
	switch {
	case slices.ContainsFunc(result.Findings, func(f install.Finding) bool { return f.Fixable }):
		next = a.commandLine("--fix")
	case failingIndex >= 0:
		next = a.commandLine()
	case len(clients) == 0:
		next = phases.OpInstall.Action().WithSwitch("help")
	}
	if err := respond(a, result, next, func() { a.showDiagnosis(result) }); err != nil || failingIndex < 0 {
		return err
	}
	return exitCode(exitRefused)
}

func repairClients(
	ctx context.Context, sessionContext *hook.SessionContext, clients []client.Client,
) ([]install.Change, error) {
	installed, err := execute(ctx, project.New(sessionContext.Root()), install.Request{Clients: clients})
	changes := slices.DeleteFunc(installed.Changes, func(c install.Change) bool {
		return c.Action == install.Unchanged || c.Action == install.Kept
	})
	if err != nil || sessionContext.Teddy == nil {
		return changes, err
	}
	layout, err := execute(ctx, sessionContext.Teddy, plan.InitRequest{})
	if err != nil {
		return nil, err
	}
	for _, file := range layout.Created {
		changes = append(changes, install.Change{File: file, Action: install.Created})
	}
	for _, file := range layout.Extended {
		changes = append(changes, install.Change{File: file, Action: install.Updated})
	}
	return changes, nil
}

func (a *app) showDiagnosis(result diagnosis) {
	symbols := map[install.CheckStatus]terminal.StyledText{
		install.OK:      terminal.Green("✓"),
		install.Skipped: terminal.Dim("-"),
		install.Warning: terminal.Yellow("!"),
		install.Failing: terminal.Red("✗"),
	}
	a.showChanges(result.Fixed)
	for i, finding := range result.Findings {
		if i == 0 || finding.Client != result.Findings[i-1].Client {
			client, _ := client.Lookup(finding.Client)
			if i > 0 || len(result.Fixed) > 0 {
				a.stdout.PrintBlankLine()
			}
			a.stdout.PrintLinef("%s", terminal.Bold(cmp.Or(client.Title, "This project")))
		}
		if a.stdout.PrintLinef(
			"  %s %-8s  %s",
			symbols[finding.Status],
			finding.Step,
			finding.Message,
		); finding.Advice != "" {
			a.stdout.PrintLinef("              %s", terminal.Dim("→ "+finding.Advice))
		}
	}
	a.stdout.PrintBlankLine()
}
