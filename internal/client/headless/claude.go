package headless

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"teddy/internal/adapter/jsoncodec"
)

// claudeSettings is written to a file, because --allowedTools splits its value at commas and spaces.
const claudeSettings = `{
"permissions": {"allow": %s},
"hooks": {"PreToolUse": [{"matcher": "^Bash$", "hooks": [{"type": "command", "command": %s}]}]}
}`

// Rules allows req.Commands in two ways. Permission rules let the model filter a command's output. The hook allows what
// rules cannot express: rules always treat * as a wildcard, and never allow a second cd.
func buildClaudeInvocation(req Request, files *scratchWriter) Invocation {
	escaper := strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`)
	rules := []string{"Skill"}
	for _, command := range req.Commands {
		if !strings.Contains(command, "*") {
			rules = append(rules, "Bash("+escaper.Replace(command)+")")
		}
	}
	hook := buildAllowHook(
		req.Commands, files,
		`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}`,
	)
	argv := slices.Concat(
		[]string{"-p", "--output-format=stream-json", "--verbose", "--permission-mode=acceptEdits"},
		optionalFlag(
			"--settings",
			files.write("settings.json", fmt.Sprintf(claudeSettings, jsoncodec.Format(rules), jsoncodec.Format(hook))),
		),
		optionalFlag("--model", req.Model),
		optionalFlag("--resume", req.Session),
	)
	if req.Budget > 0 {
		argv = append(argv, "--max-budget-usd="+strconv.FormatFloat(req.Budget, 'f', -1, 64))
	}
	return Invocation{Argv: argv}
}

type claudeEvent struct {
	Type, Subtype string
	Session       string `json:"session_id"`
	Result        string
	Errors        []string
	IsError       bool    `json:"is_error"`
	Status        int     `json:"api_error_status"`
	Cost          float64 `json:"total_cost_usd"`
	Limit         struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`
	// The top-level usage excludes sub-agents.
	ModelUsage map[string]struct {
		InputTokens, CacheReadInputTokens, CacheCreationInputTokens, OutputTokens int
	}
}

func parseClaudeOutput(_ Request, stdout, _ []byte) turnResult {
	var t turnResult
	for event := range decodeObjects[claudeEvent](stdout) {
		if event.Type == "system" && event.Subtype == "init" {
			t.session = event.Session
		}
		if event.Limit.Status == "rejected" && event.Limit.ResetsAt > 0 {
			t.resetAt = time.Unix(event.Limit.ResetsAt, 0)
		}
		if event.Type != "result" {
			continue
		}
		t.finished, t.httpStatus, t.usage = !event.IsError, event.Status, usage{cost: event.Cost}
		if event.IsError {
			t.failure = cmp.Or(event.Result, strings.Join(event.Errors, "; "), event.Subtype)
		} else {
			t.message = event.Result
		}
		for _, modelUsage := range event.ModelUsage {
			t.usage.add(
				modelUsage.InputTokens+modelUsage.CacheReadInputTokens+modelUsage.CacheCreationInputTokens,
				modelUsage.OutputTokens, 0,
			)
		}
	}
	return t
}
