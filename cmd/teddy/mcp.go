package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/mcp"
)

func (a *app) mcpCommand() *cli.Command {
	return &cli.Command{
		Name:   "mcp",
		Usage:  "serve status, check, context, claim, done, block and note as MCP tools",
		Action: a.serveMCP,
	}
}

func (a *app) serveMCP(ctx context.Context, _ *cli.Command) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := mcp.Serve(ctx, a.openProject, getVersion()); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
