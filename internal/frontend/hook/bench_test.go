//go:build unix

package hook

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"teddy/internal/testutil/plantest"
)

type benchProject struct {
	*testing.B
	binDir, dir string
}

func (b benchProject) writeFile(file, text string) {
	path := filepath.Join(b.dir, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		b.Fatal(err)
	} else if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
}

// runCommand returns the output of argv and its CPU time.
func (b benchProject) runCommand(stdin string, argv ...string) (string, time.Duration) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin = b.dir, strings.NewReader(stdin)
	cmd.Env = append(plantest.IsolatedEnv(b.binDir), "PATH="+b.binDir+":"+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%q: %v\n%s", argv, err, out)
	}
	return string(out), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// BenchmarkHook runs the built binary alternately with an empty Go program. It reports the median CPU time, which
// other load affects less than wall time, and its ratio to that of the empty program.
func BenchmarkHook(t *testing.B) {
	binDir := t.TempDir()
	benchProject{t, binDir, binDir}.writeFile("empty.go", "package main\n\nfunc main() {}\n")
	for name, source := range map[string]string{"teddy": "teddy/cmd/teddy", "empty": binDir + "/empty.go"} {
		build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binDir+"/"+name, source)
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	for _, planCount := range []int{10, 10000} {
		b := benchProject{t, binDir, t.TempDir()}
		for n := range planCount {
			id := fmt.Sprintf("%02d-%02d", n/10+1, n%10+1)
			b.writeFile(plantest.Path(id), plantest.Plan(id, ":1:a.go", ":2:b.go", ":3:c.go"))
			b.writeFile(strings.Replace(plantest.Path(id), "PLAN", "SUMMARY", 1), "# Summary\n")
		}
		b.runCommand("", "sh", "-ec",
			"git init -q -b main; teddy init --claude; git add -A; git -c gc.auto=0 commit -qm Start")
		b.measureHooks(fmt.Sprint("idle/plans=", planCount), "No plan is open", "")
		id := fmt.Sprintf("%02d-01", planCount/10+1)
		b.writeFile(plantest.Path(id), plantest.Plan(id, "api:1:a.go", "ui:1:b.go", "api:2:c.go", "protect=keep.txt"))
		b.runCommand("", "sh", "-ec", "teddy approve --yes; teddy apply; TEDDY_SESSION=claude_s teddy task claim")
		b.measureHooks(fmt.Sprint("applying/plans=", planCount), "applying", "DO NOT CHANGE")
		b.runCommand("", "git", "gc", "--quiet")
		b.measureHooks(fmt.Sprint("packed/plans=", planCount), "applying", "DO NOT CHANGE")
	}
}

func (b benchProject) measureHooks(name, expectedState, expectedDenial string) {
	const payload = `{"session_id": "s", "prompt": "go on", ` +
		`"tool_name": "Write", "tool_input": {"file_path": "keep.txt", "content": "x"}}`
	for _, hook := range [][2]string{
		{"prompt", expectedState}, {"pre-tool", expectedDenial}, {"session-start", expectedState},
	} {
		b.Run(name+"/"+hook[0], func(t *testing.B) {
			b := benchProject{t, b.binDir, b.dir}
			var hookTimes, emptyTimes []time.Duration
			for t.Loop() {
				out, cpuTime := b.runCommand(payload, b.binDir+"/teddy", "hook", hook[0], "--platform", "claude")
				if !strings.Contains(out, hook[1]) {
					t.Fatal(out)
				}
				_, emptyTime := b.runCommand(payload, b.binDir+"/empty")
				hookTimes, emptyTimes = append(hookTimes, cpuTime), append(emptyTimes, emptyTime)
			}
			median := func(durations []time.Duration) float64 {
				return slices.Sorted(slices.Values(durations))[len(durations)/2].Seconds() * 1000
			}
			t.ReportMetric(0, "ns/op")
			t.ReportMetric(median(hookTimes), "cpu-ms")
			t.ReportMetric(median(hookTimes)/median(emptyTimes), "×empty")
		})
	}
}
