package mdstate_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"teddy/mdstate/planfile"
)

func TestValidPlan(t *testing.T) {
	assertEqual(
		t,
		"parsed values",
		describePlan(parsePlan(validPlan)),
		withBackticks(`Export invoices | needs ["03-01" "2.10"] | objective true
role api ["api/"]
role web ["web/**"]
AC-1 The file downloads, testable true
AC-2 The button shows, testable true
task 1 Write the exporter | auto api wave 1 ["api/export.go" "api/export_test.go"] | `+
			`command: go test ./api/... | ["AC-1"]
task 2 Add the button | auto web wave 2 ["web/[id]/page.tsx"] | manual: The button is there | ["AC-2"]
protects db/schema.sql vendor/ docs/*.md specs/*.md api/__init__.py
command: go vet ./...
manual: The file opens in a spreadsheet
approved true Ada Lovelace, 2027-01-02T10:04Z, plan ´9f2c41d07ab3´ []
applied false started 2027-01-02T10:05Z on ´main´ at ´4be1c0a´ []
1 true verified at ´c01d2e3´ [{work api, started 2027-01-02T10:05:01Z, took 2m0s, from ´4be1c0a´}]
2 false blocked: the design is late []
unified false  []
problems `),
	)
}

// formatVariants are formatting changes that affect neither the parsed values of a file nor a plan's digest.
var formatVariants = map[string]func(string) string{
	"as it is":         func(s string) string { return s },
	"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"mixed endings":    func(s string) string { return strings.ReplaceAll(s, "|\n", "|\r\n") },
	"byte-order mark":  func(s string) string { return "\ufeff" + s },
	"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	"trailing spaces":  func(s string) string { return strings.ReplaceAll(s, "\n", " \n") },
	"blank lines":      func(s string) string { return "\n\n" + strings.ReplaceAll(s, "\n\n", "\n\n\n") + "\n\n" },
	"tabs": strings.NewReplacer(
		"\n  <", "\n\t<",
		"\n  - [", "\n\t- [",
		"\n    - work", "\n\t\t- work",
		"\n- ", "\n-\t",
	).Replace,
	"[X]":       func(s string) string { return strings.ReplaceAll(s, "[x]", "[X]") },
	"* bullets": strings.NewReplacer("\n- ", "\n* ", "  - [", "  * [").Replace,
	"formatted": strings.NewReplacer(
		"docs/*.md, specs/*.md", "docs/_.md, specs/_.md",
		"__init__", "**init**",
		`"Billing: EU"`, `'Billing: EU'`,
		"|-------|", "| :-: |",
		"Z, plan `", "Z, plan\n      `",
	).Replace,
}

func TestPlanFormatVariants(t *testing.T) {
	baseline := parsePlan(validPlan)
	for name, applyFormat := range formatVariants {
		plan := parsePlan(applyFormat(validPlan))
		assertEqual(t, name, describePlan(plan), describePlan(baseline))
		assertEqual(t, name+": digest", plan.Digest(), baseline.Digest())
		assertEqual(t, name+": written back", string(plan.WithProgress(plan.Progress, plan.Progress)), applyFormat(validPlan))
	}
}

func TestPlanSyntaxVariants(t *testing.T) {
	const title = "# Plan 03-02: Export invoices\n\n"
	variants := map[string]string{
		"hyphens for dashes": strings.ReplaceAll(validPlan, "—", "-"),
		"two hyphens":        strings.ReplaceAll(validPlan, "—", "--"),
		"no-break spaces":    strings.ReplaceAll(validPlan, " — ", "\u00a0—\u00a0"),
		"capital tags":       regexp.MustCompile(`</?[a-z]+`).ReplaceAllStringFunc(validPlan, strings.ToUpper),
		"other case": replaceInFixture(
			t,
			validPlan,
			"DO NOT CHANGE", "Do not change",
			"## Verification", "## VERIFICATION",
			"### AC-1", "### ac-1",
			"depends_on", "Depends-On",
			"team:", "Team:",
			"Approved", "APPROVED",
		),
		"curly quotes": replaceInFixture(t, validPlan, `role="api" wave="1"`, "role=“api” wave=‘1’"),
		"title above":  title + replaceInFixture(t, validPlan, title, ""),
		"remark above": "<!-- generated -->\nDraft of Tuesday\n" + validPlan,
		"numbered headings": replaceInFixture(
			t,
			validPlan,
			"## Objective", "## 1. Objective",
			"## Boundaries", "## 4) Boundaries:",
			"## Verification", "## 5. Verification steps",
		),
		"underlined headings": replaceInFixture(
			t,
			validPlan,
			"## Verification", "Verification\n------------",
			"## Boundaries", "Boundaries\n----------",
		),
		"no space in a heading": replaceInFixture(t, validPlan, "## Verification", "##Verification", "### DO", "###DO"),
		"an indented line": replaceInFixture(
			t,
			validPlan,
			"## Tasks\n", "## Tasks\n\n    an indented line\n\n\tand another\n",
		),
		"indented headings": replaceInFixture(t, validPlan, "### AC-2", "    ### AC-2", "### DO", "\t### DO"),
		"an example in a fence": replaceInFixture(
			t,
			validPlan,
			"## Tasks\n", "## Tasks\n\n    ´´´md\n    ## Boundaries\n    ### AC-9: no\n    ´´´\n",
		),
		"comments after entries": replaceInFixture(
			t,
			validPlan,
			"since launch", "since launch <!-- ask Ada -->",
			"- api/__", "<!-- Python -->\n- api/__",
			"<verify>go", "<verify><!-- fast -->\ngo",
		),
		"tags for sections": replaceInFixture(
			t,
			validPlan,
			"## Boundaries\n", "<boundaries>\n",
			"- No PDF\n", "- No PDF</boundaries>\n",
			"## Verification\n", "<Verification>\n",
			"spreadsheet\n", "spreadsheet\n</verification>\n",
		),
		"criteria without hyphens": replaceInFixture(t, validPlan, "### AC-1:", "### ✅ AC1 —", "### AC-2:", "### **AC‑2**："),
		"French criteria": replaceInFixture(
			t,
			validPlan,
			"Given a", "Étant donné un",
			"When they", "Quand ils",
			"Then they", "Alors ils",
		),
		"Chinese criteria": replaceInFixture(t, validPlan, "Given a", "假如有", "When they", "当他们", "Then they", "那么他们"),
		"ids on one line":  replaceInFixture(t, validPlan, "[03-01, 2.10]", "03-01, 2.10"),
	}
	for name, text := range variants {
		assertEqual(t, name, describePlan(parsePlan(text)), describePlan(parsePlan(validPlan)))
	}
}

func TestParseErrorsAreReported(t *testing.T) {
	for _, c := range []struct {
		code  string
		line  int
		edits []string
	}{
		{"front-matter", 1, []string{"\"web/**\"]\n---", "\"web/**\"]"}},
		{"front-matter", 3, []string{"---\nphase", "phase"}},
		{"front-matter", 6, []string{"team:\n  roles:", "roles:"}},
		{"yaml", 5, []string{`"Billing: EU"`, "Billing: EU"}},
		{"encoding", 18, []string{"a year's", "a year\x92s"}},
		{"unclosed-task", 36, []string{"</task>\n", ""}},
		{"unclosed-field", 39, []string{"</action>", ""}},
		{"duplicate-field", 41, []string{"<done>", "<files>x</files><done>"}},
		{"duplicate-field", 36, []string{`wave="1"`, `wave="1" wave="2"`}},
		{"bad-task", 36, []string{`wave="1">`, `wave="1>`}},
		{"bad-task", 36, []string{`<task type`, `1. <task type`}},
		{"bad-task", 39, []string{"<task type", "<tsak type", "</task>", "</tsak>"}},
		{"bad-task", 38, []string{"<files>", "<wave>3</wave><files>"}},
		{"bad-number", 36, []string{`wave="1"`, `wave="one"`}},
		{"bad-number", 36, []string{`wave="1"`, `wave="1,2"`}},
		{"unclosed-comment", 34, []string{"## Tasks", "<!-- later"}},
		{"unclosed-comment", 34, []string{"## Tasks", "<!-- later", "## Boundaries", "<!-- ok -->"}},
		{"unclosed-fence", 52, []string{"## Boundaries", "´´´"}},
		{"quoted-task", 34, []string{"## Tasks", "´´´xml", "</task>\n", "</task>\n´´´\n"}},
		{"markdown-task", 52, []string{"## Boundaries", "### Task 3: Document it\n\n## Boundaries"}},
		{"prose-files", 38, []string{"api/export.go (new)", "release notes.md"}},
		{"merge-conflict", 62, []string{"- No PDF", "<<<<<<< HEAD\n- No PDF\n=======\n- No XML\n>>>>>>> theirs"}},
	} {
		problems := parsePlan(replaceInFixture(t, validPlan, c.edits...)).Problems
		if len(problems) == 0 || problems[0].Code != c.code || problems[0].Line != c.line || problems[0].Fix == "" {
			t.Errorf("%q: expected %s at line %d, got %v", c.edits, c.code, c.line, problems)
		}
	}
}

func TestQuotedStructureInATaskIsText(t *testing.T) {
	action := "Write this:\n\n´´´md\n# comment\n## Progress\n\n\n\n´´´sh\nmake\n´´´\n<task type=\"auto\">\n" +
		"  <name>Example</name>\n</task>\n´´´\nEnd it with ´</action>´ and ´</task>´."
	text := replaceInFixture(t, validPlan, "Link to the export.", action)
	plan := parsePlan(text)
	assertEqual(t, "parsed values", describePlan(plan), describePlan(parsePlan(validPlan)))
	assertEqual(t, "action", plan.Tasks[1].Field("action").Value, withBackticks(action))
	assertEqual(
		t,
		"after a write",
		strings.Contains(string(plan.WithProgress(plan.Progress, plan.InitialProgress())), withBackticks(action)),
		true,
	)
}

func TestPlanWithoutTasksIsExplained(t *testing.T) {
	for text, expected := range map[string]string{
		"<feature>\n<name>x</name>\n</feature>": "it has a <feature> block instead",
		"### Task 1: Do it\n":                   "its tasks are Markdown headings",
		"## Tasks\n1. Do it\n":                  "its tasks are written as Markdown",
		"## AC-1: It works\n":                   "it has criteria, but no steps that meet them",
		"":                                      "there is nothing to run",
	} {
		assertEqual(t, text, parsePlan(text).ExplainMissingTasks().Value, expected)
	}
}

func TestDigestDetectsSemanticChanges(t *testing.T) {
	base := replaceInFixture(
		t,
		validPlan,
		"Link to the export.", "Run:\n´´´py\nif a:\n    b()\nc()\n´´´\nKeep ´a_b´.",
		"go test ./api/...", `grep -q "a  b_c" x.txt`,
	)
	for _, edit := range [][]string{
		{"as CSV", "as XML"}, {"03-01,", "03-03,"}, {"EU", "US"}, {`wave="2"`, `wave="1"`}, {`wave="2"`, `wave="2" after=""`},
		{"a  b_c", "a b_c"}, {"a  b_c", "a  b*c"}, {"export_test", "export*test"}, {"\nc()", "\n    c()"}, {"´a_b´", "´a*b´"},
		{"- api/__init__.py\n", ""}, {"- api/__init__", "- api/*_init__"},
		{"- [ ] Unified\n", "- [ ] Unified\n\n### DO NOT CHANGE\n- x.go\n"},
	} {
		if parsePlan(replaceInFixture(t, base, edit...)).Digest() == parsePlan(base).Digest() {
			t.Errorf("the digest does not change for %q", edit)
		}
	}
	plan := parsePlan(base)
	amended := parsePlan(string(plan.WithAmendment(planfile.Amendment{Description: "tasks", Reason: "late"})))
	assertEqual(t, "digest after a log entry", amended.Digest(), plan.Digest())
	assertEqual(t, "canonical text after a log entry", amended.CanonicalText(), plan.CanonicalText())
	before, _, _ := strings.Cut(base, "\n## Progress")
	assertEqual(t, "digest without Progress", parsePlan(before).Digest(), plan.Digest())
}

func TestCriterionReferences(t *testing.T) {
	for text, expected := range map[string]string{
		"AC-1 and ac-3":     "[AC-1 AC-3]",
		"AC-1 through AC-4": "[AC-1 AC-2 AC-3 AC-4]",
		"AC-2..4, AC7":      "[AC-2 AC-3 AC-4 AC-7]",
		"满足AC‑2。":           "[AC-2]",
		"HMAC-256 is used":  "[]",
	} {
		assertEqual(t, text, fmt.Sprint(planfile.ParseCriterionIDs(text)), expected)
	}
}

func TestCriteriaInMixedForms(t *testing.T) {
	plan := parsePlan(
		"## Acceptance Criteria\n\n- AC-1: one\n| AC-2 | two |\n\n### AC-3: three\n\n#### AC-3.1: a part\n\n" +
			"#### AC-4: four\n\n<ac id=\"5\">five</ac>\n",
	)
	var ids []string
	for _, c := range plan.Criteria {
		ids = append(ids, c.ID+" "+c.Title)
	}
	assertEqual(t, "criteria", strings.Join(ids, ", "), "AC-1 one, AC-2 two, AC-3 three, AC-4 four, AC-5 five")
}

func TestTasksKeepTheirIDs(t *testing.T) {
	old := parsePlan(validPlan)
	plan := parsePlan(
		replaceInFixture(
			t,
			validPlan,
			"## Tasks\n", "## Tasks\n<task><name>First</name></task>\n",
			"Add the button", "Add a link",
		),
	)
	plan.AssignTaskIDs(old.Progress.Tasks, old.Tasks)
	assertEqual(t, "ids", fmt.Sprint(plan.Tasks[0].ID, plan.Tasks[1].ID, plan.Tasks[2].ID), "3 1 2")
}

func TestUserLinesInProgressArePreserved(t *testing.T) {
	text := replaceInFixture(
		t,
		validPlan,
		"ab3´\n", "ab3´\n  Agreed on the call.\n- [ ] Tell support\n",
		"- [ ] Unified\n", "- [ ] Unified\n\n### Mine\n\n- [ ] 1. Rest\n",
	)
	plan := parsePlan(text)
	assertEqual(t, "parsed values", describePlan(plan), describePlan(parsePlan(validPlan)))
	initial := plan.InitialProgress()
	_, progress, _ := strings.Cut(string(plan.WithEntries(initial.Entries())), "## Progress\n\n")
	assertEqual(
		t,
		"after a write",
		progress,
		"- [ ] Approved\n  Agreed on the call.\n- [ ] Tell support\n- [ ] Applied\n  - [ ] 1. Write the exporter\n"+
			"  - [ ] 2. Add the button\n- [ ] Unified\n\n### Mine\n\n- [ ] 1. Rest\n",
	)
}

func TestCheckpointQuestionIncludesAllFields(t *testing.T) {
	const options = `<options><option id="a"><name>SQLite</name><pros>Small</pros></option> ` +
		`<option id="b">Postgres</option></options>`
	for fields, expected := range map[string]string{
		"<name>Store</name><decision>Which database?</decision>" + options: "Store: Which database? " +
			"(options: a: SQLite; b: Postgres)",
		"<decision>Which database?</decision><options>A or B</options>":           "Which database? (options: A or B)",
		"<what-built>The page</what-built><how-to-verify>Open it</how-to-verify>": "The page: Open it",
	} {
		assertEqual(
			t,
			fields,
			parsePlan(`<task type="checkpoint:decision">` + fields + "</task>\n").Tasks[0].Question(),
			expected,
		)
	}
}
