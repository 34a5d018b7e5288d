package headless

import (
	"cmp"
	"regexp"
	"slices"
	"time"
)

// Codex ignores req.Commands. Codex has no command allowlist: it runs any command, in a sandbox that can write only to
// the working and temporary directories.
func buildCodexInvocation(req Request, _ *scratchWriter) Invocation {
	argv := slices.Concat([]string{"exec", "--json", "--sandbox=workspace-write"}, optionalFlag("--model", req.Model))
	if req.Session != "" {
		argv = append(argv, "resume", req.Session)
	}
	return Invocation{Argv: append(argv, "-")}
}

type codexEvent struct {
	Type   string
	Thread string `json:"thread_id"`
	Item   struct{ Type, Text string }
	Error  struct{ Message string }
	Usage  struct {
		In  int `json:"input_tokens"`
		Out int `json:"output_tokens"`
	}
}

func parseCodexOutput(_ Request, stdout, _ []byte) turnResult {
	var t turnResult
	for event := range decodeObjects[codexEvent](stdout) {
		switch event.Type {
		case "thread.started":
			t.session = event.Thread
		case "item.completed":
			if event.Item.Type == "agent_message" {
				t.message = event.Item.Text
			}
		case "turn.completed":
			t.finished, t.usage = true, usage{inputTokens: event.Usage.In, outputTokens: event.Usage.Out}
		case "turn.failed":
			t.finished, t.failure, t.resetAt = false, event.Error.Message, parseCodexResetTime(event.Error.Message, time.Now())
		}
	}
	return t
}

// parseCodexResetTime parses the local time in "try again at 1:22 PM" or "… at Jan 4th, 2027 3:02 PM".
func parseCodexResetTime(failure string, now time.Time) time.Time {
	match := regexp.MustCompile(`again at (?:(\w+ \d+)\w*(, \d+) )?(\d+:\d+ [AP]M)`).FindStringSubmatch(failure)
	if match == nil {
		return time.Time{}
	}
	day := cmp.Or(match[1]+match[2], now.Format("Jan 2, 2006"))
	resetTime, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+match[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return resetTime.Add(time.Minute) // the message truncates the seconds
}
