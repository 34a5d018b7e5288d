package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"teddy/internal/testutil/plantest"
)

// TestHooks adds these commands to those of newScriptParams:
//
//	run-hook CLIENT EVENT [KEY=VALUE…]  call a hook in the session $SESSION; see buildHookPayload
//	run-write-hook FILE [KEY=VALUE…]    call Claude's pre-tool hook for the tool Write
//	run-bash-hook COMMAND [KEY=VALUE…]  call Claude's pre-tool hook for the tool Bash
//	expect-max-bytes N                  expect at most N bytes on stdout
func TestHooks(t *testing.T) {
	params := newScriptParams(t, "testdata/hooks")
	newToolCommand := func(name, argument string) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			cmdHook(ts, false,
				append([]string{"claude", "pre-tool", "tool_name=" + name, "." + argument + "=" + args[0]}, args[1:]...))
		}
	}
	params.Cmds["run-hook"] = cmdHook
	params.Cmds["run-write-hook"] = newToolCommand("Write", "file_path")
	params.Cmds["run-bash-hook"] = newToolCommand("Bash", "command")
	params.Cmds["expect-max-bytes"] = func(ts *testscript.TestScript, _ bool, args []string) {
		if limit, _ := strconv.Atoi(args[0]); len(ts.ReadFile("stdout")) > limit {
			ts.Fatalf("stdout has %d bytes, expected at most %d", len(ts.ReadFile("stdout")), limit)
		}
	}
	testscript.Run(t, params)
}

// buildHookPayload encodes KEY=VALUE pairs as JSON. A key with a leading dot goes into tool_input; \n is a newline.
func buildHookPayload(pairs ...string) string {
	input := map[string]string{}
	payload := map[string]any{"tool_input": input}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(strings.ReplaceAll(pair, `\n`, "\n"), "=")
		if argument, ok := strings.CutPrefix(key, "."); ok {
			input[argument] = value
		} else {
			payload[key] = value
		}
	}
	text, _ := json.Marshal(payload)
	return string(text)
}

// cmdHook runs a hook. If it is negated with !, it expects a denial by exit code 2.
func cmdHook(ts *testscript.TestScript, byExitCode bool, args []string) {
	file := filepath.Join(ts.Getenv("WORK"), "payload.json")
	pairs := append([]string{"session_id=s" + ts.Getenv("SESSION"), "cwd=" + ts.MkAbs(".")}, args[2:]...)
	ts.Check(os.WriteFile(file, []byte(buildHookPayload(pairs...)), 0o666))
	words := []string{"sh", "-c", `exec teddy hook "$1" --platform "$2" <"$3"`, "sh", args[1], args[0], file}
	if byExitCode {
		cmdExpectExit(ts, false, append([]string{"2"}, words...))
		return
	}
	ts.Check(ts.Exec(words[0], words[1:]...))
	if out := ts.ReadFile("stdout"); out != "" && args[0] != "kiro" && !json.Valid([]byte(out)) {
		ts.Fatalf("the hook's response is not valid JSON")
	}
}

// hookProject is a repository for tests that call the binary without a script.
type hookProject struct {
	*testing.T
	dir string
	env []string
}

func newHookProject(t *testing.T) hookProject {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := hookProject{t, dir, append(plantest.IsolatedEnv(t.TempDir()), "PATH="+os.Getenv("PATH"))}
	p.runScript("git init -q -b main && git commit -q --allow-empty -m Start && teddy init", "")
	return p
}

func (p hookProject) newCommand(script string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p hookProject) runScript(script, stdin string) string {
	p.Helper()
	cmd := p.newCommand(script)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p hookProject) startPlan(specs ...string) {
	p.Helper()
	p.runScript("mkdir -p .teddy/phases/01-work; cat >"+plantest.Path("01-01")+"; teddy approve --yes; teddy apply",
		plantest.Plan("01-01", specs...))
}

func TestHookDoesNotWaitForStdinToClose(t *testing.T) {
	p := newHookProject(t)
	for _, input := range []string{`{"prompt": "hello"}`, ""} {
		cmd := p.newCommand("exec teddy hook prompt --platform claude")
		stdin, err := cmd.StdinPipe()
		if err == nil {
			_, err = stdin.Write([]byte(input))
		}
		if err != nil {
			t.Fatal(err)
		}
		if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), "No plan is open") {
			t.Errorf("after %q with stdin open: %v, %s", input, err, out)
		}
	}
}
