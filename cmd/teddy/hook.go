package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/client"
	"teddy/internal/frontend/hook"
)

// hookCommand never exits with exitUsage: clients interpret exit code 2 as "block".
func (a *app) hookCommand() *cli.Command {
	return &cli.Command{
		Name:      "hook",
		Usage:     "answer an agent client; `teddy install` makes the client call this",
		ArgsUsage: "[EVENT…]",
		Description: fmt.Sprint("EVENT is one of ", client.Events(),
			". The client's JSON comes on stdin, and the answer goes to stdout."),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "platform", Usage: "the `CLIENT` that calls: " + strings.Join(client.Names(), ", ")},
		},
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			fmt.Fprintf(os.Stderr, "teddy: the hook did nothing: %v\n", err)
			return exitCode(exitSuccess)
		},
		Action: func(ctx context.Context, c *cli.Command) error {
			return exitCode(runHook(ctx, strings.Join(c.Args().Slice(), " "), c.String("platform"), a.dir))
		},
	}
}

func runHook(ctx context.Context, event, name, dir string) int {
	agentClient, known := client.Lookup(name)
	if !known || !slices.Contains(client.Events(), client.Event(event)) {
		fmt.Fprintf(os.Stderr, "teddy: the hook did nothing: expected an event in %v and a --platform in %v, got %q and %q\n",
			client.Events(), client.Names(), event, name)
		return exitSuccess
	}
	var stdin io.Reader = os.Stdin
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		stdin = strings.NewReader("")
	}
	return hook.Run(ctx, agentClient, client.Event(event), dir, stdin, os.Stdout, os.Stderr)
}
