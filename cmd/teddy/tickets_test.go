package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"teddy/internal/adapter/process"
	"teddy/internal/adapter/shell"
	"teddy/internal/testutil/forgetest"
)

func TestTickets(t *testing.T) { testscript.Run(t, newTicketParams(t, "testdata/tickets")) }

// newTicketParams extends newScriptParams with $AGENT (a scripted agent), $APP (a web app) and these commands:
//
//	forge KIND VERB…          see cmdForge
//	start-postgres            see cmdStartPostgres
//	http-get URL              see cmdHTTPGet
//	export-workspace ID       set $TREE, $DIR, $URL, $DB, and a variable for each repository's worktree
//	expect-stage ID STAGE     expect a ticket to be at a stage
//	unify-file DIR PLAN FILE  in the worktree DIR, start the solo plan PLAN, write FILE, and unify
func newTicketParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	params := newScriptParams(t, dir)
	agent, err := filepath.Abs("testdata/tickets/agent.sh")
	if err != nil {
		t.Fatal(err)
	}
	testBinary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Values[forgesKey{}] = map[string]*forgetest.Server{}
		env.Setenv("AGENT", "bash "+shell.Quote(agent))
		env.Setenv("APP", shell.Quote(testBinary)+" sample-app")
		env.Setenv("TEDDY_KILL_STRIDE", os.Getenv("TEDDY_KILL_STRIDE"))
		env.Defer(func() { // kill the servers that a failed script left running
			for _, process := range process.FindByEnvEntry("WORK=" + env.WorkDir) {
				process.Kill()
			}
		})
		return setup(env)
	}
	params.Cmds["forge"] = cmdForge
	params.Cmds["start-postgres"] = cmdStartPostgres
	params.Cmds["http-get"] = cmdHTTPGet
	params.Cmds["export-workspace"] = func(ts *testscript.TestScript, _ bool, args []string) {
		output := queryTicket(ts, args[0])
		for name, value := range output.Workspace.Repos {
			ts.Setenv(name, value)
		}
		for name, value := range map[string]string{
			"TREE": output.Tree, "DIR": output.Workspace.Dir, "URL": output.Workspace.URL, "DB": output.Workspace.Database,
		} {
			ts.Setenv(name, value)
		}
	}
	params.Cmds["expect-stage"] = func(ts *testscript.TestScript, _ bool, args []string) {
		if stage := queryTicket(ts, args[0]).Stage; stage != args[1] {
			ts.Fatalf("ticket %s is at the stage %s, expected %s", args[0], stage, args[1])
		}
	}
	params.Cmds["unify-file"] = func(ts *testscript.TestScript, _ bool, args []string) {
		originalDir := ts.MkAbs(".")
		ts.Check(ts.Chdir(args[0]))
		cmdStartPlan(ts, false, []string{args[1], ":1:" + args[2]})
		cmdWrite(ts, false, append([]string{args[2], "work of " + args[1]}, args[3:]...))
		ts.Check(ts.Exec("sh", "-ec", "teddy task done 1; teddy unify --yes"))
		ts.Check(ts.Chdir(filepath.Clean(originalDir)))
	}
	return params
}

type ticketOutput struct {
	Stage, Tree string
	Workspace   struct {
		Dir, URL, Database string
		Repos              map[string]string
	}
}

func queryTicket(ts *testscript.TestScript, id string) (output ticketOutput) {
	ts.Check(ts.Exec("teddy", "ticket", "show", id, "--json"))
	ts.Check(json.NewDecoder(strings.NewReader(ts.ReadFile("stdout"))).Decode(&output))
	return output
}
