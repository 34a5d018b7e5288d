package mdstate_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/roadmapfile"
	"teddy/mdstate/statefile"
	"teddy/mdstate/workflowfile"
)

// FuzzPlan checks that parsing never panics, and that teddy's own writes never change the approved digest.
func FuzzPlan(f *testing.F) {
	for _, seed := range []string{
		validPlan,
		"<boundaries>\n<do_not_change>a\n- b:\n  - c\n|a|\n|-|\n|b|\n```\nx\n```",
		"<ac id=1>x</ac>\nProgress\n---\n",
		"<task></task>\n<verification>",
		"<task></task>\n## Progress\n- [ ] Approved\n### DO NOT CHANGE\n- [x] Approved\n",
		"<task><files>[a](b), (c)/d `e` 'f'</files></task>",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, src string) { checkAnyPlan(t, src) })
}

func checkAnyPlan(t testingT, src string) {
	t.Helper()
	plan := parsePlan(src)
	_, _, _ = describePlan(plan), plan.CanonicalText(), plan.ExplainMissingTasks()
	written := parsePlan(string(plan.WithProgress(plan.Progress, plan.InitialProgress())))
	plan.WithAmendment(planfile.Amendment{})
	plan.Splice(plan.AddSkills([]string{"x"}))
	if len(markdown.FilterErrors(plan.Problems)) == 0 && len(plan.Tasks) > 0 {
		requireEqual(t, "has Progress", written.Checklist.Found, true)
		requireEqual(t, "digest", written.Digest(), plan.Digest())
	}
}

func FuzzViews(f *testing.F) {
	for _, seed := range []string{
		validState,
		validRoadmap,
		"## Decisions\n- a\n- b\n ### Other\n",
		"<<<<<<< a\n| 1 | x | Draft |\n||||||| b\n## c\n=======\n- d\n>>>>>>> e\n",
		"[workflow-state:a]\nb\n[/workflow-state:a]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, src string) { checkAnyView(t, src) })
}

func checkAnyView(t testingT, src string) {
	t.Helper()
	applyPosition(src, applyingPosition)
	applyPhaseView(src, exportPhase)
	roadmapfile.Parse("", []byte(src)).AllPhases()
	workflowfile.Parse("", []byte(src))
	configfile.Parse("", []byte(src))
	if resolved, count := statefile.ResolveConflicts([]byte(src)); count == 0 {
		requireEqual(t, "a file with no conflict", string(resolved), src)
	}
	if len(markdown.FilterErrors(parseState(src).Problems)) == 0 {
		requireEqual(
			t,
			"the note is read back",
			strings.Contains(joinDecisionNotes(addNote(src, statefile.Decision, "Zip it")), "Zip it"),
			true,
		)
	}
}

func joinDecisionNotes(text string) string {
	var joined string
	for _, note := range parseState(text).Notes(statefile.Decision) {
		joined += note.Text
	}
	return joined
}

// FuzzText puts arbitrary text in every free-text field.
func FuzzText(f *testing.F) {
	f.Add("a | b — note: </task>")
	f.Fuzz(func(t *testing.T, text string) {
		planfile.ReadCheck(markdown.LocatedText{Value: text})
		if key := markdown.NormalizeKey(markdown.SanitizeStampText(text)); key != "" && !strings.Contains(key, "none") &&
			len(text) < 400 {
			checkPlanEdits(t, validPlan, text)
			checkStateEdits(t, validState, text)
			checkRoadmapEdits(t, validRoadmap, text)
		}
	})
}

// TestRandomFragments fuzzes with fragments of documents, which covers more code than random bytes do.
func TestRandomFragments(t *testing.T) {
	fragment := rapid.SampledFrom([]string{
		"\n",
		"\n",
		"\n",
		"\n",
		"\n\n",
		"\r\n",
		" ",
		"    ",
		"\t",
		"- ",
		"1. ",
		"> ",
		"[x] ",
		"[ ] ",
		"a.go",
		"word",
		":",
		", ",
		" — ",
		"(",
		")",
		"`",
		"**",
		"|",
		"\\",
		"\ufeff",
		"---\n",
		"===\n",
		"```\n",
		"~~~",
		"<!--",
		"-->",
		"a: b\n",
		"# T\n",
		"## ",
		"Progress",
		"## Progress\n",
		"## Amendment Log\n",
		"### Amendment 1\n",
		"- [x] Approved\n",
		"  - [ ] 1. a\n",
		"<task><name>a</name></task>\n",
		"<task><name>a</name></task>\n",
		"<task>",
		"</task>",
		"<files>",
		"</files>",
		"<verify>",
		"</verify>",
		"<br>",
		"<ac id=1>",
		"</ac>",
		"## AC-1\n",
		"<boundaries>",
		"</boundaries>",
		"## Boundaries\n",
		"DO NOT CHANGE",
		"### DO NOT CHANGE\n",
		"<verification>",
		"## Verification\n",
		"<skills>",
		"</skills>",
		"## Objective\n",
		"## Current Position\n",
		"Status:",
		"Plan: ",
		"Phase: ",
		"[█░] 5%",
		"## Loop Position\n",
		"PLAN APPLY UNIFY\n",
		"✓",
		"## Decisions\n",
		"## Accumulated Context\n",
		"None",
		"|a|b|\n|-|-|\n",
		"|Phase|Status|\n|-|-|\n",
		"|3|x|\n",
		"### Phase 3\n",
		"|Plan|\n|-|\n",
		"## Phase Details\n",
		"<<<<<<< a\n",
		"=======\n",
		">>>>>>> b\n",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			src := strings.Join(rapid.SliceOfN(fragment, 1, 25).Draw(t, "pieces"), "")
			src = rapid.SampledFrom([]string{
				"", "<task></task>\n", "## Decisions\n", "<task></task>\n## Progress\n- [ ] Approved\n",
			}).
				Draw(t, "start") +
				src
			t.Logf("%q", src)
			checkAnyPlan(t, src)
			checkAnyView(t, src)
		}
	})
}
