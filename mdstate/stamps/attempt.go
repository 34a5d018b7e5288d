package stamps

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// AttemptStatus is how an attempt ended. Only receipts record it; a stamp shows the Outcome.
type AttemptStatus string

// The statuses of an attempt.
const (
	AttemptCompleted   AttemptStatus = ""
	AttemptFailed      AttemptStatus = "failed"
	AttemptInterrupted AttemptStatus = "interrupted"
	AttemptRateLimited AttemptStatus = "rate-limited"
	AttemptNeedsInput  AttemptStatus = "needs-input"
)

// Attempt is one run of an agent on a task, a draft or a review.
type Attempt struct {
	Duration  time.Duration `json:"took,omitzero"`
	TokensIn  int           `json:"tokens_in,omitzero"`
	TokensOut int           `json:"tokens_out,omitzero"`
	Cost      float64       `json:"cost,omitzero"` // US dollars
	Status    AttemptStatus `json:"status,omitzero"`
	Outcome   string        `json:"outcome"` // human-readable
}

func (a Attempt) String() string {
	text := RoundDuration(a.Duration).String()
	if a.TokensIn+a.TokensOut > 0 {
		text += fmt.Sprintf(", %d tokens in, %d out", a.TokensIn, a.TokensOut)
	}
	if a.Cost > 0 {
		text += fmt.Sprintf(", $%.4f", a.Cost)
	}
	return text + "; " + a.Outcome
}

// ParseAttempt parses the output of Attempt.String.
func ParseAttempt(text string) Attempt {
	var a Attempt
	metrics, outcome, _ := strings.Cut(text, "; ")
	a.Outcome = outcome
	for metric := range strings.SplitSeq(metrics, ", ") {
		switch number, unit, _ := strings.Cut(metric, " "); {
		case unit == "tokens in":
			a.TokensIn, _ = strconv.Atoi(number)
		case unit == "out":
			a.TokensOut, _ = strconv.Atoi(number)
		case strings.HasPrefix(number, "$"):
			a.Cost, _ = strconv.ParseFloat(number[1:], 64)
		default:
			a.Duration, _ = time.ParseDuration(number)
		}
	}
	return a
}
