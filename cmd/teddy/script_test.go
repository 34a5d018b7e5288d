package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"teddy/internal/testutil/plantest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"teddy": main}) }

func TestLoop(t *testing.T)   { testscript.Run(t, newScriptParams(t, "testdata/loop")) }
func TestFlows(t *testing.T)  { testscript.Run(t, newScriptParams(t, "testdata/flows")) }
func TestImport(t *testing.T) { testscript.Run(t, newScriptParams(t, "testdata/import")) }

// TestFiles covers file encodings, malformed documents and conflicting IDs.
func TestFiles(t *testing.T) { testscript.Run(t, newScriptParams(t, "testdata/files")) }

// TestRepos runs the loop in unusual repository configurations and environments.
func TestRepos(t *testing.T) { testscript.Run(t, newScriptParams(t, "testdata/repos")) }

// newScriptParams returns the parameters that run the scripts in dir against real git, with a temporary HOME. It adds
// these commands to testscript's own:
//
//	init-project            make $WORK/repo a repository with its files committed, run init, and cd there
//	write-draft ID SPEC…    write a plan; see plantest.Plan
//	start-plan ID SPEC…     write, approve and apply a plan
//	run-full-loop ID        start a team plan, run its tasks, unify, roll back, and unify again
//	export-worktrees        set $ROLE to each role's worktree
//	write FILE LINE…        write a file
//	replace FILE OLD NEW    replace the first OLD in a file; \n in either text is a newline
//	expect-exit N COMMAND…  run a program, and expect an exit code
//	capture-stdout NAME     set $NAME to the last stdout
//	wait-until SHELL        wait for a shell command to succeed
//
// The condition [shared] is true if ../shared exists beside the repository, and [has:PROGRAM] if PROGRAM is on the
// PATH. With TEDDY_REQUIRE_TOOLS set, a missing program fails the script.
func newScriptParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	shared, err := filepath.Abs("../../../shared")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, plantest.IsolatedEnv(filepath.Join(env.WorkDir, "home"))...)
			env.Setenv("SHARED", shared)
			env.Setenv("TEDDY_REQUIRE_TOOLS", os.Getenv("TEDDY_REQUIRE_TOOLS"))
			return os.MkdirAll(env.Getenv("HOME"), 0o777)
		},
		Condition: func(condition string) (bool, error) {
			if program, ok := strings.CutPrefix(condition, "has:"); ok {
				_, err := exec.LookPath(program)
				if err != nil && os.Getenv("TEDDY_REQUIRE_TOOLS") != "" {
					return false, err
				}
				return err == nil, nil
			}
			if condition != "shared" {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			_, err := os.Stat(shared)
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"init-project":     cmdInitProject,
			"write-draft":      cmdWriteDraft,
			"start-plan":       cmdStartPlan,
			"run-full-loop":    cmdRunFullLoop,
			"export-worktrees": cmdExportWorktrees,
			"write":            cmdWrite,
			"replace":          cmdReplace,
			"expect-exit":      cmdExpectExit,
			"capture-stdout":   cmdCaptureStdout,
			"wait-until":       cmdWaitUntil,
		},
	}
}

func cmdInitProject(ts *testscript.TestScript, _ bool, _ []string) {
	cmdWrite(ts, false, []string{ts.Getenv("WORK") + "/repo/README.md", "A project."})
	ts.Check(ts.Chdir(ts.Getenv("WORK") + "/repo"))
	ts.Check(ts.Exec("sh", "-ec", "git init -q -b main; git add -A; git commit -qm Start; teddy init"))
}

func cmdWriteDraft(ts *testscript.TestScript, _ bool, args []string) {
	path := plantest.Path(args[0])
	cmdWrite(ts, false, []string{path, strings.TrimSuffix(plantest.Plan(args[0], args[1:]...), "\n")})
	ts.Setenv("PLAN", path)
}

func cmdStartPlan(ts *testscript.TestScript, _ bool, args []string) {
	cmdWriteDraft(ts, false, args)
	ts.Check(ts.Exec("teddy", "approve", args[0], "--yes"))
	ts.Check(ts.Exec("teddy", "apply", args[0]))
	cmdExportWorktrees(ts, false, nil)
}

func cmdRunFullLoop(ts *testscript.TestScript, _ bool, args []string) {
	id := args[0]
	cmdStartPlan(ts, false, []string{
		id, "api:1:" + id + "-1.txt", "web:1:" + id + "-2.txt", "api:2:" + id + "-3.txt:test -f " + id + "-2.txt",
	})
	ts.Check(ts.Exec("sh", "-exc", `
		teddy apply --agent-cmd 'echo work > $TEDDY_PLAN-$TEDDY_TASK.txt'
		teddy unify --yes; test -f $0-3.txt
		teddy rollback --yes; test ! -f $0-3.txt
		teddy unify --yes; test -f $0-3.txt
		test -z "$(git status --porcelain .)"`, id))
}

func cmdExportWorktrees(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("teddy", "status", "--json"))
	var status struct{ Worktrees map[string]string }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &status))
	for role, dir := range status.Worktrees {
		ts.Setenv(role, dir)
	}
}

func cmdWrite(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
	ts.Check(os.WriteFile(path, []byte(strings.Join(args[1:], "\n")+"\n"), 0o666))
}

func cmdReplace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	old, replacement := strings.ReplaceAll(args[1], `\n`, "\n"), strings.ReplaceAll(args[2], `\n`, "\n")
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not contain %q:\n%s", args[0], old, text)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, old, replacement, 1)), 0o666))
}

func cmdExpectExit(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("expected exit code %s, got %v", args[0], err)
	}
}

func cmdCaptureStdout(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

func cmdWaitUntil(ts *testscript.TestScript, _ bool, args []string) {
	deadline := time.Now().Add(2 * time.Minute)
	for ; ts.Exec("sh", "-c", args[0]) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("timed out waiting for: %s", args[0])
		}
	}
}
