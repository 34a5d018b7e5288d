//go:build !faults

// Package fault lets tests stop teddy at every write and git call. Without the
// build tag "faults" it compiles to nothing.
package fault

// Point marks a fault injection point, where a test may crash teddy or make a write fail.
func Point(string) error { return nil }
