package headless

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

var presets = map[string]Preset{
	"claude":   Claude,
	"codex":    Codex,
	"gemini":   Gemini,
	"opencode": OpenCode,
	"copilot":  Copilot,
	"pi":       Pi,
}

func mustLookupPreset(t *testing.T, name string) Preset {
	t.Helper()
	p, ok := presets[name]
	if !ok {
		t.Fatal("no preset", name)
	}
	return p
}

func TestRead(t *testing.T) {
	const claudeResult = `{"type":"result","is_error":false,"result":"{\"summary\":\"s\"}","total_cost_usd":0.75,` +
		`"modelUsage":{"a":{"inputTokens":1,"cacheReadInputTokens":20,"cacheCreationInputTokens":300,"outputTokens":4},` +
		`"b":{"inputTokens":1000,"outputTokens":50}}}`
	const claudeStart = `{"type":"system","subtype":"init","session_id":"id"}` + "\n"
	tests := []struct {
		name, client, session, stdout, stderr string
		exitCode                              int
		expected                              Report
	}{
		{
			name:   "every model and cached tokens count",
			client: "claude",
			stdout: "a warning\n" + claudeStart + claudeResult,
			expected: Report{
				Session:   "id@1321:54:0.75",
				TokensIn:  1321,
				TokensOut: 54,
				Cost:      0.75,
				Result:    Result{Summary: "s"},
			},
		},
		{
			name:     "earlier attempts do not count",
			client:   "claude",
			session:  "id@1000:50:0.5",
			stdout:   claudeStart + claudeResult,
			expected: Report{Session: "id@1321:54:0.75", TokensIn: 321, TokensOut: 4, Cost: 0.25, Result: Result{Summary: "s"}},
		},
		{
			name:   "the middle was cut out",
			client: "claude",
			stdout: claudeStart + `{"type":"assistant","message":{"con` + "\n" + `tent":[]}}` + "\n" + claudeResult,
			expected: Report{
				Session:   "id@1321:54:0.75",
				TokensIn:  1321,
				TokensOut: 54,
				Cost:      0.75,
				Result:    Result{Summary: "s"},
			},
		},
		{
			name:     "a failed turn keeps the counters",
			client:   "codex",
			session:  "id@200:20:0",
			exitCode: 1,
			stdout: `{"type":"thread.started","thread_id":"id"}` + "\n" +
				`{"type":"turn.failed","error":{"message":"Rate limit reached.\nTry again in 1m30s."}}`,
			expected: Report{
				Session:     "id@200:20:0",
				Failure:     "Rate limit reached. Try again in 1m30s.",
				RateLimited: true,
				RetryAfter:  90 * time.Second,
			},
		},
		{
			name: "an error with exit code 0", client: "pi",
			stdout:   `{"type":"message_end","message":{"role":"assistant","stopReason":"error","errorMessage":"400: bad"}}`,
			expected: Report{Failure: "400: bad"},
		},
		{
			name:   "talk of rate limits is no rate limit",
			client: "gemini",
			stdout: `{"type":"message","role":"assistant","content":"Added a 429 rate limit."}` + "\n" +
				`{"type":"result","status":"success"}`,
		},
		{
			name: "a crash", client: "opencode", stderr: "trace\nout of memory\n", exitCode: 134,
			expected: Report{Failure: "out of memory"},
		},
		{
			name:     "a coloured error with advice after it",
			client:   "copilot",
			stderr:   "\x1b[91mError:\x1b[0m No session\nTry --continue\n",
			exitCode: 1,
			expected: Report{Failure: "Error: No session Try --continue"},
		},
	}
	for _, test := range tests {
		req := Request{Session: test.session, ScratchDir: t.TempDir()}
		preset := mustLookupPreset(t, test.client)
		got := preset.ParseOutput(req, []byte(test.stdout), []byte(test.stderr), test.exitCode)
		if !reflect.DeepEqual(got, test.expected) {
			t.Errorf("%s:\n     got %+v\nexpected %+v", test.name, got, test.expected)
		}
	}
}

func TestEmptyOutputIsFailure(t *testing.T) {
	for name := range presets {
		if report := mustLookupPreset(
			t, name,
		).ParseOutput(Request{ScratchDir: t.TempDir()}, nil, nil, 0); report.Failure == "" {
			t.Errorf("%s: %+v", name, report)
		}
	}
}

func TestInvokePassesModelAndBareSessionID(t *testing.T) {
	for name := range presets {
		invocation, err := mustLookupPreset(
			t, name,
		).BuildInvocation(Request{Model: "the-model", Session: "the-id@1:2:0.5", ScratchDir: t.TempDir()})
		commandLine := strings.Join(invocation.Argv, " ")
		if err != nil || invocation.Argv[0] != name || !strings.Contains(commandLine, "the-model") ||
			!strings.Contains(commandLine, "the-id") ||
			strings.Contains(commandLine, "@1") {
			t.Errorf("%s, %v", commandLine, err)
		}
	}
}

func TestInvokeReportsUnwritableScratchDir(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := mustLookupPreset(t, "pi").BuildInvocation(Request{ScratchDir: file}); err == nil {
		t.Error("Pi would start without its permissions")
	}
}

func TestExpandSubcommands(t *testing.T) {
	got := expandSubcommands([]string{"a 1 && X=1 b >f | c '&&'", " a 1\n", "", "unclosed '"})
	expected := []string{"a 1 && X=1 b >f | c '&&'", "a 1", "X=1 b", "X=1 b >f", "c '&&'", "unclosed '"}
	if !slices.Equal(got, expected) {
		t.Errorf("got %q", got)
	}
}

func TestParseRateLimit(t *testing.T) {
	const notLimited = -1
	for failure, expected := range map[string]time.Duration{
		"API Error: 529 Overloaded":                                       0,
		"You've hit your weekly limit · resets 3pm":                       0,
		"You have exhausted your capacity. Quota will reset after 2h3m4s": 2*time.Hour + 3*time.Minute + 4*time.Second,
		"429: Please retry in 1.5s":                                       1500 * time.Millisecond,
		"usage limit; try again in 2 hours 5 minutes":                     2*time.Hour + 5*time.Minute,
		"rate_limit: try again in 250ms":                                  250 * time.Millisecond,
		"at run (cli.js:429:7)":                                           notLimited,
		"disk quota exceeded":                                             notLimited,
	} {
		if limited, wait := parseRateLimit(0, failure); limited != (expected != notLimited) || wait != max(expected, 0) {
			t.Errorf("%q: %v, %v", failure, limited, wait)
		}
	}
}
