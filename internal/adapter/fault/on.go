//go:build faults

package fault

import (
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
)

var callCount atomic.Int64

// Point appends name to the file $TEDDY_FAULT_TRACE, kills teddy at call number $TEDDY_FAULT_KILL, and returns ENOSPC
// from call number $TEDDY_FAULT_FULL on.
func Point(name string) error {
	callNumber := callCount.Add(1)
	if trace, err := os.OpenFile(os.Getenv("TEDDY_FAULT_TRACE"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
		fmt.Fprintln(trace, name)
		trace.Close()
	}
	if os.Getenv("TEDDY_FAULT_KILL") == strconv.FormatInt(callNumber, 10) {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
	if firstFailingCall, err := strconv.ParseInt(
		os.Getenv("TEDDY_FAULT_FULL"),
		10, 64,
	); err == nil &&
		callNumber >= firstFailingCall {
		return syscall.ENOSPC
	}
	return nil
}
