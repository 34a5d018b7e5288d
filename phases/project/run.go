package project

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/process"
)

// RunLogged runs command and appends title and its output to the runtime file logFile. command.Env is added to
// teddy's own environment.
func (p *Project) RunLogged(
	ctx context.Context,
	logFile, title string,
	command process.Command,
) (process.Result, error) {
	path, err := p.RuntimePath(logFile)
	if err != nil {
		return process.Result{}, err
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) // output may hold secrets
	if err != nil {
		return process.Result{}, err
	}
	defer log.Close()
	_, _ = io.WriteString(log, fmt.Sprintf("── %s %s\n", p.Now().UTC().Format(time.RFC3339), title))
	ticket, _ := ReadTicketMetadata(p.Repo) // a ticket's workspace has its own ports and database
	command.Log, command.Env = log, slices.Concat(git.Environ(), ticket.Env, command.Env)
	result, err := process.Run(ctx, command)
	if err == nil && !result.OK() {
		_, _ = io.WriteString(log, "── "+result.FailureReason()+"\n")
	}
	return result, err
}
