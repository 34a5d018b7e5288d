//go:build clients

package clienttest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"teddy/internal/client"
	"teddy/internal/client/headless"
)

func TestEveryClientWritesAFile(t *testing.T) {
	for _, name := range ClientNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			harness.Model.AddScript("FIRST", WriteFile("a.txt", "hi\n"))
			if report := harness.RunPrompt(
				"FIRST",
				headless.Request{},
			); report.Failure != "" ||
				harness.ReadFile("a.txt") != "hi\n" {
				t.Errorf("a.txt contains %q after %+v", harness.ReadFile("a.txt"), report)
			}
		})
	}
}

func TestPresetResumesAndCountsEachAttempt(t *testing.T) {
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			harness.Env = append(harness.Env, "CLAUDECODE=1") // as when an interactive lead starts the team
			harness.Model.AddScript("FIRST", WriteFile("a.txt", "hi\n"), Reply("Done.\n"+`{"summary": "wrote a"}`))
			first := harness.RunPrompt("FIRST", headless.Request{})
			if first.Failure != "" || first.Result.Summary != "wrote a" || first.TokensIn != 2*TokensIn ||
				first.TokensOut != 2*TokensOut {
				t.Errorf("first attempt: %+v", first)
			}
			second := harness.RunPrompt("SECOND", headless.Request{Session: first.Session})
			if second.Failure != "" || second.Result.Summary != "" || second.TokensIn != TokensIn ||
				second.TokensOut != TokensOut {
				t.Errorf("second attempt: %+v", second)
			}
			if first.Cost > 0 && second.Cost >= first.Cost {
				t.Errorf("one reply cost %v, two cost %v", second.Cost, first.Cost)
			}
			requests := harness.Model.Requests()
			if last := requests[len(requests)-1]; !strings.Contains(last, "SECOND") || !strings.Contains(last, "wrote a") {
				t.Error("the second attempt did not carry the conversation")
			}
		})
	}
}

func TestPresetReportsAPIErrors(t *testing.T) {
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			harness.Model.AddScript("BROKEN", Fail(http.StatusBadRequest))
			if report := harness.RunPrompt(
				"BROKEN",
				headless.Request{},
			); !strings.Contains(report.Failure, "scripted failure") ||
				report.RateLimited {
				t.Errorf("after HTTP 400: %+v", report)
			}
			harness.Model.AddScript("LIMITED", Fail(http.StatusTooManyRequests))
			if report := harness.RunPrompt("LIMITED", headless.Request{}); report.Failure == "" || !report.RateLimited {
				t.Errorf("after HTTP 429: %+v", report)
			}
		})
	}
}

func TestCopilotKeepsHooksWhenResumed(t *testing.T) {
	harness := New(t, "copilot")
	harness.WriteFile(
		".github/hooks/count.json",
		`{"version": 1, "hooks": {"userPromptSubmitted": [{"type": "command", "bash": "echo fired >> hooks.log"}]}}`,
	)
	harness.CommitAll()
	first := harness.RunPrompt("FIRST", headless.Request{})
	harness.RunPrompt("SECOND", headless.Request{Session: first.Session})
	if log := harness.ReadFile("hooks.log"); log != "fired\nfired\n" {
		t.Errorf("hooks.log contains %q", log)
	}
}

func TestClientIsDetectedFromItsShellEnvironment(t *testing.T) {
	for _, name := range ClientNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			harness.WriteFile("save-env.sh", "env > env.txt\n")
			harness.Model.AddScript("FIRST", RunShell("sh save-env.sh"))
			harness.RunPrompt("FIRST", headless.Request{Commands: []string{"sh save-env.sh"}})
			env := harness.ReadFile("env.txt")
			getenv := func(variable string) string {
				_, rest, _ := strings.Cut("\n"+env, "\n"+variable+"=")
				value, _, _ := strings.Cut(rest, "\n")
				return value
			}
			if host := client.DetectFromEnvironment(getenv); host != name {
				t.Errorf("DetectFromEnvironment returned %q in\n%s", host, env)
			}
		})
	}
}

func TestPresetClearsUnknownSession(t *testing.T) {
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			report := harness.RunPrompt("FIRST", headless.Request{Session: "0cb916db-26aa-40f2-86b5-1ba81b225fd2"})
			if report.Failure == "" || report.RateLimited || report.Session != "" {
				t.Errorf("%+v", report)
			}
		})
	}
}

func TestPresetReadsWhenASubscriptionResets(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			harness.Env = append(harness.Env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy")
			for _, wait := range []time.Duration{20 * time.Minute, 50 * time.Hour} {
				reset := time.Now().Add(wait)
				harness.Model.AddScript(wait.String(), FailWithQuotaExhausted(reset))
				report := harness.RunPrompt(wait.String(), headless.Request{})
				if !report.RateLimited || (report.RetryAfter-time.Until(reset)).Abs() > 2*time.Minute {
					t.Errorf("for a wait of %v: %+v", wait, report)
				}
			}
		})
	}
}
