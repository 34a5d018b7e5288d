//go:build !linux

package mdstate

import "errors"

// IsOpenForWriting always returns false: this system cannot detect whether a file is open for writing.
func IsOpenForWriting(string) bool { return false }

func exchangeFiles(_, _ string) error { return errors.ErrUnsupported }
