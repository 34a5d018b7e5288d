package main

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const (
	v1Commit      = "16252a676b3dadb6c00875b4adf9b2689c8dce45" // the release that writes format version 1
	v1JournalPath = ".git/teddy/root/step"
)

var (
	defaultTicketStages = []string{"ticket", "code", "test", "review", "ship", "review-request", "merged"}

	// v1CrashPoints are fault points of teddy-v1 at which the journal exists: before any
	// change, with the index partly updated, and with the branch moved but the receipt not yet written.
	v1CrashPoints = []string{"wrote step", "git read-tree", "write latest"}

	// upgradeVariants names the scripts that run once for each value of $VARIANT.
	upgradeVariants = map[string][]string{
		"applying_waves":    {"loose", "gc"},
		"rolled_back_undo":  {"loose", "gc"},
		"rolled_back_unify": {"loose", "gc"},
		"unified_rollback":  {"loose", "gc"},
		"ticket_findings":   {"loose", "gc"},
		"applied":           {"solo", "team"},
		"applying_pending":  {"solo", "team"},
		"killed_unify":      v1CrashPoints,
		"killed_rollback":   v1CrashPoints,
		"killed_undo":       v1CrashPoints,
		"ticket_stage":      defaultTicketStages,
	}

	// messageField matches the pointers of JSON fields whose wording may differ between versions.
	messageField = regexp.MustCompile(`/(message|why|guidance|waiting|fix|waiting/\d+/text|warnings/\d+)$`)
)

// TestUpgrade checks that the current teddy continues from every state that teddy-v1 can leave.
// Until a script calls upgrade, `teddy` is teddy-v1 too, so the shared script commands use it;
// afterwards teddy-v1 is off the PATH. Standard input is no terminal, so a command without --yes
// fails if it asks for approval. Beyond those of newTicketParams, a script has these commands:
//
//	init-project                also commit a CONFIG whose setup and test log $PWD in $WORK/setup.log and test.log
//	upgrade [QUERY…]            switch to the current teddy, and compare its JSON with teddy-v1's; see upgradeTeddy
//	expect-json POINTER=VALUE…  compare fields of the JSON in the last stdout; see jsonFields
//	expect-idle                 expect no open plan, no diagnostic and nothing for sync to do
//	crash POINT ARG…            kill `teddy-v1 ARG…` at the first fault point named POINT once the journal is written
//	advance-ticket STAGE        take the ticket t1 from its current stage to STAGE
//	tick LABEL [WORDS]          see newWatchParams
//
// The condition [variant:NAME] holds if $VARIANT is NAME.
func TestUpgrade(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need symbolic links and POSIX signals")
	}
	t.Parallel()
	v1Directory := buildTeddyV1(t)
	scripts, err := filepath.Glob("testdata/upgrade/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts in testdata/upgrade: %v", err)
	}
	for _, script := range scripts {
		scriptName := strings.TrimSuffix(filepath.Base(script), ".txtar")
		variants := upgradeVariants[scriptName]
		if variants == nil {
			testscript.Run(t, newUpgradeParams(t, v1Directory, script, ""))
		}
		for _, variant := range variants {
			t.Run(scriptName+"-"+variant, func(t *testing.T) {
				t.Parallel()
				testscript.Run(t, newUpgradeParams(t, v1Directory, script, variant))
			})
		}
	}
}

// buildTeddyV1 builds v1Commit with fault injection, and returns a directory that holds it as teddy-v1 and as teddy.
func buildTeddyV1(t *testing.T) string {
	t.Helper()
	runGit := func(args ...string) ([]byte, error) {
		return exec.CommandContext(t.Context(), "git", append([]string{"-C", repositoryRoot}, args...)...).Output()
	}
	if _, err := runGit("cat-file", "-e", v1Commit+"^{commit}"); err != nil {
		isShallow, _ := runGit("rev-parse", "--is-shallow-repository")
		if os.Getenv("TEDDY_REQUIRE_TOOLS") != "" && strings.TrimSpace(string(isShallow)) == "false" {
			t.Fatalf("commit %s is missing from a clone that is not shallow: %v", v1Commit, err)
		}
		t.Skipf("commit %s is not in this clone, so teddy-v1 cannot be built", v1Commit)
	}
	archive, err := runGit("archive", "--format=zip", "-0", v1Commit)
	if err != nil {
		t.Fatalf("git archive %s: %v", v1Commit, err)
	}
	sources, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	sourceDirectory, outputDirectory := t.TempDir(), t.TempDir()
	if err := os.CopyFS(sourceDirectory, sources); err != nil {
		t.Fatal(err)
	}
	// -trimpath keeps sourceDirectory out of the build cache's keys, so later runs only link.
	build := exec.CommandContext(t.Context(), "go", "build", "-tags=faults", "-trimpath", "-buildvcs=false", "-o",
		filepath.Join(outputDirectory, "teddy-v1"), "./cmd/teddy")
	build.Dir = sourceDirectory
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build commit %s: %v\n%s", v1Commit, err, output)
	}
	if err := os.Symlink("teddy-v1", filepath.Join(outputDirectory, "teddy")); err != nil {
		t.Fatal(err)
	}
	return outputDirectory
}

func newUpgradeParams(t *testing.T, v1Directory, script, variant string) testscript.Params {
	t.Helper()
	params := newTicketParams(t, "")
	params.Files = []string{script}
	v1PathPrefix := v1Directory + string(os.PathListSeparator)
	setup, condition, writeCode := params.Setup, params.Condition, params.Cmds["unify-file"]
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PATH", v1PathPrefix+env.Getenv("PATH"))
		env.Setenv("VARIANT", variant)
		return setup(env)
	}
	params.Condition = func(text string) (bool, error) {
		if name, ok := strings.CutPrefix(text, "variant:"); ok {
			return name == variant, nil
		}
		return condition(text)
	}
	params.Cmds["init-project"] = cmdInitConfiguredProject
	params.Cmds["crash"] = cmdCrash
	params.Cmds["tick"] = cmdTick
	params.Cmds["expect-json"] = cmdExpectFields
	params.Cmds["expect-idle"] = cmdExpectIdle
	params.Cmds["upgrade"] = func(ts *testscript.TestScript, _ bool, queries []string) {
		upgradeTeddy(ts, strings.TrimPrefix(ts.Getenv("PATH"), v1PathPrefix), queries)
	}
	params.Cmds["advance-ticket"] = func(ts *testscript.TestScript, _ bool, args []string) {
		advanceTicket(ts, args[0], func(worktree string) { writeCode(ts, false, []string{worktree, "01-01", "a.txt"}) })
	}
	return params
}

func cmdInitConfiguredProject(ts *testscript.TestScript, _ bool, _ []string) {
	cmdInitProject(ts, false, nil)
	cmdWrite(ts, false, []string{
		".teddy/CONFIG.md", "---", `setup: pwd >>"$WORK/setup.log"`, `test: pwd >>"$WORK/test.log"`, "---",
	})
	ts.Check(ts.Exec("sh", "-ec", "git add -A; git commit -qm Configure"))
}

// queryTeddy returns the output of `teddy QUERY --json`, which must succeed.
func queryTeddy(ts *testscript.TestScript, query string) jsonFields {
	ts.Check(ts.Exec("teddy", append(strings.Fields(query), "--json")...))
	fields, err := parseJSONFields(ts.ReadFile("stdout"))
	ts.Check(err)
	return fields
}

// upgradeTeddy sets $PATH to currentPath, and compares the answers to each query before and after.
// The current teddy may add fields, but no warning.
func upgradeTeddy(ts *testscript.TestScript, currentPath string, extraQueries []string) {
	queries := append([]string{"status", "resume", "cost", "ticket list --all"}, extraQueries...)
	// While a journal is pending, files and receipts may disagree.
	if _, err := os.Stat(ts.MkAbs(v1JournalPath)); err != nil {
		queries = append(queries, "check")
	}
	expected := map[string]jsonFields{}
	for _, query := range queries {
		fields := queryTeddy(ts, query)
		maps.DeleteFunc(fields, func(pointer, _ string) bool { return messageField.MatchString(pointer) })
		if _, hasWarnings := fields["/warnings/length"]; !hasWarnings {
			fields["/warnings/0"] = ""
		}
		expected[query] = fields
	}
	ts.Setenv("PATH", currentPath)
	for _, query := range queries {
		actual := queryTeddy(ts, query)
		if err := compareFields(expected[query], actual); err != nil {
			ts.Fatalf("`teddy %s` differs from teddy-v1:\n%v", query, err)
		}
		for pointer, value := range actual {
			if strings.HasSuffix(pointer, "/code") &&
				slices.Contains([]string{"altered-stamp", "no-receipt", "void-stamp"}, value) {
				ts.Fatalf("`teddy %s` reports %s at %s", query, value, pointer)
			}
		}
	}
}

func cmdExpectFields(ts *testscript.TestScript, _ bool, args []string) {
	expected := jsonFields{}
	for _, arg := range args {
		pointer, value, ok := strings.Cut(arg, "=")
		if !ok {
			ts.Fatalf("argument %q is not POINTER=VALUE", arg)
		}
		expected[pointer] = value
	}
	actual, err := parseJSONFields(ts.ReadFile("stdout"))
	ts.Check(err)
	ts.Check(compareFields(expected, actual))
}

func cmdExpectIdle(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(compareFields(jsonFields{"/diagnostics/length": "0"}, queryTeddy(ts, "check")))
	ts.Check(compareFields(jsonFields{"/state": "idle", "/events/length": "0"}, queryTeddy(ts, "sync")))
}

// cmdCrash finds the number of the fault point in a traced run, restores $WORK, and repeats the run up to that point.
func cmdCrash(ts *testscript.TestScript, _ bool, args []string) {
	pointName, command := args[0], append([]string{"teddy-v1"}, args[1:]...)
	const traceAndRestore = `mkdir "$WORK/backup"; cp -a "$WORK/repo" "$WORK/home" "$WORK/backup"
		TEDDY_FAULT_TRACE=$WORK/trace "$@"
		cd "$WORK"; rm -rf repo home; mv backup/* .`
	ts.Check(ts.Exec("sh", append([]string{"-ec", traceAndRestore, "sh"}, command...)...))
	trace := strings.Split(ts.ReadFile(ts.Getenv("WORK")+"/trace"), "\n")
	journalIndex := slices.Index(trace, "wrote step")
	if journalIndex < 0 || !slices.Contains(trace[journalIndex:], pointName) {
		ts.Fatalf("no fault point %q after the journal is written in %q", pointName, trace)
	}
	pointNumber := journalIndex + slices.Index(trace[journalIndex:], pointName) + 1
	if ts.Exec("env", append([]string{"TEDDY_FAULT_KILL=" + strconv.Itoa(pointNumber)}, command...)...) == nil {
		ts.Fatalf("%q was not killed at fault point %d", command, pointNumber)
	}
	if _, err := os.Stat(ts.MkAbs(v1JournalPath)); err != nil {
		ts.Fatalf("no journal after the crash at fault point %d: %v", pointNumber, err)
	}
}

// advanceTicket runs the usual commands of each stage before targetStage. Only the push is confirmed with --yes.
func advanceTicket(ts *testscript.TestScript, targetStage string, writeCode func(worktree string)) {
	commandByStage := map[string]string{
		"ticket":         "teddy ticket advance t1",
		"code":           "teddy ticket advance t1",
		"test":           "teddy ticket advance t1",
		"review":         "teddy ticket review t1 --approve --by Grace",
		"ship":           "teddy ticket ship t1 --yes",
		"review-request": `git merge -q --no-edit "$0"; git push -q origin main; teddy ticket sync; teddy check --fix`,
	}
	ticket := queryTeddy(ts, "ticket show t1")
	for index := slices.Index(defaultTicketStages, ticket["/stage"]); ticket["/stage"] != targetStage; index++ {
		if ticket["/stage"] == "code" {
			writeCode(ticket["/workspace/repos/repo"])
		}
		ts.Check(ts.Exec("sh", "-ec", commandByStage[ticket["/stage"]], ticket["/branch"]))
		ticket = queryTeddy(ts, "ticket show t1")
		ts.Check(compareFields(jsonFields{"/stage": defaultTicketStages[index+1]}, ticket))
	}
}
