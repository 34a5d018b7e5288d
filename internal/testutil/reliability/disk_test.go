//go:build unix

package reliability

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func findScenario(name string) scenario {
	scenarios := listScenarios()
	return scenarios[slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })]
}

func TestStaleGitLockIsReportedAndNeverRemoved(t *testing.T) {
	for _, lock := range []string{".git/index.lock", ".git/refs/heads/main.lock"} {
		t.Run(lock, func(t *testing.T) {
			t.Parallel()
			harness := newCrashHarness(t, findScenario("unify"))
			harness.restore()
			harness.write(lock, "someone's")
			if out, ok := harness.runScript(
				unifyCommand,
			); ok || !strings.Contains(out, "error[git-locked]") ||
				harness.read(lock) != "someone's" {
				t.Fatalf("got:\n%s", out)
			}
			harness.assertRerunRecovers("after a stale " + lock)
		})
	}
}

// A random kill rarely occurs between the first few files that `git worktree add` writes.
func TestIncompleteWorktreeIsRecreated(t *testing.T) {
	for name, damage := range map[string]string{
		"only gitdir":     "rm HEAD commondir $dir/.git",
		"empty .git":      "rm HEAD commondir; : >$dir/.git",
		"no commondir":    "rm commondir",
		"empty commondir": ": >commondir",
		"no HEAD":         "rm HEAD",
		"empty HEAD":      ": >HEAD",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newTestRepo(t)
			r.writeDraft("01-01", "api:1:a.txt", "ui:1:b.txt")
			r.mustRunScript("teddy approve --yes && teddy apply")
			for _, role := range []string{"api", "ui"} {
				r.mustRunScript(
					fmt.Sprintf(
						"dir=%s; git worktree remove -f $dir; git worktree add -q --lock --no-checkout $dir teddy/01-01/%s",
						r.readStatus().Worktrees[role],
						role,
					),
				)
			}
			r.mustRunScript(
				"for admin in $PWD/.git/worktrees/*; do cd $admin; dir=$(dirname $(cat gitdir)); " + damage + "; done",
			)
			r.mustRunScript("teddy apply")
			r.write(r.readStatus().Worktrees["api"]+"/a.txt", "a\n")
			r.mustRunScript("teddy task done 1 && git fsck")
			if list := r.mustRunScript("git worktree list"); strings.Count(list, "\n") != 3 {
				t.Errorf("the worktrees are:\n%s", list)
			}
		})
	}
}

// newTmpfsHarness sets up the scenario name on its own 16 MB tmpfs. Mounting requires root.
func newTmpfsHarness(t *testing.T, name string) *crashHarness {
	t.Helper()
	dir := t.TempDir()
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=16m", "none", dir).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a tmpfs here: %s", out)
	}
	t.Cleanup(func() { _ = exec.Command("umount", dir).Run() })
	harness := newCrashHarnessIn(t, newTestRepoIn(t, dir), findScenario(name))
	harness.restore()
	return harness
}

func TestAFullDiskLosesNothing(t *testing.T) {
	for _, name := range []string{"approve", "task done", "unify", "rollback"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness, failures := newTmpfsHarness(t, name), 0
			for _, freeSpace := range []string{"0", "8K", "40K"} {
				harness.restore()
				harness.runScript(
					`head -c ` + freeSpace + ` /dev/zero > "$TEST_DIR/spare"; ` +
						`cat /dev/zero > "$TEST_DIR/filler"; rm "$TEST_DIR/spare"`,
				)
				if _, ok := harness.runScript(harness.scenario.command); !ok {
					failures++
				}
				if err := os.Remove(harness.dir + "/filler"); err != nil {
					t.Fatal(err)
				}
				harness.assertRerunRecovers("with " + freeSpace + " free")
			}
			if failures == 0 {
				t.Error("no command failed, expected at least one on a full disk")
			}
		})
	}
}

func TestReadOnlyDirectoryLosesNothing(t *testing.T) {
	for _, name := range []string{"approve", "unify", "rollback"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness := newTmpfsHarness(t, name)
			harness.mustRunScript("mount --bind .teddy/phases .teddy/phases && mount -o remount,bind,ro .teddy/phases")
			out, ok := harness.runScript(harness.scenario.command)
			harness.mustRunScript("teddy status && umount .teddy/phases")
			if ok {
				t.Fatalf("the command succeeded, expected a failure:\n%s", out)
			}
			harness.assertRerunRecovers("after a read-only directory")
		})
	}
}
