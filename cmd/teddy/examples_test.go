package main

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

	"teddy/internal/adapter/shell"
)

const exampleScriptsDir = "testdata/docs"

// TestExamples runs the fenced blocks of README.md and docs/. Each page has a script, testdata/docs/PAGE.txtar, with
// the commands of newTicketParams and the following. TEXT selects the only block of the page that contains it.
//
//	run-block 'TEXT'          run an sh block; run a console block, and expect all its output
//	save-block 'TEXT' FILE    write a block to a file
//	expect-block 'TEXT' FILE  expect a block's lines in a file, or in stdout
//	expect-no-diagnostics     expect `teddy check` to report no error or warning
//
// Further arguments are OLD NEW pairs, which are replaced in the block first. Hashes, timestamps and durations are
// masked, and a line of … matches any number of lines. If the script has a file reader.sh, it runs after each teddy
// command, with the same arguments, to simulate the manual steps between two commands of a block.
func TestExamples(t *testing.T) {
	params := newTicketParams(t, exampleScriptsDir)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Setenv("GIT_AUTHOR_NAME", "Ada")
		return errors.Join(err, installFakeClient(env))
	}
	params.Cmds["run-block"] = newExampleCommand(t, 1, func(ts *testscript.TestScript, e example, _ []string) {
		ts.Check(ts.Exec("bash", "-c", shellPrelude+e.toShellScript()))
		if e.language == "console" {
			requireMatch(ts, `\A`+buildOutputPattern(e.text)+`\z`, e, ts.ReadFile("stdout"))
		}
	})
	params.Cmds["save-block"] = newExampleCommand(t, 2, func(ts *testscript.TestScript, e example, args []string) {
		cmdWrite(ts, false, []string{args[1], strings.TrimSuffix(e.text, "\n")})
	})
	params.Cmds["expect-block"] = newExampleCommand(t, 2, func(ts *testscript.TestScript, e example, args []string) {
		requireMatch(ts, `(?m)^`+buildOutputPattern(e.text), e, ts.ReadFile(args[1]))
	})
	params.Cmds["expect-no-diagnostics"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(ts.Exec("teddy", append([]string{"check"}, args...)...))
		if !strings.HasPrefix(ts.ReadFile("stdout"), "0 errors, 0 warnings") {
			ts.Fatalf("teddy check reported diagnostics, expected none")
		}
	}
	testscript.Run(t, params)
}

var blockSelectorPattern = regexp.MustCompile(`(?m)^(?:run-block|save-block|expect-block) '([^']+)'`)

func TestEveryExampleIsUsedByAScript(t *testing.T) {
	for _, page := range listManualPages(t) {
		// A page without examples has no script.
		scriptText, _ := os.ReadFile(filepath.Join(exampleScriptsDir, strings.TrimSuffix(path.Base(page), ".md")+".txtar"))
		selectors := blockSelectorPattern.FindAllStringSubmatch(string(scriptText), -1)
		for _, e := range parseExamples(readRepositoryFile(t, page)) {
			used := slices.ContainsFunc(selectors, func(selector []string) bool { return strings.Contains(e.text, selector[1]) })
			if !used && e.isRunnable() {
				t.Errorf("no script in %s uses this block of %s:\n%s", exampleScriptsDir, page, e.text)
			}
		}
	}
}

// example is a fenced block.
type example struct{ language, text string }

func parseExamples(page string) (blocks []example) {
	src := []byte(page)
	_ = ast.Walk(parser.New().Parse(src), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if block, ok := node.(*ast.CodeBlock); ok && entering {
			language, _ := block.Language(src)
			blocks = append(blocks, example{language, string(block.Value.Bytes(src))})
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

var buildCommandsPattern = regexp.MustCompile(`\A((make|scripts/\S+) .*\n)+\z`)

// isRunnable is false for a diagram, an editor configuration, and the commands that build and test teddy itself.
func (e example) isRunnable() bool {
	return !slices.Contains([]string{"diagram", "mermaid", "lua", "toml", "elisp", "jsonc"}, e.language) &&
		!buildCommandsPattern.MatchString(e.text)
}

// shellPrelude aborts a block at the first failure, and merges stderr into stdout, as on a terminal.
const shellPrelude = `set -eo pipefail; exec 2>&1
teddy() {
	command teddy "$@" || exit
	[[ ! -f $WORK/reader.sh ]] || bash -e "$WORK/reader.sh" "$@" </dev/null >"$WORK/reader.log" || exit
}
`

// toShellScript returns an sh block unchanged, or the commands of a console block, each echoed before it runs.
func (e example) toShellScript() string {
	if e.language != "console" {
		return e.text
	}
	var script strings.Builder
	for line := range strings.Lines(e.text) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			script.WriteString("printf %s " + shell.Quote(line) + "\n" + command)
		}
	}
	return script.String()
}

// newExampleCommand returns a script command that calls run with the block that its first argument selects. The
// arguments after the first argumentCount are OLD NEW pairs.
func newExampleCommand(
	t *testing.T, argumentCount int, run func(*testscript.TestScript, example, []string),
) func(*testscript.TestScript, bool, []string) {
	t.Helper()
	examplesByPage := map[string][]example{}
	for _, page := range listManualPages(t) {
		examplesByPage[strings.TrimSuffix(path.Base(page), ".md")] = parseExamples(readRepositoryFile(t, page))
	}
	return func(ts *testscript.TestScript, _ bool, args []string) {
		matches := slices.DeleteFunc(slices.Clone(examplesByPage[ts.Name()]), func(e example) bool {
			return !strings.Contains(e.text, args[0])
		})
		if len(matches) != 1 {
			ts.Fatalf("%d blocks of %s.md contain %q, expected 1", len(matches), ts.Name(), args[0])
		}
		matches[0].text = strings.NewReplacer(args[argumentCount:]...).Replace(matches[0].text)
		run(ts, matches[0], args)
	}
}

var (
	hashPattern      = regexp.MustCompile(`\b[0-9a-f]{6,40}\b`)
	timestampPattern = regexp.MustCompile(`\d{4}-\d\d-\d\d(T[\d:]+(\.\d+)?Z)?`)
	durationPattern  = regexp.MustCompile(`\b([\d.]+(h|ms|m|s))+\b`)
)

// maskVolatileText replaces the hashes, timestamps and durations in text, which differ between runs.
func maskVolatileText(text string) string {
	text = hashPattern.ReplaceAllStringFunc(text, func(matches string) string { return strings.Repeat("#", len(matches)) })
	return durationPattern.ReplaceAllString(timestampPattern.ReplaceAllString(text, "TIME"), "DURATION")
}

func buildOutputPattern(documented string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(maskVolatileText(documented)), "\n…\n", `\n(?:.*\n)*`)
}

func requireMatch(ts *testscript.TestScript, pattern string, e example, actual string) {
	actual = strings.ReplaceAll(actual, ts.Getenv("HOME"), "~")
	if !regexp.MustCompile(pattern).MatchString(maskVolatileText(actual)) {
		ts.Fatalf("expected, as in the manual:\n%s\ngot:\n%s", e.text, actual)
	}
}

// installFakeClient puts a fake claude first on the PATH. It delegates to $AGENT; see newTicketParams.
func installFakeClient(env *testscript.Env) error {
	const script = `#!/bin/bash
export TEDDY_TICKET=${TEDDY_TICKET:-none}
result=$(eval "$AGENT" | tail -1)
echo "{\"type\":\"result\",\"result\":\"${result//\"/\\\"}\"}"
`
	bin := filepath.Join(env.WorkDir, "bin")
	env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
	return errors.Join(os.Mkdir(bin, 0o777), os.WriteFile(filepath.Join(bin, "claude"), []byte(script), 0o777))
}
