package phases

import (
	"fmt"
	"time"

	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
)

// Usage is the total time, token count and cost of a set of attempts.
type Usage struct {
	Attempts  int     `json:"attempts"`
	Seconds   float64 `json:"seconds"`
	TokensIn  int     `json:"tokens_in"`
	TokensOut int     `json:"tokens_out"`
	Cost      float64 `json:"cost"` // US dollars, from the clients that report it
}

// SumUsage sums the usage of all attempts of tasks.
func SumUsage(tasks ...planfile.TaskStamp) Usage {
	var total Usage
	for _, task := range tasks {
		for _, attempt := range task.Attempts {
			total = total.Add(
				Usage{1, stamps.RoundDuration(attempt.Duration).Seconds(), attempt.TokensIn, attempt.TokensOut, attempt.Cost},
			)
		}
	}
	return total
}

// Duration returns the total duration of the attempts, rounded for display.
func (u Usage) Duration() time.Duration {
	return stamps.RoundDuration(time.Duration(u.Seconds * float64(time.Second)))
}

func (u Usage) String() string {
	text := fmt.Sprintf("%s, %s", Pluralize(u.Attempts, "attempt"), u.Duration())
	if u.TokensIn+u.TokensOut > 0 {
		text += fmt.Sprintf(", %d tokens in, %d out", u.TokensIn, u.TokensOut)
	}
	if u.Cost > 0 {
		text += fmt.Sprintf(", $%.2f", u.Cost)
	}
	return text
}

// Add returns the sum of u and other.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		u.Attempts + other.Attempts,
		u.Seconds + other.Seconds,
		u.TokensIn + other.TokensIn,
		u.TokensOut + other.TokensOut,
		u.Cost + other.Cost,
	}
}
