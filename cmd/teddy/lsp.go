package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/lsp"
	"teddy/internal/frontend/terminal"
)

func (a *app) lspCommand() *cli.Command {
	return &cli.Command{
		Name:   "lsp",
		Usage:  "serve an editor over the Language Server Protocol, on stdin and stdout",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "stdio", Usage: "accepted because some editors add it", Hidden: true}},
		Action: a.serveLSP,
	}
}

func (a *app) serveLSP(ctx context.Context, _ *cli.Command) error {
	if terminal.IsTerminal(os.Stdin) {
		a.stderr.PrintLinef("This is for an editor to start; it waits for the editor's messages. Ctrl-C ends it.")
	}
	stdio := struct {
		io.ReadCloser
		io.Writer
	}{os.Stdin, os.Stdout}
	err := lsp.Serve(ctx, stdio, getVersion())
	if errors.Is(err, lsp.ErrNoShutdown) {
		return exitCode(exitRefused) // the protocol requires exit code 1 without a shutdown request
	}
	return err
}
