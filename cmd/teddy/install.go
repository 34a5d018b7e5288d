package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/client"
	"teddy/internal/frontend/install"
	"teddy/internal/frontend/terminal"
	"teddy/phases"
	"teddy/phases/project"
)

func (a *app) installCommand() *cli.Command {
	return &cli.Command{
		Name:  "install",
		Usage: "add teddy's hooks and skills to agent clients; with none named, upgrade them",
		Flags: appendClientFlags(newDryRunFlag(), &cli.BoolFlag{
			Name: "force", Usage: "overwrite prompts and plugins that were edited",
		}),
		Action: func(ctx context.Context, c *cli.Command) error {
			return a.changeClients(ctx, c, false, phases.OpDoctor.Action())
		},
	}
}

func (a *app) uninstallCommand() *cli.Command {
	return &cli.Command{
		Name:  "uninstall",
		Usage: "remove teddy's hooks and skills from agent clients; with none named, from all",
		Flags: appendClientFlags(newDryRunFlag(), &cli.BoolFlag{
			Name: "force", Usage: "remove prompts and plugins that were edited, too",
		}),
		Action: func(ctx context.Context, c *cli.Command) error {
			return a.changeClients(ctx, c, true, phases.ShellAction("git status"))
		},
	}
}

func (a *app) changeClients(ctx context.Context, c *cli.Command, uninstall bool, next phases.Action) error {
	sessionContext, err := a.findSessionContext()
	if err != nil {
		return err
	}
	clients := readClientFlags(c)
	switch {
	case len(clients) > 0:
	case uninstall:
		clients = client.All()
	default:
		if clients = install.ListInstalledClients(sessionContext.Root()); len(clients) == 0 {
			return usageError(c, "no client is selected; expected one of: --%s", strings.Join(client.Names(), ", --"))
		}
	}
	newPrompt := func(result install.Result) prompt {
		return prompt{show: func() {
			if a.showChanges(result.Changes); len(result.Changes) == 0 {
				a.stdout.PrintLinef("Nothing of teddy's is installed.")
			} else if !uninstall {
				a.showTrustSteps(clients, result.Changes)
			}
		}}
	}
	p := cmp.Or(sessionContext.Teddy, project.New(sessionContext.Root()))
	request := install.Request{Clients: clients, Uninstall: uninstall, Force: c.Bool("force")}
	if err := a.handleDryRun(ctx, c, p, request, newPrompt); err != nil {
		return a.withRetryAction(err)
	}
	result, err := execute(ctx, p, request)
	if err != nil {
		return a.withRetryAction(err)
	}
	return respond(a, result, next, newPrompt(result).show)
}

// withRetryAction sets the current command line as the next action of err, if err is a refusal without one.
func (a *app) withRetryAction(err error) error {
	if refusal := phases.AsRefusal(err); refusal != nil {
		refusal.Next = refusal.Next.Or(a.commandLine())
	}
	return err
}

// showChanges prints one line for each file, except that the prompts with the same directory and action share a line.
func (a *app) showChanges(changes []install.Change) {
	type changeGroup struct {
		action install.Action
		label  string
	}
	var groups []changeGroup
	files := map[changeGroup][]string{}
	for _, change := range changes {
		group := changeGroup{change.Action, change.File}
		if !change.IsHookFile && change.Action != install.Kept {
			group.label, _, _ = strings.Cut(change.File, "/teddy")
		}
		if files[group] = append(files[group], change.File); len(files[group]) == 1 {
			groups = append(groups, group)
		}
	}
	for _, group := range groups {
		label := files[group][0]
		if fileCount := len(files[group]); fileCount > 1 {
			label = group.label + "/ (" + phases.Pluralize(fileCount, "prompt") + ")"
		}
		switch group.action {
		case install.Unchanged:
			a.stdout.PrintLinef("%s    %s", terminal.Dim("kept"), label)
		case install.Kept:
			a.stdout.PrintLinef("%s    %s, which you edited", terminal.Yellow("kept"), label)
		default:
			a.stdout.PrintLinef("%s %s", terminal.Green(string(group.action)), label)
		}
	}
}

// showTrustSteps prints the manual step that each client requires before it runs created or updated hooks.
func (a *app) showTrustSteps(clients []client.Client, changes []install.Change) {
	for _, client := range clients {
		if client.TrustInstruction != "" && slices.ContainsFunc(changes, func(c install.Change) bool {
			return c.Client == client.Name && c.IsHookFile && (c.Action == install.Created || c.Action == install.Updated)
		}) {
			a.stdout.PrintLinef("%s The hooks run once you %s.", terminal.Yellow("!"), client.TrustInstruction)
		}
	}
}
