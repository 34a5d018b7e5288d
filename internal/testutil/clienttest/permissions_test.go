//go:build clients

package clienttest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"teddy/internal/client"
	"teddy/internal/client/headless"
)

// installMarkerScript writes a script that is run as `sh mark WORD`, and returns a function that lists the recorded
// words.
func installMarkerScript(harness *Harness) (marks func() []string) {
	harness.WriteFile("mark", fmt.Sprintf("echo \"$1\" >> '%s/marks.log'\n", harness.Dir))
	return func() []string { return slices.Sorted(strings.FieldsSeq(harness.ReadFile("marks.log"))) }
}

func newShellSteps(commands ...string) []Step {
	var steps []Step
	for _, command := range commands {
		steps = append(steps, RunShell(command))
	}
	return steps
}

func TestPresetAllowsThePlansCommands(t *testing.T) {
	commands := []struct{ text, marks, refusedBy string }{
		{text: "sh mark plain ./...", marks: "plain"},
		{text: "sh mark a && sh mark b | sh mark c", marks: "a b c"},
		{text: "! sh mark not || sh mark or", marks: "not or"},
		{text: `sh mark quoted 'x, y (z)' "\|" 'é.*?'`, marks: "quoted"},
		{text: "sh mark glob *.md", marks: "glob"},
		{text: "sh mark file 2>&1 > out.txt; sh mark null >/dev/null", marks: "file null"},
		{text: `CI=1 sh mark env "$HOME"`, marks: "env"},
		{text: "sh mark one\nsh mark two", marks: "one two"},
		{text: "for n in 1 2; do sh mark loop $n; done", marks: "loop loop"},
		{text: `test -z "$(sh mark inner)"`, marks: "inner", refusedBy: "gemini"},
		{text: "cd sub && sh mark cd", marks: "cd"},
	}
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			marks := installMarkerScript(harness)
			harness.WriteFile("sub/mark", harness.ReadFile("mark"))
			var allowed, expected []string
			for _, command := range commands {
				allowed = append(allowed, command.text)
				if command.refusedBy != harness.Client {
					expected = append(expected, strings.Fields(command.marks)...)
				}
			}
			slices.Sort(expected)
			harness.Model.AddScript("FIRST", newShellSteps(allowed...)...)
			if report := harness.RunPrompt(
				"FIRST",
				headless.Request{Commands: allowed},
			); report.Failure != "" ||
				!slices.Equal(marks(), expected) {
				t.Errorf("ran %q, expected %q; %+v", marks(), expected, report)
			}
		})
	}
}

func TestPresetDeniesUnlistedCommands(t *testing.T) {
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			readMarkers := installMarkerScript(harness)
			steps := []Step{WriteFile("../outside.txt", "x\n")}
			if harness.Client == "codex" { // It runs any command, in a sandbox.
				steps = append(steps, RunShell("echo x > ../outside.txt"))
			} else {
				steps = append(
					steps,
					newShellSteps(
						"sh mark other", "sh mark plain more", "sh mark plain && sh mark other", "sh mark glob README.md",
					)...)
			}
			harness.Model.AddScript("FIRST", append(steps, RunShell("sh mark part"))...)
			report := harness.RunPrompt(
				"FIRST",
				headless.Request{Commands: []string{"sh mark plain && sh mark part", "sh mark glob *.md"}},
			)
			if report.Failure != "" || !slices.Equal(readMarkers(), []string{"part"}) ||
				harness.ReadFile("../outside.txt") != "" {
				t.Errorf("ran %q and wrote %q outside; %+v", readMarkers(), harness.ReadFile("../outside.txt"), report)
			}
		})
	}
}

func TestResumedPresetHasOnlyTheNewCommands(t *testing.T) {
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			if harness.Client == "codex" {
				t.Skip("Codex has a sandbox instead of a list")
			}
			readMarkers := installMarkerScript(harness)
			first := harness.RunPrompt("FIRST", headless.Request{Commands: []string{"sh mark old"}})
			harness.Model.AddScript("SECOND", newShellSteps("sh mark old", "sh mark new")...)
			harness.RunPrompt("SECOND", headless.Request{Session: first.Session, Commands: []string{"sh mark new"}})
			if !slices.Equal(readMarkers(), []string{"new"}) {
				t.Errorf("ran %q", readMarkers())
			}
		})
	}
}

func TestProjectHookOverridesAllowedCommand(t *testing.T) {
	const deny = `\"permissionDecision\":\"deny\",\"permissionDecisionReason\":\"not today\"`
	hooks := map[string]struct{ path, text string }{
		"claude": {".claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command",
			"command": "echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",` + deny + `}}'"}]}]}}`},
		"copilot": {
			".github/hooks/deny.json",
			`{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "echo '{` + deny + `}'"}]}}`,
		},
	}
	for name, hook := range hooks {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			readMarkers := installMarkerScript(harness)
			harness.WriteFile(hook.path, hook.text)
			harness.Model.AddScript("FIRST", RunShell("sh mark plain"))
			harness.RunPrompt("FIRST", headless.Request{Commands: []string{"sh mark plain"}})
			if len(readMarkers()) > 0 || !harness.Model.HasReceived("not today") {
				t.Errorf("ran %q", readMarkers())
			}
		})
	}
}

func TestPresetCannotEditTheMainCheckoutFromAWorktree(t *testing.T) {
	for _, name := range client.HeadlessNames() {
		t.Run(name, func(t *testing.T) {
			harness := New(t, name)
			worktree := harness.Home + "/worktree"
			harness.RunGit("worktree", "add", "--quiet", worktree)
			harness.Model.AddScript("FIRST", WriteFile(harness.Dir+"/stray.txt", "x\n"), WriteFile("own.txt", "x\n"))
			report := harness.RunPrompt("FIRST", headless.Request{Dir: worktree})
			if harness.ReadFile("stray.txt") != "" || harness.ReadFile(worktree+"/own.txt") == "" {
				t.Errorf(
					"stray.txt contains %q and own.txt %q; %+v",
					harness.ReadFile("stray.txt"),
					harness.ReadFile(worktree+"/own.txt"),
					report,
				)
			}
		})
	}
}
