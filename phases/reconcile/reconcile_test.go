package reconcile

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/checkbox"
	"teddy/phases/project"
	"teddy/phases/store"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var planPath = plantest.Path("01-01")

func newProject(t *testing.T, specs ...string) *project.Project {
	t.Helper()
	for _, entry := range append(plantest.IsolatedEnv(t.TempDir()), project.EnvRole+"=", project.EnvHolder+"=") {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	root, err := project.RealPath(t.TempDir())
	requireNoError(t, err)
	cmd := exec.Command("sh", "-ec", "git init -q -b main; git commit -q --allow-empty -m Start")
	cmd.Dir = root
	requireNoError(t, cmd.Run())
	p := project.New(root)
	requireNoError(t, p.Write(planPath, []byte(plantest.Plan("01-01", specs...))))
	return p
}

func syncOnce(t *testing.T, p *project.Project) (events []Event, state *store.PlanState) {
	t.Helper()
	_, err := Sync(t.Context(), p, func(event Event) { events = append(events, event) })
	requireNoError(t, err)
	state, err = store.FindPlan(t.Context(), p, "01-01")
	requireNoError(t, err)
	return events, state
}

// After any edit of the Progress list, one sync restores the stamps, handles every request and preserves the user's
// prose. A second sync does nothing.
func TestRandomEdits(t *testing.T) {
	const prose = "\nMy own words.\n"
	reached := map[phases.State]bool{}
	for seed := uint64(4); seed < 10; seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		p := newProject(t, "api:1:a.txt:true", "ui:1:b.txt:true", "api:2:c.txt:true")
		_, state := syncOnce(t, p)
		history := []string{string(state.Written.Src) + prose}
		for step := range 25 {
			text := history[len(history)-1]
			for range 1 + random.IntN(3) {
				text = applyRandomEdit(random, text, history)
			}
			requireNoError(t, os.WriteFile(p.Abs(planPath), []byte(text), 0o666))
			events, state := syncOnce(t, p)
			secondEvents, secondState := syncOnce(t, p)
			var violations []string
			if len(secondEvents) > 0 || !bytes.Equal(state.Written.Src, secondState.Written.Src) {
				violations = append(violations, fmt.Sprintf("the second sync emitted %+v", secondEvents))
			}
			if slices.ContainsFunc(events, func(e Event) bool { return e.Kind == Failed || e.Code == phases.CodeFailed }) {
				violations = append(violations, "sync emitted a failure event")
			}
			if !bytes.Contains(state.Written.Src, []byte(prose)) ||
				state.Written.Digest() != planfile.Parse(planPath, []byte(text)).Digest() {
				violations = append(violations, "the user's text changed")
			}
			for _, expected := range state.Progress.Entries() {
				written, _ := state.Written.Checklist.Entry(expected.Key)
				if expected.Key == planfile.ApprovedKey && state.State == phases.Amending {
					expected = markdown.Entry{}
				}
				if isUnverified := state.Approved == nil &&
					written.Stamp != ""; !isUnverified &&
					(written.Checked != expected.Checked || written.Stamp != expected.Stamp) {
					violations = append(violations, expected.Label+" differs from the receipt")
				}
			}
			if len(violations) > 0 {
				t.Fatalf(
					"seed %d, step %d: %s\nsaved:\n%s\nafter %+v:\n%s",
					seed,
					step,
					violations,
					extractProgressSection(text),
					events,
					extractProgressSection(string(state.Written.Src)),
				)
			}
			history, reached[state.State] = append(history, string(state.Written.Src)), true
		}
	}
	if len(reached) < 6 {
		t.Errorf("the edits reached the states %v, expected at least 6", reached)
	}
}

func extractProgressSection(text string) string {
	_, list, _ := strings.Cut(text, "## Progress")
	return list
}

func applyRandomEdit(random *rand.Rand, text string, history []string) string {
	label := []string{"Approved", "Applied", "1.", "2.", "3.", "Unified"}[random.IntN(6)]
	appendToLine := func(suffix string) string {
		before, after, _ := strings.Cut(text, "] "+label)
		return before + "] " + label + strings.Replace(after, "\n", suffix+"\n", 1)
	}
	switch n := random.IntN(24); {
	case n == 0:
		return history[random.IntN(len(history))]
	case n == 1 && strings.Contains(text, "some files"):
		return strings.Replace(text, "some files", "other files", 1)
	case n == 1, n == 2:
		return strings.Replace(text, "other files", "some files", 1)
	case n == 3:
		return strings.Replace(text, "[x] "+label, "[ ] "+label, 1)
	case n == 4 && len(label) == 2:
		return appendToLine(" — blocked: no time")
	case n > 12:
		_, after, _ := strings.Cut(extractProgressSection(text), "[ ] ")
		label, _, _ = strings.Cut(strings.ReplaceAll(after, "\n", " "), " ")
	}
	if label == "" {
		return text
	}
	text = strings.Replace(text, "[ ] "+label, "[x] "+label, 1)
	if label == "Applied" && strings.Contains(text, "started ") { // APPLY has started, so tick the tasks
		text = strings.NewReplacer("  - [ ] 1.", "  - [x] 1.", "  - [ ] 2.", "  - [x] 2.", "  - [ ] 3.", "  - [x] 3.").
			Replace(text)
		for _, label = range []string{"1.", "2.", "3."} {
			text = appendToLine(" — note: nothing to change")
		}
	} else if label == "Approved" && random.IntN(2) == 0 {
		return appendToLine(fmt.Sprint(" — reason: number ", random.Int()))
	}
	return text
}

func TestNewerSaveIsNotOverwritten(t *testing.T) {
	p := newProject(t, ":1:a.txt")
	state, err := store.FindPlan(t.Context(), p, "01-01")
	requireNoError(t, err)
	reconciler := &checklistReconciler{project: p, state: state}
	requireNoError(t, reconciler.reconcile(t.Context()))
	requireNoError(t, os.WriteFile(p.Abs(planPath), []byte("newer"), 0o666))
	_, err = reconciler.writePlan()
	if actual, _ := p.Read(planPath); !errors.Is(err, checkbox.ErrFileChanged) || string(actual) != "newer" {
		t.Errorf("content = %q, err = %v; expected the newer content and ErrFileChanged", actual, err)
	}
}

func TestTickIsDeferredWhileIndexIsLocked(t *testing.T) {
	p := newProject(t, ":1:a.txt")
	_, state := syncOnce(t, p)
	requireNoError(
		t,
		p.Write(planPath, bytes.Replace(state.Written.Src, []byte("[ ] Approved"), []byte("[x] Approved"), 1)),
	)
	requireNoError(t, os.WriteFile(filepath.Join(p.Repo.GitDir, "index.lock"), nil, 0o666))
	r := newReactor(p, func(event Event) { t.Errorf("unexpected event %+v", event) })
	if r.runInitialScan(t.Context()); r.blocker == nil || r.blocker.Code != phases.CodeBusy || r.runningJobs > 0 {
		t.Fatalf("blocker = %v with %d running jobs, expected CodeBusy and 0", r.blocker, r.runningJobs)
	}
	requireNoError(t, os.Remove(p.Repo.IndexLockPath()))
	if _, state = syncOnce(t, p); state.State != phases.Approved {
		t.Errorf("the plan is %s, expected approved", state.State)
	}
}

func TestStaleViewIsNotReportedWhileRefreshIsPending(t *testing.T) {
	p := newProject(t, ":1:a.txt")
	requireNoError(t, p.Write(mdstate.StateFile, []byte("## Current Position\n\nPlan: 09-09\nStatus: UNIFY complete\n")))
	staleCount := 0
	r := newReactor(p, func(event Event) {
		if slices.ContainsFunc(event.Diagnostics, func(d markdown.Diagnostic) bool { return d.Code == codeStaleView }) {
			staleCount++
		}
	})
	r.lintAll(t.Context())
	r.markViewsDirty()
	if r.lintAll(t.Context()); staleCount != 1 {
		t.Errorf("reported %d times, expected 1", staleCount)
	}
}
