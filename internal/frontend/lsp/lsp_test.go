package lsp

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
	"pgregory.net/rapid"

	"teddy/internal/testutil/plantest"
	"teddy/internal/testutil/projecttest"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/stamps"
	"teddy/phases/check"
)

var planFile = plantest.Path("02-01")

func buildTeamPlan(extraSpecs ...string) string {
	specs := []string{"api:1:api/a.go", "web:1:web/b.go", `api:2 after="1,2":api/c.go`, "protect=vendor/"}
	return plantest.Plan("02-01", append(specs, extraSpecs...)...)
}

func TestServerLifecycle(t *testing.T) {
	e := connectEditor(t, t.TempDir())
	for _, step := range []struct {
		method string
		params any
		code   int64
	}{
		{"textDocument/hover", object{}, codeNotInitialized},
		{"initialize", object{}, 0},
		{"textDocument/rename", object{}, jsonrpc2.CodeMethodNotFound},
		{"textDocument/hover", nil, jsonrpc2.CodeInvalidParams},
		{"textDocument/hover", object{"position": "here"}, jsonrpc2.CodeInvalidParams},
		{"textDocument/hover", object{}, 0},
		{"shutdown", nil, 0},
		{"textDocument/hover", object{}, jsonrpc2.CodeInvalidRequest},
	} {
		err := e.conn.Call(t.Context(), step.method, step.params, nil)
		refusal, _ := errors.AsType[*jsonrpc2.Error](err)
		if (err == nil) != (step.code == 0) || err != nil && (refusal == nil || refusal.Code != step.code) {
			t.Errorf("%v: got %v", step, err)
		}
	}
	_ = e.conn.Notify(t.Context(), "exit", nil)
	if err := <-e.serveResult; err != nil {
		t.Error(err)
	}
	e = newEditor(t, t.TempDir())
	_ = e.conn.Close()
	if err := <-e.serveResult; !errors.Is(err, ErrNoShutdown) {
		t.Errorf("expected ErrNoShutdown after a disconnect, got %v", err)
	}
}

func TestDiagnosticAndFixRangesWithCRLFAndBOM(t *testing.T) {
	p := newProject(t)
	clean := buildTeamPlan("web:3:🧸é.go, vendor/x.go:<automated>make 🧸</automated> passes")
	broken := strings.NewReplacer(
		`role="web" wave=1`, `id="🧸" role="WEB" wave=1`,
		"<automated>make 🧸</automated>", "`go test ./...`",
	).Replace(clean)
	for name, saved := range map[string]func(string) string{
		"LF":           func(text string) string { return text },
		"CRLF and BOM": func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, p.Root)
			e.openFile(planFile, saved(broken))
			for i, d := range e.waitForDiagnostics("unknown-role", "protected-file", "manual-check") {
				if _, got, _ := e.splitAtRange(d.Range); got != []string{"WEB", "vendor/x.go", "`go test ./...` passes"}[i] {
					t.Errorf("%s underlines %q", d.Code, got)
				}
			}
			actions := sendRequest[[]codeAction](e, "codeAction", e.findPosition("WEB"))
			if len(actions) != 2 || actions[0].Title != `Write "web"` ||
				e.applyEdit(actions[0].Edit.Changes[e.uri][0]) != strings.Replace(e.text, "WEB", "web", 1) {
				t.Fatalf("got %+v", actions)
			}
			expected, _, _ := check.FixText([]byte(e.text), func(src []byte) ([]markdown.Diagnostic, error) {
				return check.LintFile(t.Context(), p.Project, planFile, src)
			})
			actions = sendRequest[[]codeAction](e, "codeAction", position{}, "source.fixAll")
			if e.changeText(e.applyEdit(actions[0].Edit.Changes[e.uri][0])); e.text != string(expected) {
				t.Errorf("fixing all gave\n%s", e.text)
			}
			e.waitForDiagnostics("protected-file")
			e.notify("didClose", object{"textDocument": object{"uri": e.uri}})
			e.waitForDiagnostics()
		})
	}
}

func TestDiagnosticsUpdateWhenAnotherFileChanges(t *testing.T) {
	p := newProject(t)
	e := newEditor(t, p.Root)
	e.openFile(planFile, buildTeamPlan("depends=01-01"))
	e.waitForDiagnostics("unknown-dependency")
	p.WriteDraft("01-01", ":1:a")
	e.waitForDiagnostics()
}

func TestDiagnosticsDependOnFileKind(t *testing.T) {
	p := newProject(t)
	e := newEditor(t, p.Root)
	for _, file := range []string{"README.md", "docs/release-plan.md", ".trellis/spec.md", ".teddy/.runtime/brief.md"} {
		e.openFile(file, "# Prose\n")
		if got := sendRequest[[]symbol](e, "documentSymbol", position{}); got != nil {
			t.Errorf("%s has the outline %v", file, got)
		}
	}
	e.openFile(".teddy/phases/01-work/CONTEXT.md", "# Prose\n")
	e.waitForDiagnostics()
	e.openFile(mdstate.ConfigFile, "---\ntimeout: 1m\ntset: make\n---\n")
	e.waitForDiagnostics("unknown-setting")
	e.openFile(planFile, strings.Repeat("x", markdown.MaxFileSize+1))
	e.waitForDiagnostics("too-large")

	p.WriteDraft("01-01", ":1:a")
	e.openFile(mdstate.StateFile, p.ReadText(mdstate.StateFile))
	actions := sendRequest[[]codeAction](e, "codeAction", e.waitForDiagnostics("stale-view")[0].Range.Start)
	e.changeText(e.applyEdit(actions[0].Edit.Changes[e.uri][0]))
	e.waitForDiagnostics()
	got := sendRequest[[]location](e, "definition", e.findPosition("01-‸01"))
	if len(got) != 1 || !strings.HasSuffix(got[0].URI, "my%20project/"+plantest.Path("01-01")) {
		t.Errorf("the plan of STATE.md is at %v", got)
	}
	if len(e.published) != 4 {
		t.Errorf("diagnostics went to %v", slices.Collect(maps.Keys(e.published)))
	}
}

func TestSymlinkedProjectAndStandalonePlan(t *testing.T) {
	p, link := newProject(t), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(p.Root, link); err != nil {
		t.Skip(err)
	}
	e := newEditor(t, link)
	e.openFile(planFile, buildTeamPlan("depends=01-01"))
	e.waitForDiagnostics("unknown-dependency")

	e = newEditor(t, filepath.Join(t.TempDir(), "unsaved"))
	e.openFile(planFile, buildTeamPlan("web:3:vendor/x"))
	e.waitForDiagnostics("protected-file")
	got := sendRequest[hoverResult](e, "hover", e.findPosition("<ta‸sk"))
	if !strings.Contains(got.Contents.Value, "Task 1") {
		t.Errorf("got %v", got)
	}
}

func TestCompletion(t *testing.T) {
	p := newProject(t)
	p.WriteDraft("01-01", ":1:a")
	p.WriteDraft("01-02", ":1:a")
	p.WriteText("api/old.go", "")
	p.WriteText("../beside.txt", "")
	e := newEditor(t, p.Root)
	for _, test := range []struct{ old, typed, labels, first string }{
		{`role="web"`, `role="‸"`, "api web", `role="api" wave`},
		{`role="web" wave=1>`, `role="w‸`, "api web", `role="api"` + "\n"},
		{`role="web"`, `role="‸`, "api web", `role="api" wave`},
		{`"auto"`, `"check‸"`, "auto checkpoint:human-verify checkpoint:decision checkpoint:human-action", `type="auto"`},
		{`wave=2`, `wave="‸"`, "1 2", `wave="1" after`},
		{`after="1,2"`, `after="2, ‸"`, "1 2", `after="2, 1"`},
		{"AC-2 is satisfied", "AC-1 and ‸", "AC-2 AC-1 AC-3", "AC-1 and AC-2<"},
		{"with care.", "for 🧸 ac-‸", "AC-1 AC-2 AC-3", "for 🧸 AC-1<"},
		{"<files>web/b.go", "<files>‸", "api/ vendor/", "<files>api/<"},
		{"<files>web/b.go", "<files>x.go,\n api/‸", "api/old.go api/a.go api/c.go", "x.go,\n api/old.go<"},
		{"<files>web/b.go", "<files>.te‸", ".teddy/", "<files>.teddy/<"},
		{"<files>web/b.go", "<files>../‸", "", ""},
		{"- vendor/", "- `ven‸`", "vendor/", "- `vendor/`"},
		{"- name: web", "- name: web\n      owns: [api/, v‸]", "vendor/", "[api/, vendor/]"},
		{"depends_on: []", "depends_on: [‸", "01-02 01-01", "[01-02\n"},
		{"depends_on: []", "depends_on:\n  - 01-01\n  - 01-‸", "01-02 01-01", "  - 01-02\n"},
		{"- name: web", "- name: ‸", "", ""},
		{"## Boundaries", "<ta‸\n## Boundaries", "<task>", "\n" + `<task type="auto" role="" wave="">`},
		{"Write some files.", "Write ‸", "", ""},
	} {
		e.openFile(planFile, strings.Replace(buildTeamPlan(), test.old, strings.Replace(test.typed, "‸", "", 1), 1))
		before, _, _ := strings.Cut(buildTeamPlan(), test.old)
		left, _, _ := strings.Cut(test.typed, "‸")
		items := sendRequest[completionList](e, "completion", e.findPosition(before+left)).Items
		var labels []string
		for _, item := range items {
			labels = append(labels, item.Label)
		}
		if got := strings.Join(labels, " "); got != test.labels {
			t.Errorf("%q offers %q, expected %q", test.typed, got, test.labels)
		} else if got != "" && !strings.Contains(e.applyEdit(items[0].Edit), test.first) {
			t.Errorf("%q completes to\n%s", test.typed, e.applyEdit(items[0].Edit))
		}
	}
}

func TestNavigationAndHoverInARunningPlanWriteNothing(t *testing.T) {
	p := newProject(t)
	p.WriteUnifiedPlans(2)
	text := buildTeamPlan("depends=1000-02", "depends=1000", "check=touch ran")
	p.WriteText(planFile, strings.Replace(text, "AC-3 is", "AC-1 through AC-3 are", 1))
	p.StartPlan(t.Context(), "02-01")
	p.FinishTask(t.Context(), "02-01", 1, "package api\n")
	p.WriteText("api/a.go", "")
	before, commit := p.SnapshotFiles(), p.LoadPlanState(t.Context(), "02-01").Progress.Task(1).Commit
	e := newEditor(t, p.Root)
	e.openFile(planFile, p.ReadText(planFile))
	e.waitForDiagnostics()

	for _, test := range []struct{ method, from, expected string }{
		{"definition", `role="w‸eb"`, "- name: web"},
		{"definition", "<done>AC-‸2", "### AC-2: web/b.go is written"},
		{"definition", `after="1,‸2"`, `<task type="auto" role="web" wave=1>`},
		{"definition", "3. Wri‸te", `<task type="auto" role="api" wave=2 after="1,2">`},
		{"definition", "<files>api/‸a.go", "api/a.go"},
		{"definition", "<files>web/‸b.go", ""},
		{"definition", "[1000-‸02", plantest.Path("1000-02")},
		{"definition", ", 10‸00]", plantest.Path("1000-01") + "|" + plantest.Path("1000-02")},
		{"definition", "some‸ files", ""},
		{"references", "### AC‸-2", "<done>AC-2 is satisfied</done>|<done>AC-1 through AC-3 are satisfied</done>"},
		{"references", "name: w‸eb", `<task type="auto" role="web" wave=1>`},
	} {
		var got []string
		for _, target := range sendRequest[[]location](e, test.method, e.findPosition(test.from)) {
			if _, file, _ := strings.Cut(target.URI, "my%20project/"); target.URI != e.uri {
				got = append(got, file)
			} else {
				got = append(got, strings.TrimSpace(strings.Split(e.text, "\n")[target.Range.Start.Line]))
			}
		}
		if strings.Join(got, "|") != test.expected {
			t.Errorf("%s of %q: got %q", test.method, test.from, got)
		}
	}
	for from, expected := range map[string]string{
		"<name>Wri‸te api/a.go": "Commit " + stamps.ShortHash(commit),
		"1. Wri‸te":             "Status verified at " + commit[:7],
		`after="‸1,2"`:          "Check test -f api/a.go",
		"<name>Wri‸te api/c.go": "Status after 2 Role api Wave 2, on the critical path",
		"<done>AC-‸2":           "Then web/b.go is right Tasks 2. Write web/b.go (ready) 3.",
		`role="w‸eb"`:           "Role web Tasks 2. Write web/b.go",
		"- ven‸dor/":            "vendor/ is under DO NOT CHANGE",
		"[1000-‸02":             "Plan 1000-02: Some work State unified",
		", 10‸00]":              "Phase 1000, 2 plans",
	} {
		got := markdown.ToSingleLine(sendRequest[hoverResult](e, "hover", e.findPosition(from)).Contents.Value)
		if !strings.Contains(got, expected) {
			t.Errorf("hover on %q: got %q, expected %q", from, got, expected)
		}
	}
	if !maps.Equal(before, p.SnapshotFiles()) {
		t.Error("the project changed")
	}
}

func TestHoverIgnoresForgedStampAndEscapesMarkdown(t *testing.T) {
	e := newEditor(t, projecttest.New(t).Root)
	e.openFile(planFile, strings.Replace(buildTeamPlan(), "test -f api/a.go", "See\n```\n![x](y.png)", 1)+
		"## Progress\n\n- [x] Applied\n  - [x] 1. Write api/a.go — verified at `c01d2e3`\n")
	got := sendRequest[hoverResult](e, "hover", e.findPosition("1. Wri‸te")).Contents.Value
	if strings.Contains(got, "c01d2e3") || !strings.Contains(got, "pending") || !strings.HasPrefix(got, "````text\n") ||
		!strings.HasSuffix(got, "\n````") {
		t.Errorf("got\n%s", got)
	}
}

// flattenOutline formats symbols as one line, and checks what editors require: non-empty names and nested ranges.
func flattenOutline(tb rapid.TB, symbols []symbol, parent textRange) string {
	within := func(inner, outer textRange) bool {
		return slices.IsSortedFunc([]position{outer.Start, inner.Start, inner.End, outer.End}, func(a, b position) int {
			return slices.Compare([]int{a.Line, a.Character}, []int{b.Line, b.Character})
		})
	}
	var names []string
	for _, s := range symbols {
		if s.Name == "" || !within(s.Range, parent) || !within(s.Selection, s.Range) {
			tb.Fatalf("%+v does not fit in %v", s, parent)
		}
		names = append(names, strings.TrimSuffix(s.Name+"("+flattenOutline(tb, s.Children, s.Range)+")", "()"))
	}
	return strings.Join(names, ", ")
}

var wholeDocument = textRange{End: position{Line: 1 << 30}}

func TestOutline(t *testing.T) {
	e := newEditor(t, projecttest.New(t).Root)
	for text, expected := range map[string]string{
		plantest.Plan("02-01", ":1:a"): "Plan 02-01: Some work(Objective, " +
			"Acceptance Criteria(AC-1: a is written), Tasks(1. Write a), Boundaries(DO NOT CHANGE), Verification)",
		"<objective>\n## Goal\nx\n</objective>\n" +
			"<tasks>\n<task>\n<name>A</name>\n</task>\n</tasks>\n": "objective(Goal), tasks(1. A)",
	} {
		e.openFile(planFile, text)
		if got := flattenOutline(t, sendRequest[[]symbol](e, "documentSymbol", position{}), wholeDocument); got != expected {
			t.Errorf("got      %s\nexpected %s", got, expected)
		}
	}
}

func sendAllRequests(tb rapid.TB, e *editor, cursor position) {
	sendRequest[completionList](e, "completion", cursor)
	sendRequest[hoverResult](e, "hover", cursor)
	sendRequest[[]location](e, "definition", cursor)
	sendRequest[[]location](e, "references", cursor)
	sendRequest[[]codeAction](e, "codeAction", cursor)
	flattenOutline(tb, sendRequest[[]symbol](e, "documentSymbol", cursor), wholeDocument)
}

func TestEveryRequestSucceedsInAnIncompletePlan(t *testing.T) {
	p := newProject(t)
	p.WriteText(planFile, buildTeamPlan())
	p.StartPlan(t.Context(), "02-01")
	e, whole := newEditor(t, p.Root), []rune(p.ReadText(planFile))
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(whole)).Draw(t, "from")
		to := from + rapid.IntRange(0, len(whole)-from).Draw(t, "cut")
		insertions := []string{"", "\r", "\r\n", "🧸", `"`, "<", "\n<task ", "\n# ", "```", "<!--", "\x00"}
		head := string(whole[:from]) + rapid.SampledFrom(insertions).Draw(t, "typed")
		e.openFile(planFile, head+string(whole[to:]))
		cursor := newSourceText([]byte(head)).offsetToPosition(len(head))
		sendAllRequests(t, e, position{
			cursor.Line + rapid.IntRange(-1, 1).Draw(t, "lines"),
			cursor.Character + rapid.IntRange(-2, 2).Draw(t, "columns"),
		})
		b := &buffer{sourceText: newSourceText([]byte(e.text)), root: p.Root, file: planFile}
		for _, d := range b.openDocument().computeDiagnostics(t.Context()) {
			if d.Code == "failed" {
				t.Fatal(d.Message)
			}
		}
	})
}

func TestCorpusDiagnosticsMatchCheck(t *testing.T) {
	p := newProject(t)
	e := newEditor(t, p.Root)
	for _, text := range projecttest.ReadCorpusPlans(t) {
		expected, err := check.LintFile(t.Context(), p.Project, planFile, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var codes []string
		for _, d := range expected {
			codes = append(codes, d.Code)
		}
		e.openFile(planFile, text)
		for i, d := range e.waitForDiagnostics(codes...) {
			before, _, _ := e.splitAtRange(d.Range)
			if (&markdown.Doc{Path: planFile, Src: []byte(text)}).Locate(len(before)) != expected[i].SourceLocation {
				t.Fatalf("%v is shown at %v", expected[i], d.Range)
			}
		}
		sendAllRequests(t, e, position{strings.Count(text, "\n") / 2, 8})
	}
}

func TestComputedEditProducesTargetText(t *testing.T) {
	texts := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "è", "🧸", "🧹", "\n", "\r\n"})),
		func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		e, expected := &editor{text: texts.Draw(t, "old")}, texts.Draw(t, "new")
		if got := e.applyEdit(newSourceText([]byte(e.text)).computeEdit([]byte(expected))); got != expected {
			t.Fatalf("got %q", got)
		}
	})
}

// BenchmarkEditor times round trips over the protocol, in a plan that depends on another.
func BenchmarkEditor(b *testing.B) {
	for _, planCount := range []int{10, 1000, 10_000} {
		p := newProject(b)
		p.WriteUnifiedPlans(planCount)
		e, text := newEditor(b, p.Root), buildTeamPlan("depends=1000-01", "web:3:vendor/x")
		e.openFile(planFile, text)
		e.waitForDiagnostics("protected-file")
		b.Run(fmt.Sprint("diagnostics/", planCount), func(b *testing.B) {
			for b.Loop() {
				e.changeText(text)
				e.waitForDiagnostics("protected-file")
			}
		})
		for _, request := range [][3]string{
			{"hover", "hover", "<ta‸sk"},
			{"complete-role", "completion", `role="‸`},
			{"complete-plan", "completion", "depends_on: [‸"},
		} {
			b.Run(fmt.Sprint(request[0], "/", planCount), func(b *testing.B) {
				for b.Loop() {
					if sendRequest[object](e, request[1], e.findPosition(request[2])) == nil {
						b.Fatal("the response is null")
					}
				}
			})
		}
		_ = e.conn.Close()
	}
}

// newProject returns a project with the directory that buildTeamPlan protects.
func newProject(tb testing.TB) *projecttest.Project {
	tb.Helper()
	p := projecttest.New(tb)
	p.WriteText("vendor/lib.go", "")
	return p
}
