//go:build unix

package reliability

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teddy/internal/testutil/plantest"
	"teddy/phases/status"
)

var (
	stride = flag.Int("stride", 12, "crash at every Nth step; 1 for all")
	kills  = flag.Int("kills", 12, "how many times to kill -9 at a random moment")
	steps  = flag.Int("steps", 200, "how many steps the model test takes")
	seed   = flag.Uint64("seed", 1, "the seed of the random tests")
)

// binDir holds teddy, built with fault injection.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "teddy-faults-"); err == nil {
		build := exec.Command("go", "build", "-tags", "faults", "-o", binDir, "teddy/cmd/teddy")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(binDir)
	os.Exit(code)
}

// testRepo is a repository and a home directory in one temporary directory.
type testRepo struct {
	*testing.T
	dir, repo string
}

func newTestRepo(t *testing.T) *testRepo {
	t.Helper()
	return newTestRepoIn(t, t.TempDir())
}

func newTestRepoIn(t *testing.T, parent string) *testRepo {
	t.Helper()
	r := &testRepo{t, filepath.Join(parent, "test"), filepath.Join(parent, "test", "repo")}
	r.write("README.md", "A project.\n")
	r.write(".gitignore", ".env\n")
	r.write(".env", "SECRET=1\n")
	r.mustRunScript("git init -q -b main --template= && git add -A && git commit -qm Start && teddy init")
	return r
}

func (r *testRepo) newCommand(script string, env ...string) *exec.Cmd {
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir = r.repo
	cmd.Env = append(
		append(plantest.IsolatedEnv(filepath.Join(r.dir, "home")), "TEST_DIR="+r.dir, "PATH="+binDir+":"+os.Getenv("PATH")),
		env...)
	return cmd
}

// runScript runs a script in the repository, and returns its output and whether it succeeded.
func (r *testRepo) runScript(script string, env ...string) (string, bool) {
	out, err := r.newCommand(script, env...).CombinedOutput()
	return string(out), err == nil
}

func (r *testRepo) mustRunScript(script string, env ...string) string {
	r.Helper()
	out, ok := r.runScript(script, env...)
	if !ok {
		r.Fatalf("%s failed:\n%s", script, out)
	}
	return out
}

func (r *testRepo) resolvePath(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(r.repo, file)
}

func (r *testRepo) write(file, text string) {
	r.Helper()
	if err := os.MkdirAll(filepath.Dir(r.resolvePath(file)), 0o777); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(r.resolvePath(file), []byte(text), 0o666); err != nil {
		r.Fatal(err)
	}
}

func (r *testRepo) read(file string) string {
	text, _ := os.ReadFile(r.resolvePath(file))
	return string(text)
}

func (r *testRepo) replace(file, old, replacement string) {
	r.Helper()
	if !strings.Contains(r.read(file), old) {
		r.Fatalf("%s does not contain %q:\n%s", file, old, r.read(file))
	}
	r.write(file, strings.Replace(r.read(file), old, replacement, 1))
}

func (r *testRepo) writeDraft(id string, specs ...string) {
	r.Helper()
	r.write(plantest.Path(id), plantest.Plan(id, specs...))
}

func (r *testRepo) readStatus() status.Status {
	r.Helper()
	var status status.Status
	if err := json.Unmarshal([]byte(r.mustRunScript("exec teddy status --json")), &status); err != nil {
		r.Fatal(err)
	}
	return status
}

// saveSnapshot copies the test directory, and returns a function that restores the copy at the same path.
func (r *testRepo) saveSnapshot() (restore func()) {
	r.Helper()
	saved := filepath.Join(r.TempDir(), "saved")
	r.mustRunScript(`cp -Rp "$TEST_DIR" "$SAVED"`, "SAVED="+saved)
	return func() {
		r.Helper()
		r.mustRunScript(`cd / && rm -rf "$TEST_DIR" && cp -Rp "$SAVED" "$TEST_DIR"`, "SAVED="+saved)
	}
}
