package process_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"teddy/internal/adapter/process"
	"teddy/internal/adapter/shell"
)

func runCommand(t *testing.T, c process.Command) process.Result {
	t.Helper()
	c.Dir, c.Env = t.TempDir(), os.Environ()
	if c.Timeout == 0 {
		c.Timeout = time.Minute
	}
	result, err := process.Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestStrictScriptFailsOnAnyFailure(t *testing.T) {
	for script, expectSuccess := range map[string]bool{
		"true":                                  true,
		"if true; then false && true; echo; fi": false,
		"{ false && true; echo; }":              false,
		"echo a | while read l; do false && true; done; true": false,
		"x=$(false; echo); true":                              false,
		`test -z "$(no-such-program)"`:                        false,
		`[[ $(exit 2) = "" ]]; true`:                          false,
		`test -z "$(echo a | grep b)"`:                        true,
		"x=$(exit 2) || true":                                 true,
		`test "$(echo $(echo a))" = a`:                        true,
		"if { false && true; }; then exit 1; fi":              true,
		"false | cat":                                         false,
		"true | false | cat":                                  false,
		"false; true":                                         false,
		"false && true\ntrue":                                 false,
		"! true\ntrue":                                        false,
		"! false\ntrue":                                       true,
		"(false; true) | cat":                                 false,
		"yes | head -1":                                       true,
		"yes | cat | head -1 && :":                            true,
		"yes | grep -q y; true":                               true,
		"! yes | grep -q y":                                   false,
		"! echo a | grep -q b":                                true,
		"false || true":                                       true,
		"false && exit 1; true":                               true,
		"sleep 0 & wait":                                      true,
		"ls nothing 2>&1 | tail -1":                           false,
		"echo a >&2 |& grep -q a":                             true,
		"test $(yes | head -1) = y":                           true,
		"x='a b'; echo $x | grep ' '":                         true,
		"for i in 1 2; do test $i = 2 && true; done":          false,
		"for i in 1 2; do test $i = 1 && continue; :; done":   true,
		"cat <<EOF | grep -q b\na\nb\nEOF\ntrue":              true,
		"cat <<EOF | grep -q c\na\nb\nEOF\ntrue":              false,
	} {
		if result := runCommand(t, process.Command{Argv: shell.StrictArgv(script)}); result.OK() != expectSuccess {
			t.Errorf(
				"%q: passes = %v, expected %v\n%s\n%s", script,
				result.OK(),
				expectSuccess,
				shell.StrictArgv(script),
				result.Tail,
			)
		}
	}
}

func TestTimeoutIsReported(t *testing.T) {
	result := runCommand(t, process.Command{Argv: shell.ScriptArgv("sleep 600"), Timeout: 50 * time.Millisecond})
	if result.OK() || result.FailureReason() != "timed out after 50ms" {
		t.Errorf("got %q", result.FailureReason())
	}
}

func TestLargeOutputKeepsHeadAndTail(t *testing.T) {
	var log bytes.Buffer
	result := runCommand(
		t,
		process.Command{Argv: shell.ScriptArgv("echo first; yes flood | head -c 30000000; echo last"), Log: &log},
	)
	if len(result.Stdout) > 5<<20 || log.Len() > 9<<20 {
		t.Errorf("kept %d bytes and logged %d", len(result.Stdout), log.Len())
	}
	for _, text := range []string{string(result.Stdout), log.String()} {
		if !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, "last\n") {
			t.Errorf("lost an end: %q … %q", text[:20], text[len(text)-20:])
		}
	}
}
