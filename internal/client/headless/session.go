package headless

import (
	"fmt"
	"strings"
)

// usage counts input tokens including cached ones, and output tokens including reasoning.
type usage struct {
	inputTokens, outputTokens int
	cost                      float64
}

func (u *usage) add(inputTokens, outputTokens int, cost float64) {
	u.inputTokens += inputTokens
	u.outputTokens += outputTokens
	u.cost += cost
}

// session is the decoded Report.Session: the client's session id and, for a client with cumulative usage, the total so
// far.
type session struct {
	id    string
	total usage
}

func parseSession(text string) session {
	id, counters, _ := strings.Cut(text, "@")
	s := session{id: id}
	if _, err := fmt.Sscanf(counters, "%d:%d:%g", &s.total.inputTokens, &s.total.outputTokens, &s.total.cost); err != nil {
		s.total = usage{}
	}
	return s
}

func (s session) String() string {
	if s.id == "" || s.total == (usage{}) {
		return s.id
	}
	return fmt.Sprintf("%s@%d:%d:%g", s.id, s.total.inputTokens, s.total.outputTokens, s.total.cost)
}

// advance takes the client's cumulative total, and returns the updated session and this attempt's usage.
func (s session) advance(id string, total usage) (next session, attemptUsage usage) {
	switch {
	case id == s.id && total == (usage{}): // a failed turn reports no counters
		return s, usage{}
	case id != s.id || total.inputTokens < s.total.inputTokens: // the counters were reset
		return session{id, total}, total
	}
	return session{id, total}, usage{
		inputTokens:  total.inputTokens - s.total.inputTokens,
		outputTokens: max(total.outputTokens-s.total.outputTokens, 0),
		cost:         max(total.cost-s.total.cost, 0),
	}
}
