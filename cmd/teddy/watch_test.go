package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestSync(t *testing.T)  { testscript.Run(t, newWatchParams(t, "testdata/sync")) }
func TestWatch(t *testing.T) { testscript.Run(t, newWatchParams(t, "testdata/watch")) }

// saveScriptByEditor holds shell scripts that apply the sed expression $1 to the file $2, and save as that editor does.
var saveScriptByEditor = map[string]string{
	"vim":           `vim -u NONE -i NONE -N -es -c 'set writebackup backupcopy=no' -c "%!sed '$1'" -c wq "$2"`,
	"rename-away":   `mv "$2" "$2~"; sed "$1" "$2~" >"$2"; rm "$2~"`,
	"vscode":        `text=$(sed "$1" "$2"); printf '%s\n' "$text" >"$2"`,
	"vscode-paused": `text=$(sed "$1" "$2"); { sleep 0.05; printf '%s\n' "$text"; } >"$2"`,
	"sed":           `sed -i.bak "$1" "$2"`,
}

func TestWatchWithEditors(t *testing.T) {
	for editor, script := range saveScriptByEditor {
		t.Run(editor, func(t *testing.T) {
			if _, err := exec.LookPath("vim"); editor == "vim" && err != nil {
				if os.Getenv("TEDDY_REQUIRE_TOOLS") == "1" {
					t.Fatal(err)
				}
				t.Skip("vim is not installed")
			}
			params := newWatchParams(t, "testdata/saves")
			params.Cmds["save-in-editor"] = func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(ts.Exec("sh", "-ec", script, "sh", args[0], ts.Getenv("PLAN")))
			}
			testscript.Run(t, params)
		})
	}
}

// newWatchParams adds these commands to those of newScriptParams:
//
//	tick LABEL [WORDS]         tick a checkbox of $PLAN, and append WORDS to its line
//	start-watcher              start a watcher that logs to $WORK/events, and wait until it is ready
//	wait-for-text TEXT [FILE]  wait until FILE, by default $PLAN, contains TEXT
//	wait-for-watcher           wait until the watcher has processed every earlier save
func newWatchParams(t *testing.T, dir string) testscript.Params {
	t.Helper()
	params := newScriptParams(t, dir)
	params.Cmds["tick"] = cmdTick
	params.Cmds["start-watcher"] = cmdStartWatcher
	params.Cmds["wait-for-text"] = cmdWaitForText
	params.Cmds["wait-for-watcher"] = cmdWaitForWatcher
	return params
}

func cmdTick(ts *testscript.TestScript, _ bool, args []string) {
	before, after, found := strings.Cut(ts.ReadFile(ts.Getenv("PLAN")), "- [ ] "+args[0])
	if !found {
		ts.Fatalf("no empty box before %q:\n%s", args[0], before)
	}
	rest, below, _ := strings.Cut(after, "\n")
	text := before + "- [x] " + args[0] + strings.Join(append([]string{rest}, args[1:]...), " — ") + "\n" + below
	ts.Check(os.WriteFile(ts.MkAbs(ts.Getenv("PLAN")), []byte(text), 0o666))
}

func cmdStartWatcher(ts *testscript.TestScript, _ bool, _ []string) {
	cmdWrite(ts, false, []string{ts.Getenv("WORK") + "/events"})
	dir := ts.MkAbs(".")
	ts.Check(ts.Exec("sh", "-c", `teddy watch --json >"$WORK/events" 2>&1 </dev/null &`))
	ts.Defer(func() { _ = ts.Exec("teddy", "-C", dir, "watch", "--stop") })
	cmdWaitForText(ts, false, []string{`"event":"ready"`, ts.Getenv("WORK") + "/events"})
}

func cmdWaitForText(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("AWAITED", args[0])
	ts.Setenv("AWAITED_IN", append(args, ts.Getenv("PLAN"))[1])
	cmdWaitUntil(ts, false, []string{`grep -qF -e "$AWAITED" "$AWAITED_IN"`})
}

// cmdWaitForWatcher saves an unknown setting as a sentinel, and waits for its diagnostic. It does so twice, because the
// watcher may read the first sentinel in the same pass as an earlier save, and before it.
func cmdWaitForWatcher(ts *testscript.TestScript, _ bool, _ []string) {
	config, events := ts.ReadFile(".teddy/CONFIG.md"), ts.Getenv("WORK")+"/events"
	for range 2 {
		sentinel := "sentinel" + ts.Getenv("SENTINEL_SUFFIX")
		ts.Setenv("SENTINEL_SUFFIX", ts.Getenv("SENTINEL_SUFFIX")+"s")
		cmdReplace(ts, false, []string{".teddy/CONFIG.md", `---\n`, `---\n` + sentinel + `: 1\n`})
		cmdWaitForText(ts, false, []string{`no setting \"` + sentinel + `\"`, events})
		ts.Check(os.WriteFile(ts.MkAbs(".teddy/CONFIG.md"), []byte(config), 0o666))
	}
}
