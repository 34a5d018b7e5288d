package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases/project"
)

// testCheckout is a project in which a test runs real teddy processes.
type testCheckout struct {
	dir           string
	env           []string
	processExited chan struct{} // receives a value when a process exits
}

func (c testCheckout) runProgram(program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	out, err := cmd.CombinedOutput()
	select {
	case c.processExited <- struct{}{}:
	default:
	}
	if err != nil {
		err = fmt.Errorf("%s %q: %w\n%s", program, args, err, out)
	}
	return out, err
}

func (c testCheckout) mustRunScript(tb testing.TB, script string) []byte {
	tb.Helper()
	out, err := c.runProgram("sh", "-ec", script)
	if err != nil {
		tb.Fatal(err)
	}
	return out
}

func newTestCheckout(tb testing.TB) testCheckout {
	tb.Helper()
	c := testCheckout{
		tb.TempDir(),
		append(plantest.IsolatedEnv(tb.TempDir()), "PATH="+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"),
		make(chan struct{}, 1),
	}
	c.mustRunScript(tb, "git init -q -b main; git commit -q --allow-empty -m Start; teddy init")
	return c
}

// runWorker claims and finishes tasks as the holder name until none is ready, and returns the IDs of those it finished.
func (c testCheckout) runWorker(name string) (finished []int, err error) {
	for {
		out, err := c.runProgram("teddy", "task", "claim", "--as", name, "--json")
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitNothingReady {
			return finished, nil
		}
		var claim struct {
			ID       int
			Worktree string
		}
		if err = errors.Join(err, json.Unmarshal(out, &claim)); err != nil {
			return finished, err
		}
		if err := os.WriteFile(filepath.Join(claim.Worktree, fmt.Sprint(claim.ID, ".txt")), []byte(name), 0o666); err != nil {
			return finished, err
		}
		if _, err := c.runProgram("teddy", "task", "done", fmt.Sprint(claim.ID), "--as", name); err != nil {
			return finished, err
		}
		finished = append(finished, claim.ID)
	}
}

// simulateEditor appends a line to the plan at path after each process exit, starting from a copy that is stale by
// then, and returns the number of saves. Process exits pace it, so it starves no process on a slow machine.
func (c testCheckout) simulateEditor(path string, stop <-chan struct{}) (saveCount int, err error) {
	for ; ; saveCount++ {
		text, err := os.ReadFile(path)
		// Wait for the previous save: teddy may have overwritten it, detected that, and still be restoring it.
		previousLine, deadline := fmt.Appendf(nil, "\nLine %d.\n", saveCount-1), time.Now().Add(time.Minute)
		for ; err == nil && saveCount > 0 && !bytes.Contains(text, previousLine); text, err = os.ReadFile(path) {
			if time.Sleep(time.Millisecond); time.Now().After(deadline) {
				return saveCount, fmt.Errorf("save %d is lost", saveCount-1)
			}
		}
		if err != nil {
			return saveCount, err
		}
		select {
		case <-stop:
			return saveCount, nil
		case <-c.processExited:
			time.Sleep(time.Duration(saveCount%8) * time.Millisecond) // vary the delay, to race with the next write
		}
		text = fmt.Appendf(text, "\nLine %d.\n", saveCount)
		if saveCount%2 == 0 {
			err = os.WriteFile(path, text, 0o666)
		} else {
			err = errors.Join(os.WriteFile(path+".tmp", text, 0o666), os.Rename(path+".tmp", path))
		}
		if err != nil {
			return saveCount, err
		}
	}
}

func TestConcurrentWorkersWithWatcherAndEditor(t *testing.T) {
	const workerCount, roleCount, taskCount = 64, 12, 24
	c := newTestCheckout(t)
	var specs []string
	for id := 1; id <= taskCount; id++ {
		specs = append(specs, fmt.Sprintf("role%d:1:%d.txt", id%roleCount, id))
	}
	store, path := mdstate.Store{Root: c.dir}, plantest.Path("01-01")
	if err := store.Write(path, []byte(plantest.Plan("01-01", specs...))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.mustRunScript(t, "teddy watch --stop") })
	c.mustRunScript(t, "teddy approve --yes; teddy apply; teddy watch --detach")

	var editor, workerGroup sync.WaitGroup
	var saveCount int
	stop, finished, errs := make(chan struct{}), make([][]int, workerCount), make([]error, workerCount+1)
	editor.Go(func() { saveCount, errs[workerCount] = c.simulateEditor(store.Abs(path), stop) })
	for i := range workerCount {
		workerGroup.Go(func() {
			note := func() error { _, err := c.runProgram("teddy", "note", fmt.Sprintf("Note %d.", i)); return err }
			work := func() (err error) { finished[i], err = c.runWorker(fmt.Sprint("worker", i)); return err }
			if i%2 == 0 {
				errs[i] = errors.Join(note(), work())
			} else {
				errs[i] = errors.Join(work(), note())
			}
		})
	}
	workerGroup.Wait()
	close(stop)
	editor.Wait()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}

	// Only the watcher can restore the stamps that the last stale save removed.
	var plan *planfile.Plan
	var state []byte
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		src, _ := store.Read(path)
		state, _ = store.Read(mdstate.StateFile)
		if plan = planfile.Parse(path, src); plan.Progress.Settled && strings.Contains(string(state), "ready for UNIFY") {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the plan is not settled:\n%s\n%s", src, state)
		}
	}
	finishedCount := 0
	for i := range workerCount {
		if n := strings.Count(string(state), fmt.Sprintf("Note %d.", i)); n != 1 {
			t.Errorf("note %d occurs %d times in STATE.md, expected 1", i, n)
		}
		for _, id := range finished[i] {
			stamp, name := plan.Progress.Task(id), fmt.Sprint("worker", i)
			committed, err := project.New(c.dir).Repo.ReadFile(t.Context(), stamp.Commit, fmt.Sprint(id, ".txt"))
			if finishedCount++; err != nil || stamp.Holder != name || string(committed) != name {
				t.Errorf("%s finished task %d, but its stamp is %+v and its file says %q (%v)", name, id, stamp, committed, err)
			}
		}
	}
	if finishedCount != taskCount {
		t.Errorf("%d tasks were finished, expected %d", finishedCount, taskCount)
	}
	for line := range saveCount {
		if !strings.Contains(string(plan.Src), fmt.Sprintf("\nLine %d.\n", line)) {
			t.Errorf("save %d of %d is lost", line, saveCount)
		}
	}
	log, _ := store.Read(mdstate.RuntimeDir + "/watch.log")
	if saveCount == 0 || strings.ContainsAny(string(log), "✗→") || strings.Contains(string(log), "amending") {
		t.Errorf("after %d saves the watcher logged a request, a failure or a partly written file:\n%s", saveCount, log)
	}
}
