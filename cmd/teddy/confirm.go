package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/phases"
)

func newYesFlag() cli.Flag {
	return &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "do not ask"}
}

func newDryRunFlag() cli.Flag {
	return &cli.BoolFlag{Name: "dry-run", Usage: "show what would happen, and change nothing"}
}

// prompt defines how a request's preview is printed, and the question that confirms it.
type prompt struct {
	show     func() // nil if the request has nothing to do
	question string
	location markdown.SourceLocation
	// requiresYes accepts only the literal answer "yes".
	requiresYes bool
}

// confirm prints the preview and, unless --yes is set, asks prompt.question. It refuses if stdin is not a terminal.
func (a *app) confirm(ctx context.Context, c *cli.Command, prompt prompt) error {
	if a.progress.Clear(); !a.isJSON {
		prompt.show()
	}
	if c.Bool("yes") {
		return nil
	}
	if !a.isInteractive() {
		return phases.Refuse(prompt.location, phases.CodeUnconfirmed,
			"%s There is no terminal to ask on; say so with --yes", prompt.question).
			WithNext(a.commandLine("--yes"))
	}
	hint := " [y/N] "
	if prompt.requiresYes {
		hint = ` Type "yes": `
	}
	a.stderr.PrintRaw(terminal.Sanitize(prompt.question) + hint)
	answer := readLine(ctx, os.Stdin)
	if answer == "yes" || !prompt.requiresYes && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")) {
		return nil
	}
	return phases.Refuse(markdown.SourceLocation{}, phases.CodeUnconfirmed, "not confirmed; nothing changed").
		WithNext(phases.OpStatus.Action())
}

func (a *app) isInteractive() bool { return !a.isJSON && terminal.IsTerminal(os.Stdin) }

func readLine(ctx context.Context, in io.Reader) string {
	lines := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		lines <- strings.TrimSpace(line)
	}()
	select {
	case line := <-lines:
		return line
	case <-ctx.Done():
		return ""
	}
}
