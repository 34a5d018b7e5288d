package watch

import (
	"context"
	"os"
	"strings"
	"time"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/process"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/service"
)

const (
	pollInterval = 5 * time.Millisecond
	stopTimeout  = time.Minute
)

// Detach starts this executable with args as a watcher detached from the terminal, and waits until it is ready. It
// returns false if a watcher was already running.
func Detach(ctx context.Context, p *project.Project, args ...string) (Status, bool, error) {
	if err := service.Authorize(p, phases.OpWatch.Action(), markdown.SourceLocation{}); err != nil {
		return Status{}, false, err
	}
	if status := GetStatus(p); status.PID != 0 {
		return status, false, nil
	}
	program, err := os.Executable()
	if err != nil {
		return Status{}, false, err
	}
	crashLog, err := openLog(p.Store)
	if err != nil {
		return Status{}, false, err
	}
	defer crashLog.Close()
	command := process.Detached{
		Argv:   append([]string{program}, args...),
		Dir:    p.Root,
		Env:    git.Environ(),
		Stderr: crashLog,
	}
	pid, exited, err := command.Start()
	if err != nil {
		return Status{}, false, err
	}
	for hasExited := false; ; {
		if status := GetStatus(p); status.PID != 0 {
			return status, status.PID == pid, nil
		} else if hasExited && !status.Running {
			log, _ := p.Read(logFile)
			lines := strings.Split(strings.TrimSpace(string(log)), "\n")
			return status, false, phases.Refuse(markdown.SourceLocation{}, phases.CodeWatcherFailed,
				"the watcher did not start").
				WithOutput(strings.Join(lines[max(0, len(lines)-5):], "\n")).
				WithNext(phases.OpWatch.Action())
		}
		select {
		case <-exited:
			hasExited, exited = true, nil
		case <-ctx.Done():
			return Status{}, false, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// Stop asks the project's watcher to stop, and waits until it has. It reports false if none ran.
func Stop(ctx context.Context, p *project.Project) (bool, error) {
	initial := GetStatus(p)
	for timeout := time.After(stopTimeout); ; {
		status := GetStatus(p)
		if !status.Running || initial.PID != 0 && status.PID != 0 && status.PID != initial.PID {
			return initial.Running, nil
		}
		if status.PID != 0 && !p.Exists(stopFile) {
			if err := os.WriteFile(p.Abs(stopFile), nil, 0o666); err != nil {
				return false, err
			}
		}
		select {
		case <-timeout:
			next := phases.OpWatch.Action().WithSwitch("status")
			if status.PID != 0 {
				next = phases.ShellAction("kill %d", status.PID)
			}
			return false, phases.Refuse(markdown.SourceLocation{}, phases.CodeWatcherStuck,
				"the watcher has not stopped after %s", stopTimeout).
				WithNext(next)
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}
