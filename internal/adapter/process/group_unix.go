//go:build unix

package process

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// watchdogScript leads a command's process group. Its stdin closes when teddy dies,
// even by SIGKILL, and it then kills the group.
const watchdogScript = `trap '' TERM; read -r; kill -TERM 0; sleep 1; kill -KILL 0`

// supervise makes cancellation send SIGTERM, on which git removes its lock files. Unless foreground is set, cmd also
// gets its own process group, whose remaining processes killGroup kills.
func supervise(cmd *exec.Cmd, foreground bool) (killGroup func(), err error) {
	if foreground {
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		return func() {}, nil
	}
	watchdog := exec.Command("bash", "-c", watchdogScript)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	watchdog.Dir, watchdog.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	stdin, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("teddy runs commands with bash: %w", err)
	}
	groupID := watchdog.Process.Pid
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: groupID}
	cmd.Cancel = func() error { return signalGroup(groupID, syscall.SIGTERM) }
	return func() {
		_ = signalGroup(groupID, syscall.SIGKILL)
		_, _ = stdin.Close(), watchdog.Wait()
	}, nil
}

func signalGroup(leaderPID int, signal syscall.Signal) error { return syscall.Kill(-leaderPID, signal) }

func detachedAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
