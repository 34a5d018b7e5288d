package process

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Daemon is a command that outlives teddy. Its process holds a file lock while it runs, so a process id that the system
// has reused is never signalled.
type Daemon struct {
	Dir  string // contains its log and pid files
	Name string
}

// LogPath returns the path of the daemon's output log.
func (d Daemon) LogPath() string { return filepath.Join(d.Dir, d.Name+".log") }

func (d Daemon) pidFile() string { return filepath.Join(d.Dir, d.Name+".pid") }

func (d Daemon) envMarker() string { return "TEDDY_DAEMON=" + d.pidFile() }

func (d Daemon) readPID() int {
	text, _ := os.ReadFile(d.pidFile())
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return pid
}

// Start runs script in dir, unless the daemon is already running.
func (d Daemon) Start(script, dir string, env []string) error {
	if d.IsRunning() {
		return nil
	}
	if err := os.MkdirAll(d.Dir, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(d.LogPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	return d.startDetached(script, dir, append(slices.Clip(env), "PWD="+dir, d.envMarker()), log)
}

// Tail returns the last lines of its output.
func (d Daemon) Tail() string {
	log, err := os.Open(d.LogPath())
	if err != nil {
		return ""
	}
	defer log.Close()
	out := newOutputCapture(nil)
	if info, err := log.Stat(); err == nil {
		out.tail = make([]byte, min(info.Size(), maxTailBytes))
		_, _ = log.ReadAt(out.tail, info.Size()-int64(len(out.tail)))
	}
	return out.finish()
}

// Stop terminates the daemon and its descendants: with SIGTERM, and with SIGKILL after 10 seconds.
func (d Daemon) Stop(ctx context.Context) error {
	const terminateTimeout = 10 * time.Second
	sentSIGTERM := false
	for startTime := time.Now(); d.IsRunning(); {
		switch pid := d.readPID(); {
		case pid > 0 && !sentSIGTERM:
			_ = signalGroup(pid, syscall.SIGTERM)
			sentSIGTERM = true
		case pid > 0 && time.Since(startTime) > terminateTimeout:
			_ = signalGroup(pid, syscall.SIGKILL)
		}
		if time.Since(startTime) > 3*terminateTimeout {
			return fmt.Errorf("%s (process %d) does not stop", d.Name, d.readPID())
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	killByEnvEntry(d.envMarker())
	return nil
}
