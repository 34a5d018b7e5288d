package process

import (
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// supervise makes cancellation kill the command's whole process tree, so nothing is left for killGroup.
func supervise(cmd *exec.Cmd, _ bool) (killGroup func(), err error) {
	cmd.Cancel = func() error { return signalGroup(cmd.Process.Pid, syscall.SIGKILL) }
	return func() {}, nil
}

func signalGroup(leaderPID int, _ syscall.Signal) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leaderPID)).Run()
}

// detachedAttributes gives the process a console without a window, so that git and bash do not each open one.
func detachedAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
