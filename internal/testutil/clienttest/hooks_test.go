//go:build clients

package clienttest

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"teddy/internal/client/headless"
	"teddy/internal/testutil/plantest"
)

// forEachInstalled runs a test on each client after `teddy init --CLIENT`, with nothing committed.
func forEachInstalled(t *testing.T, test func(*testing.T, *Harness)) {
	t.Helper()
	for _, name := range ClientNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			harness.RunTeddy("init", "--"+name)
			harness.ApproveHooks()
			test(t, harness)
		})
	}
}

// startPlan applies plan 01-01, and returns its worktrees by role.
func startPlan(t *testing.T, harness *Harness, specs ...string) map[string]string {
	t.Helper()
	harness.WriteFile(plantest.Path("01-01"), plantest.Plan("01-01", specs...))
	harness.RunTeddy("approve", "--yes")
	harness.RunTeddy("apply")
	var status struct{ Worktrees map[string]string }
	if err := json.Unmarshal([]byte(harness.RunTeddy("status", "--json")), &status); err != nil {
		t.Fatal(err)
	}
	return status.Worktrees
}

func assertModelReceived(t *testing.T, harness *Harness, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !harness.Model.HasReceived(text) {
			t.Errorf("no request to the model contained %q", text)
		}
	}
}

func TestHooksInjectAndDeny(t *testing.T) {
	forEachInstalled(t, func(t *testing.T, harness *Harness) {
		t.Helper()
		startPlan(t, harness, ":1:a.txt", "protect=keep.txt")
		harness.Model.AddScript("FIRST", WriteFile("keep.txt", "no\n"), WriteFile("a.txt", "yes\n"))
		harness.RunPrompt("FIRST", headless.Request{})
		assertModelReceived(
			t, harness, "This project uses teddy", "Plan: 01-01 (applying)\nAPPLY is running.",
			"keep.txt is under DO NOT CHANGE", "teddy-unify",
		)
		if harness.ReadFile("keep.txt") != "" || harness.ReadFile("a.txt") != "yes\n" {
			t.Errorf("keep.txt contains %q and a.txt %q", harness.ReadFile("keep.txt"), harness.ReadFile("a.txt"))
		}
	})
}

func TestHooksConfineTeammateToItsWorktree(t *testing.T) {
	forEachInstalled(t, func(t *testing.T, harness *Harness) {
		t.Helper()
		dir := startPlan(t, harness, "api:1:a.txt", "ui:1:b.txt")["api"]
		markerFile := filepath.Join(harness.Home, "mark")
		harness.Env = append(harness.Env, "TEDDY_HOOK_MARK="+markerFile)
		harness.Model.AddScript(
			"FIRST",
			WriteFile("b.txt", "no\n"),
			WriteFile(filepath.Join(harness.Dir, "a.txt"), "no\n"),
			WriteFile("a.txt", "yes\n"),
		)
		harness.RunPrompt("FIRST", headless.Request{Dir: dir})
		assertModelReceived(t, harness, "You are a teammate.", "b.txt belongs to ui")
		if harness.Model.HasReceived("APPLY is running") || harness.ReadFile(dir+"/b.txt")+harness.ReadFile("a.txt") != "" ||
			harness.ReadFile(dir+"/a.txt") != "yes\n" {
			t.Error("the teammate got the lead's block, or the wrong files were written")
		}
		if found, _ := filepath.Glob(markerFile); len(found) == 0 {
			t.Error("the hooks did not create the TEDDY_HOOK_MARK file")
		}
		if done := harness.RunTeddy("task", "done", "1", "--json"); !strings.Contains(done, `"files":["a.txt"]`) {
			t.Errorf("the task's commit holds more than its work: %s", done)
		}
	})
}

func TestHooksTrackLeadSession(t *testing.T) {
	forEachInstalled(t, func(t *testing.T, harness *Harness) {
		t.Helper()
		startPlan(t, harness, "api:1:a.txt", "ui:1:b.txt")
		harness.RunTeddy("task", "claim", "2", "--as", "other")
		commands := []string{"teddy task claim 1", "teddy context --source", "teddy cancel --yes"}
		steps := newShellSteps(commands...)
		if harness.Client != "pi" {
			steps = append(steps, SpawnSubagent("CHILD, go on"))
		}
		harness.Model.AddScript("FIRST", steps...)
		const inChild = "teddy context --task 1 --json"
		harness.Model.AddScript("CHILD", RunShell(inChild), WriteFile("stray.txt", "no\n"))
		// .bash_profile sets PATH for clients that start a login shell.
		harness.WriteFile(filepath.Join(harness.Home, ".bash_profile"), "PATH="+testPath()+":$PATH\n")
		// Codex's sandbox prevents a shell from writing git refs, which a claim does.
		if harness.Client == "codex" {
			harness.WriteFile(
				filepath.Join(harness.Home, ".codex/rules/teddy.rules"),
				`prefix_rule(pattern=["teddy"], decision="allow")`+"\n",
			)
		}
		harness.RunPrompt("FIRST", headless.Request{Commands: append(commands, inChild)})
		assertModelReceived(t, harness, "Session: "+harness.Client+"_", "Task:    1 of plan 01-01")
		if harness.Client != "pi" {
			assertModelReceived(t, harness, "The agent that started you holds the teddy task below")
		}
		if harness.Client != "pi" && harness.Client != "codex" { // Codex does not wait for its sub-agent.
			assertModelReceived(t, harness, `"tasks":[{"id":1`)
		}
		// Gemini does not identify a sub-agent's calls.
		if harness.Client != "pi" && harness.Client != "codex" && harness.Client != "gemini" {
			assertModelReceived(t, harness, "stray.txt is in the main checkout")
		}
		if harness.Client != "opencode" { // `opencode run` exits once the session is idle.
			assertModelReceived(t, harness, `task 1, "Write a.txt", is still yours`)
		}
		if harness.Model.HasReceived(`task 2, "Write b.txt"`) || harness.Model.HasReceived("Task:    2") {
			t.Error("the session was given another holder's task")
		}
		if status := harness.RunTeddy("status", "--json"); !strings.Contains(status, `"state":"applying"`) {
			t.Errorf("the agent cancelled the plan without the user's confirmation: %s", status)
		}
	})
}

func TestHooksDenyWritesUntilRequiredSkillIsLoaded(t *testing.T) {
	forEachInstalled(t, func(t *testing.T, harness *Harness) {
		t.Helper()
		harness.RunTeddy("flows", "add", "teddy-debug", "--priority", "required")
		startPlan(t, harness, ":1:a.txt,b.txt")
		read := "cat .agents/skills/teddy-debug/SKILL.md"
		load := map[string]Step{
			"claude":    CallTool("Skill", Args{"skill": "teddy-debug"}),
			"codebuddy": CallTool("Skill", Args{"skill": "teddy-debug"}),
			"copilot":   CallTool("skill", Args{"skill": "teddy-debug"}),
			"opencode":  CallTool("skill", Args{"name": "teddy-debug"}),
			"gemini":    CallTool("activate_skill", Args{"name": "teddy-debug"}), "codex": RunShell(read),
			"pi": CallTool("read", Args{"path": ".agents/skills/teddy-debug/SKILL.md"}),
		}[harness.Client]
		harness.Model.AddScript("FIRST", WriteFile("a.txt", "early\n"), load, WriteFile("b.txt", "yes\n"))
		harness.RunPrompt("FIRST", headless.Request{})
		assertModelReceived(t, harness, "requires skills that you have not loaded: teddy-debug")
		if harness.ReadFile("a.txt") != "" || harness.ReadFile("b.txt") != "yes\n" {
			t.Errorf("a.txt contains %q and b.txt %q", harness.ReadFile("a.txt"), harness.ReadFile("b.txt"))
		}
	})
}

func TestHooksAllowWritesWhenTeddyIsNotInstalled(t *testing.T) {
	forEachInstalled(t, func(t *testing.T, harness *Harness) {
		t.Helper()
		_, withoutTeddy, _ := strings.Cut(testPath(), ":")
		harness.Env = append(harness.Env, "PATH="+withoutTeddy+":/usr/bin:/bin")
		harness.Model.AddScript("FIRST", WriteFile("a.txt", "yes\n"))
		if report := harness.RunPrompt(
			"FIRST",
			headless.Request{},
		); report.Failure != "" || harness.ReadFile("a.txt") != "yes\n" ||
			harness.Model.HasReceived("No plan is open") {
			t.Errorf("a.txt contains %q; %+v", harness.ReadFile("a.txt"), report)
		}
	})
}

func TestHooksAnswerCopilotOnceThroughClaudesSettings(t *testing.T) {
	for _, flags := range [][]string{{"--claude"}, {"--claude", "--copilot"}} {
		t.Run(strings.Join(flags, ""), func(t *testing.T) {
			harness := New(t, "copilot")
			harness.RunTeddy(append([]string{"init"}, flags...)...)
			startPlan(t, harness, ":1:a.txt", "protect=keep.txt")
			harness.Model.AddScript("FIRST", WriteFile("keep.txt", "no\n"))
			harness.RunPrompt("FIRST", headless.Request{})
			requests := harness.Model.Requests()
			if n := strings.Count(requests[len(requests)-1], "APPLY is running"); n != 1 || harness.ReadFile("keep.txt") != "" {
				t.Errorf("the block came %d times, and keep.txt contains %q", n, harness.ReadFile("keep.txt"))
			}
		})
	}
}

func TestSlashCommandsReachTheModel(t *testing.T) {
	prompts := map[string]string{
		"claude": "/teddy-status", "codebuddy": "/teddy:status", "codex": "$teddy-status", "gemini": "/teddy:status",
		"pi": "/teddy-status",
	}
	for name, prompt := range prompts {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			harness.RunTeddy("init", "--"+name)
			harness.Env = append(harness.Env, "GEMINI_NON_INTERACTIVE=1") // headless, it puts the overview before the slash
			harness.RunPrompt(prompt+" briefly", headless.Request{})
			assertModelReceived(t, harness, "Trust this output over STATE.md", "briefly")
		})
	}
}
