package install

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"testing"
)

// After a kill before or after any write, no file is partially written, and rerunning the command completes it.
func TestKilledAtEveryWrite(t *testing.T) {
	teddy := filepath.Join(t.TempDir(), "teddy.exe")
	build := exec.Command("go", "build", "-tags", "faults", "-o", teddy, "teddy/cmd/teddy")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	newProject := func() string {
		return newRoot(t, map[string]string{
			".trellis/workflow.md": "", ".claude/settings.json": "{ // mine\n  \"hooks\": {}\n}\n",
		})
	}
	run := func(root, command string, killPoint int) error {
		cmd := exec.Command(teddy, "-C", root, command, "--claude")
		cmd.Env = []string{fmt.Sprint("TEDDY_FAULT_KILL=", killPoint)}
		return cmd.Run()
	}
	root := newProject()
	original := snapshotTree(t, root)
	if err := run(root, "install", 0); err != nil {
		t.Fatal(err)
	}
	installed := snapshotTree(t, root)

	killCount := 0
	for point, killed := 1, true; killed; point++ {
		root, killed = newProject(), false
		for _, step := range []struct {
			command  string
			expected map[string]string
		}{{"install", installed}, {"uninstall", original}} {
			if run(root, step.command, point) != nil {
				killed, killCount = true, killCount+1
			}
			for file, text := range snapshotTree(t, root) {
				if _, isInstalled := installed[file]; isInstalled && text != installed[file] && text != original[file] {
					t.Fatalf("%s, killed at point %d, left %s partially written", step.command, point, file)
				}
			}
			if err := run(root, step.command, 0); err != nil || !maps.Equal(snapshotTree(t, root), step.expected) {
				t.Fatalf("after a kill at point %d, %s produces a different tree: %v\n%q",
					point, step.command, err, snapshotTree(t, root))
			}
		}
	}
	if t.Logf("%d kills", killCount); killCount < 45 {
		t.Errorf("expected at least 45 kills, got %d", killCount)
	}
}
