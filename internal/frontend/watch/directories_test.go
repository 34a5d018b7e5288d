package watch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func requireNoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func writeFile(tb testing.TB, path, text string) {
	tb.Helper()
	requireNoError(tb, os.MkdirAll(filepath.Dir(path), 0o777))
	requireNoError(tb, os.WriteFile(path, []byte(text), 0o666))
}

// startWatching watches dir, and returns a function that waits for a matching change.
func startWatching(t *testing.T, dir string) func(description string, matches func(Change) bool) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	changes, result := make(chan Change, 1000), make(chan error)
	go func() { result <- ObserveDirectories(ctx, []string{dir}, func(c Change) { changes <- c }) }()
	t.Cleanup(func() { stop(); requireNoError(t, <-result) })
	waitForChange := func(description string, matches func(Change) bool) {
		t.Helper()
		for timeout := time.After(time.Minute); ; {
			select {
			case change := <-changes:
				if matches(change) {
					return
				}
			case <-timeout:
				t.Fatalf("timed out waiting for a change: %s", description)
			}
		}
	}
	waitForChange("the start", func(c Change) bool { return c.NeedsFullRescan })
	return waitForChange
}

func TestWatchSurvivesReplacedFilesAndDirectories(t *testing.T) {
	root := filepath.Join(t.TempDir(), "not", "yet")
	file := filepath.Join(root, "a", "b", "plan.md")
	waitForChange := startWatching(t, root)
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"created with its directories", func() { writeFile(t, file, "1") }},
		{"replaced by a rename", func() { writeFile(t, file+".new", "2"); requireNoError(t, os.Rename(file+".new", file)) }},
		{"removed and recreated", func() { requireNoError(t, os.RemoveAll(root)); writeFile(t, file, "3") }},
		{"its directory replaced", func() {
			requireNoError(t, os.Rename(filepath.Join(root, "a"), filepath.Join(root, "old")))
			writeFile(t, file, "4")
		}},
	} {
		step.do()
		waitForChange(step.name, func(c Change) bool { return c.NeedsFullRescan || slices.Contains(c.Files, file) })
		later := filepath.Join(filepath.Dir(file), step.name)
		writeFile(t, later, "")
		waitForChange("a later file, once "+step.name, func(c Change) bool {
			if c.NeedsFullRescan { // the file may have been written before the new watches were added
				writeFile(t, later, "again")
			}
			return slices.Contains(c.Files, later)
		})
	}
}

func TestWatchIgnoresSiblingsAndHiddenFiles(t *testing.T) {
	root := filepath.Join(t.TempDir(), ".teddy")
	writeFile(t, filepath.Join(root, ".runtime", "log"), "")
	waitForChange := startWatching(t, root)
	for _, file := range []string{".runtime/log", ".plan.md.swp", "../main.go", "plan.md"} {
		writeFile(t, filepath.Join(root, file), "text")
	}
	waitForChange("the plan", func(c Change) bool {
		if c.NeedsFullRescan || !slices.Equal(c.Files, []string{filepath.Join(root, "plan.md")}) {
			t.Errorf("got %+v", c)
		}
		return true
	})
}
