package main

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/phases"
)

// version is set by the linker in release builds.
var version string

func run(ctx context.Context, args []string) int {
	a := newApp(args)
	if len(args) > 1 && args[1] == "hook" { // building every command would take 5% of a hook's run time
		return a.reportError(a.newRootWith(a.hookCommand()).Run(ctx, args))
	}
	root := a.newRootCommand()
	if len(args) > 1 && root.Command(args[1]) != nil { // urfave's setup of the others would take another 5%
		root.Commands = []*cli.Command{root.Command(args[1])}
	}
	return a.reportError(root.Run(ctx, args))
}

func (a *app) newRootCommand() *cli.Command {
	return a.newRootWith(slices.Concat(
		setCategory("Basic loop", a.initCommand(), a.planCommand(), a.checkCommand(), a.approveCommand(), a.applyCommand(),
			a.taskCommand(), a.unifyCommand(), a.statusCommand()),
		setCategory("Changes and recovery", a.answerCommand(), a.amendCommand(), a.cancelCommand(), a.rollbackCommand(),
			a.resumeCommand(), a.cleanupCommand()),
		setCategory("Utilities", a.quickCommand(), a.noteCommand(), a.showCommand(), a.diffCommand(), a.costCommand(),
			a.flowsCommand()),
		setCategory("Editors", a.syncCommand(), a.watchCommand(), a.boardCommand(), a.lspCommand()),
		setCategory("Coding agents", a.installCommand(), a.uninstallCommand(), a.doctorCommand(), a.contextCommand(),
			a.mcpCommand(), a.hookCommand()),
		setCategory("Tickets", a.ticketCommand(), a.worktreeCommand(), a.overlayCommand(), a.loopCommand()),
		setCategory("Migration", a.importCommand(), a.renumberCommand()),
	)...)
}

func (a *app) newRootWith(commands ...*cli.Command) *cli.Command {
	root := &cli.Command{
		Name:    "teddy",
		Usage:   "enforce PLAN → APPLY → UNIFY on a repository's Markdown",
		Version: getVersion(),
		Description: "Every command takes -C DIR, and --json for one JSON value on stdout, errors too.\n" +
			"Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 no task is ready.\n" +
			"A PLAN is an id or a path, and is optional when only one plan fits.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "C", Usage: "act as if started in `DIR`", Value: ".", Destination: &a.dir},
			&cli.BoolFlag{Name: "json", Usage: "print one JSON value, errors too", Destination: &a.isJSON},
		},
		Commands:              commands,
		ArgValidator:          validateArguments,
		EnableShellCompletion: true,
		ConfigureShellCompletionCommand: func(c *cli.Command) {
			c.Hidden, c.Usage = false, "print the completion script for bash, zsh, fish or pwsh"
		},
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	configureCommands(root)
	return root
}

func setCategory(name string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = name
	}
	return commands
}

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// configureCommands applies to a whole command tree the settings that urfave does not inherit.
func configureCommands(command *cli.Command) {
	command.Suggest, command.DisableSliceFlagSeparator, command.HideHelpCommand = true, true, command.Name != "teddy"
	if command.OnUsageError == nil {
		command.OnUsageError = func(_ context.Context, c *cli.Command, err error, _ bool) error {
			return usageError(c, "%v", err)
		}
	}
	if command.Action == nil && command.Name != "teddy" {
		command.Action = requireSubcommand
	}
	for _, subcommand := range command.Commands {
		configureCommands(subcommand)
	}
}

// validateArguments checks the argument count against c.ArgsUsage, such as "ID TEXT", "[PLAN]" or "[PATH…]".
func validateArguments(_ context.Context, c *cli.Command) error {
	words := strings.Fields(c.ArgsUsage)
	switch requiredCount := len(words) - strings.Count(c.ArgsUsage, "["); {
	case c.Name == "help": // built into urfave
	case c.NArg() > len(words) && len(c.Commands) > 0 && suggestCommand(c, c.Args().First()) == "":
		return usageError(c, "unknown command %q; expected one of: %s", c.Args().First(),
			strings.Join(listCommandNames(c.Commands), ", "))
	case c.NArg() > len(words) && len(c.Commands) > 0:
		return usageError(c, "unknown command %q; the nearest is %q", c.Args().First(), suggestCommand(c, c.Args().First()))
	case c.NArg() < requiredCount:
		return usageError(c, "%s is missing", words[c.NArg()])
	case c.NArg() > len(words) && !strings.Contains(c.ArgsUsage, "…"):
		return usageError(c,
			"unexpected argument %q; quote text that has spaces, and put flags before text that starts with -",
			c.Args().Get(len(words)))
	}
	return nil
}

// requireSubcommand is the action of a command that only groups others.
func requireSubcommand(_ context.Context, c *cli.Command) error {
	return usageError(c, "%s needs one of: %s", c.FullName(), strings.Join(listCommandNames(c.Commands), ", "))
}

// suggestCommand returns the likeliest meaning of the unknown word: --version, a command one level down, or a command
// with a similar spelling.
func suggestCommand(c *cli.Command, word string) string {
	if word == "version" && c.Root() == c {
		return "--" + word
	}
	for _, group := range c.Commands {
		if group.Command(word) != nil {
			return group.Name + " " + word
		}
	}
	return cli.SuggestCommand(c.Commands, word)
}

func listCommandNames(commands []*cli.Command) (names []string) {
	for _, command := range commands {
		names = append(names, command.Name)
	}
	return names
}

func usageError(c *cli.Command, format string, args ...any) error {
	return &phases.Refusal{
		Code:    phases.CodeUsage,
		Message: fmt.Sprintf(format, args...),
		Next:    phases.ShellAction("%s --help", c.FullName()),
	}
}
