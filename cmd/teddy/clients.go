package main

import (
	"github.com/urfave/cli/v3"

	"teddy/internal/client"
	"teddy/internal/frontend/hook"
)

// appendClientFlags appends a boolean flag for each client, such as --claude, to flags.
func appendClientFlags(flags ...cli.Flag) []cli.Flag {
	for _, client := range client.All() {
		flags = append(flags, &cli.BoolFlag{Name: client.Name, Usage: client.Title, Category: "Clients"})
	}
	return flags
}

func readClientFlags(c *cli.Command) []client.Client {
	var selected []client.Client
	for _, client := range client.All() {
		if c.Bool(client.Name) {
			selected = append(selected, client)
		}
	}
	return selected
}

// findSessionContext returns the context of the teddy project that contains a.dir, or else of the Trellis project.
func (a *app) findSessionContext() (*hook.SessionContext, error) {
	if sessionContext, found := hook.FindSessionContext(a.dir); found {
		return sessionContext, nil
	}
	_, err := a.openProject()
	return nil, err
}
