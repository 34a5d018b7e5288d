package mdstate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

const planPath = ".teddy/phases/03-export/03-02-PLAN.md"

// validPlan uses ´ for a backtick, which a raw string cannot contain.
var validPlan = withBackticks(`---
phase: 03-export
plan: 02
depends_on: [03-01, 2.10]
owner: "Billing: EU" # a key that teddy does not know
team:
  roles:
    - name: api
      owns: [api/]
    - name: web
      owns: ["web/**"]
---

# Plan 03-02: Export invoices

## Objective

Let a customer download a year's invoices as CSV.

## Acceptance Criteria

### AC-1: The file downloads

Given a customer with invoices
When they ask for 2026
Then they get one row for each

### AC-2: The button shows

Given the invoices page
When it loads
Then there is a button

## Tasks

<task type="auto" role="api" wave="1">
  <name>Task 1: Write the exporter</name>
  <files>api/export.go (new), api/export_test.go</files>
  <action>Stream rows while n < limit && err == nil.</action>
  <verify>go test ./api/...</verify>
  <done>AC-1 is satisfied</done>
</task>

<task type="auto" role="web" wave="2">
  <name>Add the button</name>
  <files>web/[id]/page.tsx</files>
  <action>Link to the export.</action>
  <verify>The button is there</verify>
  <done>AC-2 is satisfied</done>
</task>

## Boundaries

### DO NOT CHANGE

- db/schema.sql — locked since launch
- ´vendor/´, docs/*.md, specs/*.md
- api/__init__.py

### SCOPE LIMITS

- No PDF

## Verification

- [ ] ´go vet ./...´ — passes
- [ ] The file opens in a spreadsheet

## Progress

- [x] Approved — Ada Lovelace, 2027-01-02T10:04Z, plan ´9f2c41d07ab3´
- [ ] Applied — started 2027-01-02T10:05Z on ´main´ at ´4be1c0a´
  - [x] 1. Write the exporter — verified at ´c01d2e3´
    - work: api, started 2027-01-02T10:05:01Z, took 2m0s, from ´4be1c0a´
  - [ ] 2. Add the button — blocked: the design is late
- [ ] Unified
`)

var validState = withBackticks(`# Project State

## Current Position

Phase: 03 — Export
Plan: 03-02 — Export invoices
Status: APPLY in progress
Last activity: 2027-01-02 — Plan 03-02 is applying

Progress:

- Milestone: [█████░░░░░] 50%
- Phase: [░░░░░░░░░░] 0%

## Loop Position

´´´
PLAN ──▶ APPLY ──▶ UNIFY
  ✓        ◉        ○     Applying
´´´

## Accumulated Context

### Decisions

| Decision | Phase | Impact |
|----------|-------|--------|
| Use CSV | 03 | No new library |

### Blockers/Concerns

- The design is late

---
*Kept by hand*
`)

const validRoadmap = `# Roadmap

## Phases

| Phase | Name | Owner | Plans | Status | Completed |
|-------|------|-------|-------|--------|-----------|
| 2 | In \| out | Ada | 1 | Complete | 2027-01-01 |
| 3 | Export | Lin | 2 | In progress | — |

## Phase Details

### Phase 3: Export

| Plan | Name | Status |
|------|------|--------|
| 03-01 | Model | Complete |
| 03-02 | Export invoices | Applying |
`

func withBackticks(text string) string { return strings.ReplaceAll(text, "´", "`") }

func parsePlan(text string) *planfile.Plan { return planfile.Parse(planPath, []byte(text)) }

// replaceInFixture applies pairs of old and new strings to text, replacing the first occurrence of each. It fails the
// test if an old string is missing.
func replaceInFixture(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, withBackticks(pair[0])) {
			t.Fatalf("the fixture does not hold %q", pair[0])
		}
		text = strings.Replace(text, withBackticks(pair[0]), withBackticks(pair[1]), 1)
	}
	return text
}

// describePlan formats every parsed value of p that affects teddy's behavior, without offsets.
func describePlan(p *planfile.Plan) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s | needs %q | objective %t\n", p.Title, markdown.TextValues(p.DependsOn), p.Objective.Value != "")
	for _, role := range p.Roles {
		fmt.Fprintf(&out, "role %s %q\n", role.Name.Value, markdown.TextValues(role.Owns))
	}
	for _, c := range p.Criteria {
		fmt.Fprintf(&out, "%s %s, testable %t\n", c.ID, c.Title, c.IsTestable())
	}
	for _, task := range p.Tasks {
		fmt.Fprintf(
			&out,
			"task %d %s | %s %s wave %d %q | %s: %s | %q\n",
			task.ID,
			task.Label(),
			task.Type,
			task.Role.Value,
			task.Wave,
			markdown.TextValues(task.Files),
			task.Verify.Kind,
			task.Verify.Text,
			planfile.ParseCriterionIDs(task.Field("done").Value),
		)
	}
	fmt.Fprintf(&out, "protects %s\n", formatProtections(p))
	for _, check := range p.Verification {
		fmt.Fprintf(&out, "%s: %s\n", check.Kind, check.Text)
	}
	for _, entry := range p.Progress.Entries() {
		fmt.Fprintf(&out, "%s %t %s %v\n", entry.Key, entry.Checked, entry.Stamp, entry.Details)
	}
	return out.String() + "problems " + joinCodes(p.Problems)
}

// formatProtections lists the protected paths, with ? after an ambiguous one, followed by the unenforced entries.
func formatProtections(p *planfile.Plan) string {
	var words []string
	for _, protected := range p.Boundaries.Protected {
		if protected.AmbiguityReason != "" {
			protected.Value += "?"
		}
		words = append(words, protected.Value)
	}
	return strings.Join(
		slices.Concat(
			words,
			slices.Repeat([]string{"PROSE"}, len(p.Boundaries.ProseEntries)),
			slices.Repeat([]string{"UNLISTED"}, len(p.Boundaries.UnlabelledEntries)),
		),
		" ",
	)
}

func joinCodes(problems []markdown.Diagnostic) string {
	var codes []string
	for _, problem := range problems {
		codes = append(codes, problem.Code)
	}
	return strings.Join(codes, " ")
}

func assertEqual[T comparable](t *testing.T, description string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("%s:\n     got %v\nexpected %v", description, got, expected)
	}
}
