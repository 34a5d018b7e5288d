package mdstate

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// IsOpenForWriting reports whether a process has path open for writing, which Linux signals by refusing a read lease.
// It returns false if leases are unavailable.
func IsOpenForWriting(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	fd := file.Fd()
	if _, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return errors.Is(err, unix.EAGAIN)
	}
	// Close is not enough while a forked child shares the descriptor.
	_, _ = unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK)
	return false
}

// exchangeFiles exchanges the files a and b atomically.
func exchangeFiles(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
