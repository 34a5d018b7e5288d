//go:build unix

package process

import (
	"os"
	"syscall"
)

// supervisorScript leads the daemon's process group, and is the only holder of the lock on descriptor 3. It survives
// SIGTERM, so that the lock is released only after the script has exited.
const supervisorScript = `echo $$ >&3; trap : TERM; bash -c "$1" 3>&-; echo "exited with $?"; kill -KILL 0`

// IsRunning reports whether the daemon's process is running.
func (d Daemon) IsRunning() bool {
	file, err := os.Open(d.pidFile())
	if err != nil {
		return false
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == syscall.EWOULDBLOCK
}

func (d Daemon) startDetached(script, dir string, env []string, log *os.File) error {
	lockFile, err := os.OpenFile(d.pidFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer lockFile.Close()
	if err := syscall.Flock(int(lockFile.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	_, _, err = Detached{
		Argv: []string{
			"bash", "-c", supervisorScript,
			"teddy-" + d.Name,
			script,
		},
		Dir:        dir,
		Env:        env,
		Stdout:     log,
		Stderr:     log,
		ExtraFiles: []*os.File{lockFile},
	}.Start()
	return err
}
