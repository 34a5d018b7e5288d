// Package stamps holds what the stamps of plans and tickets have in common: times, signatures, hashes and attempts.
package stamps

import (
	"slices"
	"strings"
	"time"
)

// Cancellation records when and why a plan or ticket was cancelled.
type Cancellation struct {
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitzero"`
}

// The formats that stamps share.
const (
	// TimeLayout is how a stamp writes a time, in UTC.
	TimeLayout    = "2006-01-02T15:04Z"
	BlockedPrefix = "blocked: "
	WaitingPrefix = "waiting: "
)

// RoundDuration rounds d for display: to 1ms below a second, to 100ms below a minute, and otherwise to 1s.
func RoundDuration(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond)
	case d < time.Minute:
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}

// FormatTime writes a time in the TimeLayout.
func FormatTime(t time.Time) string { return t.UTC().Format(TimeLayout) }

// ParseTimeAfter reads the time that follows a label at the start of text. It is zero if there is none.
func ParseTimeAfter(text, label string) time.Time {
	text = strings.TrimPrefix(text, label)
	timestamp, _ := time.Parse(TimeLayout, text[:min(len(text), len(TimeLayout))])
	return timestamp
}

// CutSignature parses "Name, time, …". The name may contain anything, so the last time is used. rest starts
// with that time, and is "" if there is none.
func CutSignature(stamp string) (by string, timestamp time.Time, rest string) {
	parts := strings.Split(stamp, ", ")
	for i, part := range slices.Backward(parts) {
		if len(part) != len(TimeLayout) {
			continue
		}
		if timestamp, err := time.Parse(TimeLayout, part); err == nil {
			return strings.Join(parts[:i], ", "), timestamp, strings.Join(parts[i:], ", ")
		}
	}
	return "", time.Time{}, ""
}

// CodeSpanAfter returns the code span that directly follows a label.
func CodeSpanAfter(text, label string) string {
	_, rest, _ := strings.Cut(text, label+"`")
	code, _, _ := strings.Cut(rest, "`")
	return code
}

// shortHashLength is how many digits of a hash a stamp shows.
const shortHashLength = 12

// ShortHash abbreviates a digest or a git object's hash, as stamps and messages show it. Receipts hold it in full.
func ShortHash(hash string) string { return hash[:min(len(hash), shortHashLength)] }

// MatchesHash reports whether recorded equals full or its ShortHash.
func MatchesHash(recorded, full string) bool { return recorded == full || recorded == ShortHash(full) }
