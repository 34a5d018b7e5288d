// Package verify runs approved commands: the checks of tasks, plans and tickets, and the
// setup commands of their worktrees.
package verify

import (
	"context"
	"time"

	"teddy/internal/adapter/process"
	"teddy/internal/adapter/shell"
	"teddy/mdstate/stamps"
	"teddy/phases/project"
)

// Command is an approved shell script, and where to run it.
type Command struct {
	Script  string
	Dir     string
	Env     []string // added to teddy's own
	Timeout time.Duration
	LogFile string // the runtime file that receives its output
	// Progress is reported when the command starts, with the script after its Text. Nothing is reported if it is zero.
	Progress project.Event
	// ReportsResult reports Progress again at the end, with the result and the duration.
	ReportsResult bool
}

// Run runs command in a strict shell, where the failure of any statement fails the script. A non-zero exit
// status is not an error.
func Run(ctx context.Context, p *project.Project, command Command) (process.Result, error) {
	event := command.Progress
	if event != (project.Event{}) {
		event.Kind, event.Text = project.Working, event.Text+": "+command.Script
		p.Report(event)
	}
	result, err := p.RunLogged(ctx, command.LogFile, "$ "+command.Script, process.Command{
		Argv: shell.StrictArgv(command.Script), Dir: command.Dir, Env: command.Env, Timeout: command.Timeout,
	})
	if command.ReportsResult {
		if event.Kind = project.Succeeded; err != nil || !result.OK() {
			event.Kind = project.Failed
		}
		event.Text += " (" + stamps.RoundDuration(result.Duration).String() + ")"
		p.Report(event)
	}
	return result, err
}
