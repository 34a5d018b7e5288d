package process

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// IsRunning reports whether the daemon's process is running, in which case its log cannot be opened exclusively.
func (d Daemon) IsRunning() bool {
	const sharingViolation = syscall.Errno(32)
	name, err := syscall.UTF16PtrFromString(d.LogPath())
	if err != nil {
		return false
	}
	handle, err := syscall.CreateFile(
		name, syscall.GENERIC_READ, syscall.FILE_SHARE_READ, nil, syscall.OPEN_EXISTING, 0, 0,
	)
	if err == nil {
		_ = syscall.CloseHandle(handle)
	}
	return errors.Is(err, sharingViolation)
}

func (d Daemon) startDetached(script, dir string, env []string, log *os.File) error {
	pid, _, err := Detached{Argv: []string{"bash", "-c", script}, Dir: dir, Env: env, Stdout: log, Stderr: log}.Start()
	if err != nil {
		return err
	}
	return os.WriteFile(d.pidFile(), []byte(strconv.Itoa(pid)), 0o600)
}
