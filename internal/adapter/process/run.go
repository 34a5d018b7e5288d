// Package process starts and supervises every child process: commands that run to completion within a timeout, and
// detached processes that outlive teddy.
package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// gracePeriod is how long a process has between SIGTERM and SIGKILL.
const gracePeriod = 2 * time.Second

// Command is a process to run.
type Command struct {
	Argv    []string
	Dir     string
	Env     []string // the whole environment
	Stdin   string
	Timeout time.Duration // 0 for none
	Log     io.Writer     // receives the output as it is written, up to a limit; may be nil
	// Foreground keeps the process in teddy's process group, where it can prompt on the terminal
	// and receives Ctrl-C, and keeps all of its output. Any other command gets a process
	// group that is killed when it ends, or when teddy dies.
	Foreground bool
}

// Result is the outcome of a command.
type Result struct {
	ExitCode int
	TimedOut bool
	Duration time.Duration
	Stdout   []byte // only the start and the end of very long output, unless in the Foreground
	Stderr   []byte
	Tail     string // the last lines of both streams, in the order written; "" in the Foreground
	timeout  time.Duration
}

// OK reports whether the command succeeded.
func (r Result) OK() bool { return r.ExitCode == 0 && !r.TimedOut }

// FailureReason returns a short description of why the command failed.
func (r Result) FailureReason() string {
	switch {
	case r.TimedOut:
		return "timed out after " + r.timeout.String()
	case r.ExitCode < 0:
		return "was killed"
	}
	return fmt.Sprintf("exited with %d", r.ExitCode)
}

var runCount atomic.Int64

// Run runs c to completion. It returns an error if c cannot start or ctx is cancelled, but not for a non-zero exit
// code.
func Run(ctx context.Context, c Command) (Result, error) {
	timeoutCtx := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		timeoutCtx, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	// The marker identifies descendants that leave the process group.
	marker := fmt.Sprintf("TEDDY_RUN_%d_%d=%d", os.Getpid(), runCount.Add(1), time.Now().UnixNano())
	cmd := exec.CommandContext(timeoutCtx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, slices.Concat(c.Env, []string{"PWD=" + c.Dir, marker}), gracePeriod
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	output := newOutputCapture(c.Log)
	output.unlimited = c.Foreground
	cmd.Stdout, cmd.Stderr = &output.stdout, &output.stderr
	killGroup, err := supervise(cmd, c.Foreground)
	if err != nil {
		return Result{}, err
	}

	startTime := time.Now()
	err = cmd.Run()
	// Kill marked descendants only after a timeout or cancellation: a finished command may leave a build daemon.
	if killGroup(); timeoutCtx.Err() != nil && cmd.Process != nil {
		killByEnvEntry(marker)
	}
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case cmd.ProcessState == nil && timeoutCtx.Err() == nil:
		return Result{}, err
	}
	return Result{
		ExitCode: cmd.ProcessState.ExitCode(),
		TimedOut: timeoutCtx.Err() != nil && err != nil,
		Duration: time.Since(startTime),
		Stdout:   output.stdout.bytes(),
		Stderr:   output.stderr.bytes(),
		Tail:     output.finish(),
		timeout:  c.Timeout,
	}, nil
}
