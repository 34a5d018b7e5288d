//go:build unix

// Command peak runs a program and prints its peak memory in kilobytes. A child
// inherits its parent's peak, so the parent must be as small as this.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin = os.Stdin
	_ = cmd.Run() // the timed runs report a failure
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok && runtime.GOOS == "darwin" {
		fmt.Println(usage.Maxrss / 1024)
	} else if ok {
		fmt.Println(usage.Maxrss)
	}
}
