package watch

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate"
	"teddy/phases/reconcile"
)

// watcherFixture is the built binary watching a project of planCount plans, ten per phase. All but the last ten
// plans have a SUMMARY.
type watcherFixture struct {
	*testing.B
	store  mdstate.Store
	pid    int
	events *json.Decoder
}

var planCount = flag.Int("plans", 1000, "the size of the project that BenchmarkSave watches, a multiple of 10")

func newWatcherFixture(b *testing.B, program string) *watcherFixture {
	b.Helper()
	r := &watcherFixture{B: b, store: mdstate.Store{Root: b.TempDir()}}
	env := append(plantest.IsolatedEnv(b.TempDir()), "PATH="+os.Getenv("PATH"), "TEDDY="+program)
	shell := func(script string) *exec.Cmd {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env, cmd.Stderr = r.store.Root, env, os.Stderr
		return cmd
	}
	requireNoError(b, shell(`git init -q -b main; "$TEDDY" init`).Run())
	for i := range *planCount {
		id := fmt.Sprintf("%02d-%02d", i/10+1, i%10+1)
		file := r.store.PlanFileAt(plantest.Path(id))
		writeFile(b, r.store.Abs(file.Path),
			plantest.Plan(id, "api:1:a.go", "api:2:b.go", "ui:1:c.ts", "ui:2:d.ts", "docs:3:e.md"))
		if i < *planCount-10 {
			writeFile(b, r.store.Abs(file.SummaryPath()), "Done.\n")
		}
	}
	requireNoError(b, shell(`"$TEDDY" sync; git add -A; git commit -qm Start`).Run())
	watcher := shell(`exec "$TEDDY" watch --json`)
	out, err := watcher.StdoutPipe()
	requireNoError(b, err)
	requireNoError(b, watcher.Start())
	b.Cleanup(func() { _, _ = watcher.Process.Kill(), watcher.Wait() })
	r.pid, r.events = watcher.Process.Pid, json.NewDecoder(out)
	r.waitForEvent(reconcile.Ready, "")
	return r
}

func (r *watcherFixture) waitForEvent(kind reconcile.Kind, file string) {
	for {
		var event reconcile.Event
		requireNoError(r, r.events.Decode(&event))
		if event.Kind == reconcile.Failed {
			r.Fatal(event.Message)
		} else if event.Kind == kind && event.File == file {
			return
		}
	}
}

// toggleText replaces a with b in file, or b with a if file does not contain a.
func (r *watcherFixture) toggleText(file, a, b string) {
	src, err := r.store.Read(file)
	requireNoError(r, err)
	if !strings.Contains(string(src), a) {
		a, b = b, a
	}
	writeFile(r, r.store.Abs(file), strings.Replace(string(src), a, b, 1))
}

// sumProcValues sums the number after label over the files in /proc/PID that match pattern.
func (r *watcherFixture) sumProcValues(pattern, label string) (sum float64) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", r.pid, pattern))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		_, rest, _ := strings.Cut(string(text), label)
		var value float64
		_, err := fmt.Sscan(rest, &value)
		requireNoError(r, err)
		sum += value
	}
	return sum
}

// BenchmarkSave measures the latency from the start of a save to its final event, and the watcher's memory.
func BenchmarkSave(b *testing.B) {
	program := filepath.Join(b.TempDir(), "teddy")
	build := exec.Command("go", "build", "-o", program, "teddy/cmd/teddy")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	requireNoError(b, build.Run())
	benchPlan := plantest.Path(fmt.Sprintf("%02d-01", *planCount/10))
	for _, save := range []struct {
		name, file, a, b string
		finalEvent       reconcile.Kind
		eventFile        string
	}{
		{"lint", benchPlan, "Write some files.", "Write other files.", reconcile.Linted, benchPlan},
		{"approve-withdraw", benchPlan, "[ ] Approved", "[x] Approved", reconcile.PlanStateChanged, benchPlan},
		{"refuse", benchPlan, "[ ] Unified", "[x] Unified", reconcile.Refused, benchPlan},
		{"repair-state", mdstate.StateFile, "PLAN created", "UNIFY complete", reconcile.Repaired, mdstate.StateFile},
	} {
		b.Run(save.name, func(b *testing.B) {
			r := newWatcherFixture(b, program)
			var latencies []time.Duration
			var resident []float64
			for b.Loop() {
				startTime := time.Now()
				r.toggleText(save.file, save.a, save.b)
				r.waitForEvent(save.finalEvent, save.eventFile)
				latencies = append(latencies, time.Since(startTime))
				resident = append(resident, r.sumProcValues("status", "VmRSS:")/1024)
			}
			slices.Sort(latencies)
			b.ReportMetric(latencies[len(latencies)*95/100].Seconds()*1000, "p95-ms")
			b.ReportMetric(r.sumProcValues("status", "VmHWM:")/1024, "peak-MB")
			b.ReportMetric(r.sumProcValues("status", "RssAnon:")/1024, "private-MB")
			if tenth := len(resident) / 10; tenth > 0 { // from the second tenth of the saves to the last
				b.ReportMetric(slices.Max(resident[len(resident)-tenth:])-slices.Max(resident[tenth:2*tenth]), "growth-MB")
			}
		})
	}
	b.Run("idle", func(b *testing.B) {
		r := newWatcherFixture(b, program)
		time.Sleep(time.Second)
		before := r.sumProcValues("task/*/schedstat", "")
		for b.Loop() {
			time.Sleep(100 * time.Millisecond)
		}
		b.ReportMetric((r.sumProcValues("task/*/schedstat", "")-before)/1e6/b.Elapsed().Seconds(), "cpu-ms/s")
	})
}
