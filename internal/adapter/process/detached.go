package process

import (
	"io"
	"os"
	"os/exec"
)

// Detached is a process to start in a new session, so that it outlives teddy and its terminal.
type Detached struct {
	Argv           []string
	Dir            string
	Env            []string
	Stdout, Stderr io.Writer  // files, or nil to discard
	ExtraFiles     []*os.File // from descriptor 3 on
}

// Start returns the process id, and a channel that is closed if the process exits while teddy still runs.
func (d Detached) Start() (pid int, exited <-chan struct{}, err error) {
	cmd := exec.Command(d.Argv[0], d.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = d.Dir, d.Env, d.Stdout, d.Stderr, d.ExtraFiles
	cmd.SysProcAttr = detachedAttributes()
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // reap the child, or a long-running teddy accumulates zombies
		close(done)
	}()
	return cmd.Process.Pid, done, nil
}
