package mdstate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/mdstate/roadmapfile"
	"teddy/mdstate/statefile"
	"teddy/mdstate/workflowfile"
)

var (
	applyingPosition = statefile.Position{
		PhaseID: "03", PhaseName: "Export", PlanID: "03-02", PlanTitle: "Export invoices", Status: "APPLY in progress",
		MilestonePercent: 50, LoopSymbols: [3]string{"✓", "◉", "○"}, Caption: "Applying",
	}
	exportPhase = roadmapfile.PhaseView{
		ID:        "03",
		Name:      "Export",
		Status:    roadmapfile.InProgress,
		PlanCount: 2,
		Plans: []roadmapfile.PlanView{
			{
				ID:     "03-01",
				Title:  "Model",
				Status: roadmapfile.Complete,
			},
			{ID: "03-02", Title: "Export invoices", Status: "Applying"},
		},
	}
)

func parseState(text string) statefile.State { return statefile.Parse("STATE.md", []byte(text)) }

func applyPosition(text string, position statefile.Position) string {
	s := parseState(text)
	return string(s.Splice(s.EditsForPosition(position)...))
}

func addNote(text string, kind statefile.NoteKind, note string) string {
	s := parseState(text)
	return string(s.Splice(s.AddNote(statefile.Note{Kind: kind, Text: note, Phase: "03"})))
}

func applyPhaseView(text string, view roadmapfile.PhaseView) string {
	roadmap := roadmapfile.Parse("ROADMAP.md", []byte(text))
	return string(roadmap.Splice(roadmap.EditsForPhase(view)...))
}

func TestViewFormatVariants(t *testing.T) {
	paused := applyingPosition
	paused.Status = "Paused"
	for name, applyFormat := range formatVariants {
		formatted := applyFormat(validState)
		assertEqual(t, name+": up-to-date view", applyPosition(formatted, applyingPosition), formatted)
		assertEqual(
			t,
			name+": a new status",
			applyPosition(formatted, paused),
			strings.Replace(formatted, "APPLY in progress", "Paused", 1),
		)
		assertEqual(
			t,
			name+": up-to-date roadmap",
			applyPhaseView(applyFormat(validRoadmap), exportPhase),
			applyFormat(validRoadmap),
		)
		withNotes := parseState(addNote(addNote(formatted, statefile.Decision, "Zip it"), statefile.Blocker, "No tests"))
		assertEqual(t, name+": notes", fmt.Sprint(withNotes.Notes(statefile.Decision), withNotes.Notes(statefile.Blocker)),
			"[{decision Use CSV 03  } {decision Zip it 03  }] [{blocker The design is late   } {blocker No tests   }]")
	}
}

func TestFieldSyntaxVariants(t *testing.T) {
	for _, line := range []string{
		"**Status:** %s",
		"- **Status**: %s",
		"**Status: %s**",
		"STATUS:\t%s  ",
		"Status：%s",
		"Status: %s <!-- kept by teddy -->",
	} {
		stateWithStatus := func(status string) string {
			return replaceInFixture(t, validState, "Status: APPLY in progress", fmt.Sprintf(line, status))
		}
		assertEqual(t, line, applyPosition(stateWithStatus("old"), applyingPosition), stateWithStatus("APPLY in progress"))
	}
}

func TestOnlyCurrentPositionStatusIsUpdated(t *testing.T) {
	withSimilarFields := replaceInFixture(t, validState,
		"# Project State\n", "# Project State\n\n**Status:** a summary\n",
		"Phase: 03", "> **Status:** a quotation\n\nWe wrote **Status:** last week.\n\nPhase: 03",
		"## Loop Position", "### History\n\n- **Status:** planning\n- Amendments: 9\n\n## Loop Position")
	assertEqual(
		t,
		"file",
		applyPosition(replaceInFixture(t, withSimilarFields, "APPLY in progress", "stale"), applyingPosition),
		withSimilarFields,
	)
}

func TestMissingFieldIsAdded(t *testing.T) {
	got := applyPosition("## Current Position\n\n- **Stage:** planned\n", applyingPosition)
	assertEqual(
		t,
		"file",
		got,
		"## Current Position\n\nPlan: 03-02 — Export invoices\nStatus: APPLY in progress\n\n- **Stage:** planned\n",
	)
	assertEqual(t, "again", applyPosition(got, applyingPosition), got)
	assertEqual(t, "no section", parseState("# State\n").HasPosition(), false)
}

func TestFieldsJoinedByFormatter(t *testing.T) {
	separate := replaceInFixture(t, validState, "is applying\n", "is applying\nNext step: ask Ada\n")
	joined := replaceInFixture(
		t,
		separate,
		"Export\nPlan",
		"Export Plan",
		"\nStatus",
		" Status",
		"\nLast activity",
		" Last\nactivity",
		"\nNext",
		" Next",
	)
	assertEqual(t, "up to date", applyPosition(joined, applyingPosition), joined)
	paused := applyingPosition
	paused.Status = "Paused"
	assertEqual(t, "changed", applyPosition(joined, paused), replaceInFixture(t, separate, "APPLY in progress", "Paused"))
}

func TestPlanCountIsNotParsedAsID(t *testing.T) {
	stale := replaceInFixture(t, validState, "Plan: 03-02 — Export invoices", "Plan: 7 of 7")
	assertEqual(t, "id", parseState(stale).PlanID(), "")
	assertEqual(t, "repaired", applyPosition(stale, applyingPosition), validState)
}

func TestNoteInsertionPosition(t *testing.T) {
	for _, test := range []struct{ before, after string }{
		{
			"## Decisions\n| Date | Why | Decision |\n|-|-|-|\n| None | | |",
			"## Decisions\n| Date | Why | Decision |\n|-|-|-|\n| | | Pay $2,500 \\| $1 |",
		},
		{
			"## Key Decisions\n* None yet.\n",
			"## Key Decisions\n* Pay $2,500 | $1\n",
		},
		{
			"## Decisions\n- None of it\n  is new\n### Todo\n- Later\n",
			"## Decisions\n- None of it\n  is new\n- Pay $2,500 | $1\n### Todo\n- Later\n",
		},
		{
			"## Decisions\n| Decision |\n|-|\n| 🔥 |\n",
			"## Decisions\n| Decision |\n|-|\n| 🔥 |\n| Pay $2,500 \\| $1 |\n",
		},
		{
			"## Accumulated Context\n\n---\nFooter\n",
			"## Accumulated Context\n\n### Decisions\n\n| Decision | Phase | Impact |\n|----------|-------|--------|\n" +
				"| Pay $2,500 \\| $1 | 03 | |\n\n---\nFooter\n",
		},
	} {
		assertEqual(t, test.before, addNote(test.before, statefile.Decision, "Pay $2,500 | $1"), test.after)
	}
}

func TestRoadmapChangesOneRow(t *testing.T) {
	completed := exportPhase
	completed.Status, completed.CompletionDate = roadmapfile.Complete, "2027-01-03"
	assertEqual(
		t,
		"complete",
		applyPhaseView(validRoadmap, completed),
		replaceInFixture(t, validRoadmap, "In progress | — |", "Complete | 2027-01-03 |"),
	)
	added := applyPhaseView(validRoadmap, roadmapfile.PhaseView{ID: "04", Name: "A | B", Status: roadmapfile.NotStarted})
	assertEqual(
		t,
		"a new row",
		added,
		replaceInFixture(t, validRoadmap, "— |\n", "— |\n| 04 | A \\| B | | 0 | Not started | — |\n"),
	)
	phase, _ := roadmapfile.Parse("ROADMAP.md", []byte(added)).Phase("4")
	assertEqual(t, "its name", phase.Name, "A | B")

	withFraction := "| Phase | Plans Complete | Status |\n|-|-|-|\n| 3. Export | 0/2 | 🚧 In Progress |\n"
	assertEqual(
		t,
		"a fraction",
		applyPhaseView(withFraction, exportPhase),
		replaceInFixture(t, withFraction, "0/2", "1/2"),
	)

	withNumberColumn := "| # | Phase | Status |\n|-|-|-|\n| 3 | Export | Not started |\n"
	assertEqual(
		t,
		"a number column",
		applyPhaseView(withNumberColumn, exportPhase),
		replaceInFixture(t, withNumberColumn, "Not started", "In progress"),
	)
	for row, expected := range map[string]string{
		"| 3 | Export |": "| 3 | Export | In progress |", "3 | Export": "3 | Export | In progress",
	} {
		short := "| Phase | Name | Status |\n|-|-|-|\n" + row + "\n"
		assertEqual(t, "a short row", applyPhaseView(short, exportPhase), replaceInFixture(t, short, row, expected))
	}
	shorter := "| Phase | Name | Owner | Plans | Notes | Status |\n|-|-|-|-|-|-|\n| 3 | Export |\n"
	assertEqual(
		t,
		"a row that lacks several cells",
		applyPhaseView(shorter, exportPhase),
		replaceInFixture(t, shorter, "Export |", "Export | | 2 | | In progress |"),
	)
}

func TestStatusRequiresExactMatch(t *testing.T) {
	for status, expected := range map[string]bool{
		"Complete":               true,
		"✅ **complete**":         true,
		"Done":                   true,
		"Not complete":           false,
		"Complete once QA signs": false,
		"Incomplete":             false,
	} {
		assertEqual(t, status, roadmapfile.RoadmapPhase{Status: status}.IsComplete(), expected)
	}
	assertEqual(
		t,
		"a free-text summary status",
		planfile.IsFailedSummary([]byte("---\nstatus: nothing failed\n---\n")),
		false,
	)
	assertEqual(t, "a failed summary", planfile.IsFailedSummary([]byte("\ufeff---\r\nstatus: Failed\r\n---\r\n")), true)
}

func TestRoadmapListsPhasesInEveryFormat(t *testing.T) {
	roadmap := roadmapfile.Parse("ROADMAP.md", []byte(validRoadmap+
		"\n### Phase 08 — Search (Done)\n\n- [ ] **Phase 12A: Mail** - later\n- [x] Phase 2.10: Fix (1/1 plans)\n"+
		"- [ ] Phase out the old API\n"))
	var got []string
	for _, phase := range roadmap.AllPhases() {
		got = append(got, fmt.Sprint(phase.ID, " ", phase.Name, " ", phase.IsComplete()))
	}
	assertEqual(
		t,
		"phases",
		strings.Join(got, ", "),
		"2 In | out true, 3 Export false, 08 Search true, 12A Mail false, 2.10 Fix true",
	)
}

func TestIDParsingAndOrdering(t *testing.T) {
	ids := strings.Fields("2 2.1 2.9 2.10 03 08 10 12 12-01 12-02 12-10 12.1 12.2 12A 12b 13 100")
	sorted := slices.Clone(ids)
	slices.Reverse(sorted)
	slices.SortFunc(sorted, mdstate.CompareIDs)
	assertEqual(t, "order", fmt.Sprint(sorted), fmt.Sprint(ids))
	assertEqual(t, "3 and 03", mdstate.SameID("3-1", "03-01") && mdstate.IDKey("3-1") == mdstate.IDKey("03-01"), true)
	assertEqual(t, "2.1 and 2.10", mdstate.SameID("2.1", "2.10"), false)
	assertEqual(
		t,
		"YAML",
		fmt.Sprint(planfile.ParseDependsOn([]byte("---\ndepends_on: [08, 010, 2.10, 12A]\n---\n"))),
		"[08 010 2.10 12A]",
	)
	assertEqual(t, "a short name", mdstate.PlanID("phases/2.10-fix/02-plan.md"), "2.10-02")
	for text, expected := range map[string]string{
		"3":             "3|",
		"Phase 3: Auth": "3|Auth",
		"03-auth":       "03|auth",
		"12A. Mail":     "12A|Mail",
		"2FA login":     "|2FA login",
		"1..2":          "|1..2",
	} {
		id, name := mdstate.CutPhase(text)
		assertEqual(t, text, id+"|"+name, expected)
	}
}

func TestWorkflowBlocks(t *testing.T) {
	text := withBackticks(
		"Each [workflow-state:x] block…\n\n    indented\n\n´´´\n[workflow-state:example]\nno\n" +
			"[/workflow-state:example]\n´´´\n[workflow-state:draft]\nEdit <it>.\n\nThen ask.\n[/workflow-state:draft]\n",
	)
	for name, applyFormat := range map[string]func(string) string{
		"LF": strings.Clone, "CRLF": formatVariants["CRLF"], "mark": formatVariants["byte-order mark"],
	} {
		workflow := workflowfile.Parse("workflow.md", []byte(applyFormat(text)))
		body, _ := workflow.Block("draft")
		assertEqual(t, name, fmt.Sprint(len(workflow.Blocks), body), "1Edit <it>.\n\nThen ask.")
	}
	assertEqual(
		t,
		"unclosed",
		joinCodes(workflowfile.Parse("workflow.md", []byte("[workflow-state:draft]\nEdit\n")).Problems),
		"unclosed-block",
	)
}
