package main

import (
	"context"
	"math"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/board"
	"teddy/internal/frontend/terminal"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
)

// defaultBoardPort is fixed so that a bookmarked URL stays valid.
const defaultBoardPort = 7339

func (a *app) boardCommand() *cli.Command {
	return &cli.Command{
		Name:  "board",
		Usage: "serve a live, read-only web page of the project, to this machine only",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "port", Value: defaultBoardPort, Usage: "the `PORT` to serve on; 0 takes any that is free"},
		},
		Action: a.withProject(a.serveBoard),
	}
}

func (a *app) serveBoard(ctx context.Context, c *cli.Command, p *project.Project) error {
	port := c.Int("port")
	if port < 0 || port > math.MaxUint16 {
		return usageError(c, "--port must be between 0 and %d, got %d", math.MaxUint16, port)
	}
	server, err := board.Listen(p, port)
	if err != nil && !c.IsSet("port") { // another project's board may be listening on the default port
		server, err = board.Listen(p, 0)
	}
	if err != nil {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeNoPort, "the board cannot use port %d: %v", port, err).
			WithNext(phases.OpBoard.Action().WithPlaceholder("port", "0"))
	}
	result := struct {
		URL string `json:"url"`
	}{server.URL()}
	return server.Serve(ctx, func() {
		_ = respond(a, result, phases.ShellAction("open %s", server.URL()), func() {
			a.stdout.PrintLinef("%s The board follows your files until Ctrl-C.", terminal.Green("✓"))
		})
	})
}
