package mdstate_test

import (
	"strings"
	"testing"

	"teddy/mdstate/markdown"
)

func TestFilesField(t *testing.T) {
	for field, expected := range map[string]string{
		"a.go, b/c.go;d": "a.go|b/c.go|d",
		"\r\n  - a.go\r\n  * ´b c.go´\r\n  1. d/\r\n": "a.go|b c.go|d/",
		"a.go b.go and Makefile":                      "a.go|b.go|Makefile",
		"a.go (new, see\n b.go), c.go":                "a.go|c.go",
		"a.go — new, with care, b.go - changed":       "a.go|b.go",
		"Create: a.go, b.go\n**Modify:** ´c.go´":      "a.go|b.go|c.go",
		"a.go: the handler":                           "a.go",
		"a.go:12-40":                                  "a.go",
		"old.go -> new.go":                            "old.go|new.go",
		"<file>a.go</file><file>b.go</file>":          "a.go|b.go",
		"a.go<br>b.go <!-- c.go -->":                  "a.go|b.go",
		`["a.go", "b c.go"]`:                          "a.go|b c.go",
		"[a.go, b.go]":                                "a.go|b.go",
		"[a.go](../a.go), [´b.go´](b.go)":             "a.go|b.go",
		"app/(shop)/[id].tsx, (auth)/$x.ts, [a].ts":   "app/(shop)/[id].tsx|(auth)/$x.ts|[a].ts",
		"src/{a,b}/*.go, **/*.md, docs/**, x/{a, b}":  "src/{a,b}/*.go|**/*.md|docs/**|x/{a,b}",
		`src\win\a.go, ´src\_x\*.go´, ./b//c.go`:      "src/win/a.go|src/_x/*.go|b/c.go",
		`src/\*\*/\*.go, a\_b.go, **init**.py`:        "src/**/*.go|a_b.go|__init__.py",
		"**a.go**, __init__.py, _config.yml, .env.":   "a.go|__init__.py|_config.yml|.env",
		"docs/Release Notes.md":                       "docs/Release Notes.md",
		"文档/说明.md，src/é.go（新）、b.go":                   "文档/说明.md|src/é.go|b.go",
		"a.go,\u00a0\u200bb.go":                       "a.go|b.go",
		"., ../up":                                    ".|../up",
		"None":                                        "",
		"(no files -- a person checks)":               "",
		"All 90 spec files":                           "",
	} {
		plan := parsePlan(withBackticks("<task>\n<files>" + field + "</files>\n</task>"))
		assertEqual(t, field, strings.Join(markdown.TextValues(plan.Tasks[0].Files), "|")+joinCodes(plan.Problems), expected)
	}
}

func TestFileSourceLocations(t *testing.T) {
	plan := parsePlan("<task>\r\n<files>é.go,\r\n - b.go</files>\r\n</task>")
	assertEqual(
		t,
		"location",
		plan.Locate(plan.Tasks[0].Files[1].Offset),
		markdown.SourceLocation{File: planPath, Line: 3, Col: 4},
	)
}

func TestBoundaryEntries(t *testing.T) {
	for entry, expected := range map[string]string{
		"a.go, b.go, and Makefile":                     "a.go b.go Makefile",
		"a.go b.go / c.go or ´d e.go´":                 "a.go b.go c.go d e.go",
		"a.go (stable), b.go.":                         "a.go b.go",
		"a.go — used by b.go, c.go and others":         "a.go",
		"a.go — stable, b.go — stable too":             "a.go b.go",
		"a.go: no changes allowed":                     "a.go",
		"Anything under the ´db/´ folder":              "db/",
		"Schema: db/schema.sql":                        "db/schema.sql",
		"[a.go](../../a.go)":                           "a.go",
		"[schema](../../../db/schema.sql#L3)":          "db/schema.sql",
		"[a.go](src/a.go)":                             "src/a.go",
		"[src/a.go](https://example.com/src/a.go)":     "src/a.go",
		"@db/schema.sql":                               "@db/schema.sql db/schema.sql",
		"**a.go** – frozen":                            "a.go",
		"Do not touch a.go":                            "a.go",
		"locked/a.go, scope.md":                        "locked/a.go scope.md",
		"a.go,\n  b.go":                                "a.go b.go",
		"a.go,\nb.go":                                  "a.go b.go",
		"db/a.go, b.go":                                "db/a.go b.go db/b.go?",
		"a.go, the old tests, b.go":                    "a.go b.go PROSE",
		"db/ (except seeds.sql)":                       "db/?",
		"db/ (sauf les graines)":                       "db/?",
		"a.go (reference only — do not modify)":        "a.go",
		"a.go — append only":                           "a.go?",
		"a.go — only the lead edits it":                "a.go?",
		"CI config, a.go":                              "a.go? PROSE",
		"A/B tests in a.go":                            "A/B?",
		"Tests":                                        "Tests PROSE",
		"vendor, LICENSE":                              "vendor LICENSE",
		"a.go public API":                              "a.go?",
		"Existing ´a.go´ constants":                    "PROSE",
		"All files outside src/":                       "PROSE",
		"´parse()´":                                    "PROSE",
		"TODO: a path or glob":                         "PROSE",
		"None":                                         "",
		"Backend:\n  - a.go\n- b.go":                   "a.go b.go",
		"a.go\n- Backend:\n- b.go":                     "a.go b.go",
		"a.go\n\n**Backend**\n\n- b.go":                "a.go b.go",
		"a.go\n\n#### Backend\n\n- b.go":               "a.go b.go",
		"a.go\n\nYou may change:\n\n- b.go":            "a.go",
		"a.go\n\nExceptions:\n\n- b.go":                "a.go",
		"a.go\n\n### Ownership\n\n- b.go":              "a.go",
		"a.go\n\n### SCOPE LIMITS\n- Do not edit b.go": "a.go b.go",
		"a.go\n\n**Scope limits:**\n- b.go is next":    "a.go",
	} {
		assertEqual(
			t,
			entry,
			formatProtections(parsePlan(withBackticks("## Boundaries\n\n### DO NOT CHANGE\n\n- "+entry+"\n"))),
			expected,
		)
	}
}

func TestBoundaryLayouts(t *testing.T) {
	for _, text := range []string{
		"## DO NOT CHANGE\n- a.go\n- b/\n",
		"## Boundaries\nSmall.\n## Notes\n- c.go\n## Files — do not modify\n- a.go\n- b/\n",
		"<boundaries>\n**DO NOT CHANGE** (locked):\n- a.go\n- b/\n</boundaries>",
		"<boundaries>\nDo not change the following files:\n1. a.go\n2) b/\n</boundaries>",
		"<boundaries>\nDO NOT CHANGE: a.go, b/\nSCOPE LIMITS: c.go stays small\n</boundaries>",
		"<boundaries>\nDO NOT CHANGE: a.go\n- b/\n</boundaries>",
		"<boundaries>DO NOT CHANGE: a.go, b/</boundaries>",
		"<boundaries>\n  - DO NOT CHANGE\n    - a.go\n    - b/\n  - Ownership\n    - c.go\n</boundaries>",
		"<boundaries>\n- DO NOT CHANGE\n- a.go\n- b/\n</boundaries>",
		"<boundaries>\n<do_not_change>\n  a.go\n  b/\n</do_not_change>\n<scope>\nc.go\n</scope>\n</boundaries>",
		"<boundaries>\n- Never touch a.go\n</boundaries>\n<boundaries>\n- Don’t modify ´b/´\n</boundaries>",
		"## Boundaries\n### 🚫 Protected files\n• a.go\n• b/\n",
		"## Boundaries\n### NE PAS MODIFIER\n> - a.go\n> - b/\n",
		"## Boundaries\n### 禁止修改\n-a.go\n-b/\n",
		"## Boundaries\n### DO NOT CHANGE\n´´´text\n# locked\na.go\nb/  # and all in it\n´´´\n",
		"## Boundaries\n### DO NOT CHANGE\n| Why | Path |\n|-|-|\n| Old | ´a.go´ |\n| Big | b/ |\n",
	} {
		assertEqual(t, text, formatProtections(parsePlan(withBackticks(text))), "a.go b/")
	}
	assertEqual(
		t,
		"a path in a sentence",
		formatProtections(parsePlan("## Boundaries\nPlease leave go.mod alone.\n")),
		"UNLISTED",
	)
	assertEqual(
		t,
		"a sentence with no path",
		formatProtections(parsePlan("## Boundaries\nOnly the CLI, e.g. its flags.\n")),
		"",
	)
	assertEqual(
		t,
		"a misspelt label",
		formatProtections(parsePlan("## Boundaries\n### DO NOT CHNAGE\n- a.go\n")),
		"UNLISTED",
	)
}
