package mdstate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teddy/mdstate/roadmapfile"
	"teddy/mdstate/statefile"
)

// mergeFile merges with git merge-file, and resolves the conflicts.
func mergeFile(t *testing.T, style, ours, base, theirs string) string {
	t.Helper()
	args := []string{"merge-file", "-p", style}
	for i, text := range []string{ours, base, theirs} {
		args = append(args, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		if err := os.WriteFile(args[len(args)-1], []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	merged, _ := exec.Command("git", args...).Output() // the exit code is the number of conflicts
	assertEqual(t, "before", strings.Contains(joinCodes(parseState(string(merged)).Problems), "merge-conflict"), true)
	resolved, count := statefile.ResolveConflicts(merged)
	assertEqual(t, "conflicts", count, strings.Count(string(merged), "<<<<<<<"))
	return string(resolved)
}

func TestConflictsKeepBothSides(t *testing.T) {
	buildSide := func(name string) string {
		position := applyingPosition
		position.PlanID, position.PhaseID = "04-0"+name, "04"
		position.Status, position.Caption, position.PhasePercent = "Status "+name, name, 10*len(name)
		text := addNote(
			addNote(applyPosition(validState, position), statefile.Decision, "Both say this"),
			statefile.Decision,
			"Decision "+name,
		)
		return addNote(
			addNote(addNote(text, statefile.Blocker, "Blocker "+name), statefile.PlainNote, "Note "+name),
			statefile.QuickFix,
			"Fix "+name,
		)
	}
	expected := buildSide("1")
	for kind, text := range map[statefile.NoteKind]string{
		statefile.Decision:  "Decision 22",
		statefile.Blocker:   "Blocker 22",
		statefile.PlainNote: "Note 22",
		statefile.QuickFix:  "Fix 22",
	} {
		expected = addNote(expected, kind, text)
	}
	for _, style := range []string{"--no-diff3", "--diff3", "--zdiff3"} {
		for _, applyFormat := range []func(string) string{strings.Clone, formatVariants["CRLF"]} {
			assertEqual(
				t,
				style,
				mergeFile(t, style, applyFormat(buildSide("1")), applyFormat(validState), applyFormat(buildSide("22"))),
				applyFormat(expected),
			)
		}
	}
}

func TestConflictsInTheRoadmap(t *testing.T) {
	newPhase := func(id, name string) roadmapfile.PhaseView {
		return roadmapfile.PhaseView{
			ID:        id,
			Name:      name,
			Status:    roadmapfile.InProgress,
			PlanCount: 1,
			Plans:     []roadmapfile.PlanView{{ID: id + "-01", Title: name, Status: "Draft"}},
		}
	}
	completed := exportPhase
	completed.Status, completed.CompletionDate = roadmapfile.Complete, "2027-01-03"
	ours := applyPhaseView(applyPhaseView(validRoadmap, completed), newPhase("04", "Mail"))
	for _, style := range []string{"--no-diff3", "--diff3", "--zdiff3"} {
		theirs := applyPhaseView(validRoadmap, newPhase("05", "Search"))
		assertEqual(t, style, mergeFile(t, style, ours, validRoadmap, theirs), applyPhaseView(ours, newPhase("05", "Search")))

		duplicated := mergeFile(t, style, ours, validRoadmap, applyPhaseView(validRoadmap, newPhase("04", "Search")))
		assertEqual(
			t,
			style+": one id twice",
			duplicated,
			strings.ReplaceAll(applyPhaseView(ours, newPhase("05", "Search")), " 05", " 04"),
		)
	}
}

func TestDiff3MergeDropsRemovedLines(t *testing.T) {
	base := "## Blockers\n\n- Old\n"
	assertEqual(
		t,
		"file",
		mergeFile(t, "--diff3", base+"- Ours\n", base, "## Blockers\n\n- Theirs\n"),
		"## Blockers\n\n- Ours\n- Theirs\n",
	)
}

func TestTextWithoutConflictIsUnchanged(t *testing.T) {
	for _, text := range []string{
		validState,
		"Title\n=======\n",
		"<<<<<<< HEAD\nhalf\n=======\n",
		withBackticks("´´´\n<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n´´´\n"),
	} {
		resolved, count := statefile.ResolveConflicts([]byte(text))
		assertEqual(t, text, fmt.Sprint(count, string(resolved)), "0"+text)
	}
}
