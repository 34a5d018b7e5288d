package mdstate_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/roadmapfile"
	"teddy/mdstate/stamps"
	"teddy/mdstate/statefile"
)

// This file checks the invariants of every edit. The corpus, property and fuzz tests share it.

type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

func requireEqual[T comparable](t testingT, description string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Fatalf("%s:\n     got %v\nexpected %v", description, got, expected)
	}
}

// requireLinesPreserved checks that every line of before occurs in after, byte for byte and in order, except the lines
// that match mutablePattern.
func requireLinesPreserved(t testingT, before, after, mutablePattern string) {
	t.Helper()
	mayChange := regexp.MustCompile(mutablePattern)
	lines := slices.Collect(strings.Lines(after))
	for line := range strings.Lines(before) {
		if mayChange.MatchString(line) {
			continue
		}
		i := slices.IndexFunc(lines, func(other string) bool {
			return other == line ||
				!strings.HasSuffix(line, "\n") && strings.TrimRight(other, "\r\n") == strings.TrimRight(line, "\r")
		})
		if i < 0 {
			t.Fatalf("the line %q is gone from:\n%s", line, after)
		}
		lines = lines[i+1:]
	}
	if strings.Count(before, "\n") == strings.Count(before, "\r\n") && strings.Contains(before, "\n") {
		requireEqual(t, "lines that end in CRLF", strings.Count(after, "\r\n"), strings.Count(after, "\n"))
	}
}

const noMutableLines = `^$`

// buildStampedProgress returns a Progress with every kind of stamp for plan's tasks, and text in every free-text field.
func buildStampedProgress(plan *planfile.Plan, text string) planfile.Progress {
	timestamp, text := time.Date(2027, 1, 2, 10, 4, 0, 0, time.UTC), markdown.SanitizeStampText(text)
	progress := plan.InitialProgress()
	progress.Approved = &planfile.Approval{
		By:     markdown.SanitizeStampText("Ada " + text),
		At:     timestamp,
		Digest: stamps.ShortHash(plan.Digest()),
	}
	progress.Started = &planfile.Start{At: timestamp, Branch: "fix/a`b", Base: "4be1c0a"}
	progress.Cancelled = &stamps.Cancellation{At: timestamp, Reason: text}
	for i := range progress.Tasks {
		switch task := &progress.Tasks[i]; i % 3 {
		case 0:
			task.Status, task.Reason, task.Attempts = planfile.Blocked, text, []stamps.Attempt{
				{Duration: time.Second, TokensIn: 5, Cost: 0.25, Outcome: "x" + text},
			}
		case 1:
			task.Status, task.Verified, task.Commit, task.BaseCommit = planfile.Done, true, "c01d2e3", "4be1c0a"
			task.Holder, task.Started, task.Duration, task.Note, task.Handover = "api", timestamp, time.Minute, text, text
		default:
			task.Status, task.Holder, task.Started, task.PendingQuestion = planfile.Running, "web", timestamp, text
		}
	}
	return progress
}

func formatStamps(p planfile.Progress) string {
	return fmt.Sprintf("%+v %+v %+v %+v %+v", p.Approved, p.Started, p.Cancelled, p.Unified, p.Tasks)
}

func checkPlanEdits(t testingT, src, text string) {
	t.Helper()
	plan := parsePlan(src)
	progress := buildStampedProgress(plan, text)
	written := parsePlan(string(plan.WithEntries(progress.Entries())))
	requireLinesPreserved(
		t,
		src,
		string(written.Src),
		`(?i)\[[ x]\]\s+(Approved|Applied|Unified|\d+\.)|work: |^\s+(plan )?`+"`",
	)
	requireEqual(t, "stamps read back", formatStamps(written.Progress), formatStamps(progress))
	requireEqual(t, "digest after stamping", written.Digest(), plan.Digest())
	requireEqual(t, "problems after stamping", joinCodes(written.Problems), joinCodes(plan.Problems))
	requireEqual(t, "stamping again", string(written.WithProgress(progress, progress)), string(written.Src))

	amended := parsePlan(
		string(written.WithAmendment(planfile.Amendment{Description: text, Reason: text, Added: []string{text}})),
	)
	requireLinesPreserved(t, string(written.Src), string(amended.Src), noMutableLines)
	requireEqual(
		t,
		"reasons read back",
		fmt.Sprint(amended.AmendmentReasons()),
		fmt.Sprint(append(plan.AmendmentReasons(), markdown.ToSingleLine(text))),
	)
	requireEqual(
		t,
		"the plan after a log entry",
		describePlan(amended)+amended.Digest(),
		describePlan(written)+written.Digest(),
	)

	withSkill := parsePlan(string(plan.Splice(plan.AddSkills([]string{"review (required)"}))))
	requireLinesPreserved(t, src, string(withSkill.Src), noMutableLines)
	requireEqual(t, "skills", len(withSkill.Skills), len(plan.Skills)+1)
	requireEqual(t, "the plan with one more skill", describePlan(withSkill), describePlan(plan))
}

func checkStateEdits(t testingT, src, text string) {
	t.Helper()
	kinds := []statefile.NoteKind{statefile.Decision, statefile.Blocker, statefile.PlainNote, statefile.QuickFix}
	for _, kind := range kinds {
		after := addNote(src, kind, text)
		requireLinesPreserved(t, src, after, `(?i)none`)
		for _, other := range kinds {
			var expected, got []string
			for _, note := range parseState(src).Notes(other) {
				expected = append(expected, note.Text)
			}
			for _, note := range parseState(after).Notes(other) {
				got = append(got, note.Text)
			}
			if other == kind {
				expected = append(expected, markdown.ToSingleLine(text))
			}
			requireEqual(
				t,
				string(other)+"s after a "+string(kind),
				fmt.Sprintf("%q", slices.Sorted(slices.Values(got))),
				fmt.Sprintf("%q", slices.Sorted(slices.Values(expected))),
			)
		}
		requireEqual(t, "problems after a note", joinCodes(parseState(after).Problems), joinCodes(parseState(src).Problems))
	}
	position := statefile.Position{
		PhaseID:        "77",
		PhaseName:      text,
		PlanID:         "77-01",
		PlanTitle:      text,
		Status:         "Amending",
		Activity:       "today",
		AmendmentCount: 1,
		PhasePercent:   30,
		LoopSymbols:    [3]string{"✓", "◑", "○"},
	}
	updated := applyPosition(src, position)
	requireLinesPreserved(t, src, updated, `(?i)^\W*(status|plan|phase|last activity|amendments)\W*:|[█░✓○◉]`)
	requireEqual(t, "at most these lines are new", strings.Count(updated, "\n")-strings.Count(src, "\n") <= 5, true)
	requireEqual(t, "second update", applyPosition(updated, position), updated)
	if parseState(src).HasPosition() {
		requireEqual(t, "plan read back", parseState(updated).PlanID(), "77-01")
	}
}

func checkRoadmapEdits(t testingT, src, text string) {
	t.Helper()
	for _, id := range []string{"3", "77"} {
		view := roadmapfile.PhaseView{
			ID:        id,
			Name:      text,
			Status:    roadmapfile.InProgress,
			PlanCount: 9,
			Plans:     []roadmapfile.PlanView{{ID: id + "-09", Title: text, Status: "Draft"}},
		}
		updated := applyPhaseView(src, view)
		requireLinesPreserved(t, src, updated, `^\W*0?`+id+`\b.*\||^\W*(Status|Phases)\W*:`)
		requireEqual(t, "second update", applyPhaseView(updated, view), updated)
		before, after := roadmapfile.Parse("", []byte(src)), roadmapfile.Parse("", []byte(updated))
		if phase, _ := after.Phase(id); len(before.Phases) > 0 {
			requireEqual(t, "phase read back", phase.Status, roadmapfile.InProgress)
			requireEqual(t, "at most one phase is new", len(after.Phases)-len(before.Phases) <= 1, true)
		}
	}
}
