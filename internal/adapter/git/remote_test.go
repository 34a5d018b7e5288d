package git

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"teddy/internal/adapter/process"
	"teddy/internal/testutil/plantest"
)

// newRepoWithBaseCommit creates a repository with one commit and runs script in it. It isolates git from the user's
// configuration for the rest of the test.
func newRepoWithBaseCommit(t *testing.T, script string) *Repo {
	t.Helper()
	for _, entry := range plantest.IsolatedEnv(t.TempDir()) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	cmd := exec.Command("bash", "-ec", "git init -qb main; echo old >a; git add a; git commit -qm Base\n"+script)
	cmd.Dir, cmd.Env = t.TempDir(), Environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return Open(cmd.Dir)
}

func TestHungRemoteTimesOut(t *testing.T) {
	r := newRepoWithBaseCommit(t, `git init -q --bare hung.git; git remote add origin ./hung.git
		git config remote.origin.uploadpack 'sleep 600 #'; git config remote.origin.receivepack 'sleep 600 #'`)
	t.Setenv("HUNG_REMOTE", r.Dir)
	defer func(original time.Duration) { remoteTimeout = original }(remoteTimeout)
	remoteTimeout = 50 * time.Millisecond
	_, listErr := r.Fetch(t.Context(), "origin", "main")
	errorsByCommand := map[string]error{
		"ls-remote": listErr, "fetch": r.exec(t.Context(), "fetch", "origin"),
		"push": r.Push(t.Context(), "origin", "main", "HEAD", ""),
	}
	for command, err := range errorsByCommand {
		if err == nil || !strings.Contains(err.Error(), "git "+command+" did not finish within") {
			t.Errorf("%s: %v", command, err)
		}
	}
	for deadline := time.Now().Add(30 * time.Second); runtime.GOOS == "linux"; time.Sleep(10 * time.Millisecond) {
		if remaining := process.FindByEnvEntry("HUNG_REMOTE=" + r.Dir); len(remaining) == 0 {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("still running: %v", remaining)
		}
	}
}

func TestHungSubmoduleTimesOut(t *testing.T) {
	r := newRepoWithBaseCommit(t, `git config --global protocol.ext.allow always
		git config --file .gitmodules submodule.lib.path lib; git config --file .gitmodules submodule.lib.url 'ext::sleep 600'
		git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib`)
	defer func(original time.Duration) { remoteTimeout = original }(remoteTimeout)
	remoteTimeout = 50 * time.Millisecond
	if err := r.UpdateSubmodules(
		t.Context(),
	); err == nil ||
		!strings.Contains(err.Error(), "git submodule did not finish within") {
		t.Error(err)
	}
}

func TestLandedDetectsSquashWithLaterEdits(t *testing.T) {
	r := newRepoWithBaseCommit(t, `
		git switch -qc work; echo one >a; git commit -qam One; echo two >a; git commit -qam Two
		git switch -qc more; echo new >b; git add b; git commit -qm More
		git switch -qc rival main; echo rival >a; git commit -qam Rival
		git switch -q main; git merge -q --squash work; git commit -qm Squash; echo three >a; git commit -qam Later`)
	for branch, expected := range map[string]bool{"work": true, "more": false, "rival": false} {
		if got, err := r.IsLanded(t.Context(), "main", branch); err != nil || got != expected {
			t.Errorf("Landed(%s) = %v, %v; expected %v", branch, got, err, expected)
		}
	}
}
