package main

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// job is a process to time.
type job struct {
	label          string
	dir            string
	env            []string
	argv           []string
	stdin          string
	expectedOutput string // a required substring of the output, so that a no-op is not timed
	reset          func()

	durations []time.Duration
}

// testProject is a project to run jobs in.
type testProject struct {
	*bench
	label, root string
}

func (b *bench) testProject(label, name string) testProject {
	p := testProject{b, label, filepath.Join(b.dir, name)}
	panicOnError(os.MkdirAll(p.root, 0o777))
	p.runScript("git init -q -b main && git config gc.auto 0")
	return p
}

func (p testProject) job(expectedOutput string, argv ...string) *job {
	return &job{label: p.label, dir: p.root, env: p.env, argv: argv, expectedOutput: expectedOutput}
}

func (p testProject) runScript(script string) { p.job("", "bash", "-ec", script).run() }

func (p testProject) write(file, text string) {
	path := filepath.Join(p.root, file)
	panicOnError(os.MkdirAll(filepath.Dir(path), 0o777))
	panicOnError(os.WriteFile(path, []byte(text), 0o666))
}

func (p testProject) read(file string) string {
	return string(must(os.ReadFile(filepath.Join(p.root, file))))
}

func (j *job) withStdin(stdin string) *job {
	j.stdin = stdin
	return j
}

func (j *job) withReset(reset func()) *job {
	j.reset = reset
	return j
}

func (j *job) runCommand(argv []string) (string, time.Duration, error) {
	if j.reset != nil {
		j.reset()
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	var out bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.Stdin = j.dir, j.env, &out, &out, strings.NewReader(j.stdin)
	startTime := time.Now()
	err := cmd.Run()
	return out.String(), time.Since(startTime), err
}

func (j *job) run() time.Duration {
	out, elapsed, err := j.runCommand(j.argv)
	if err != nil || !strings.Contains(out, j.expectedOutput) {
		log.Panicf("%s in %s: %v; expected output containing %q:\n%.2000s", j.argv, j.dir, err, j.expectedOutput, out)
	}
	return elapsed
}

func (j *job) measurePeakMB() float64 {
	out, _, err := j.runCommand(append([]string{"peak"}, j.argv...))
	panicOnError(err)
	return must(strconv.ParseFloat(strings.TrimSpace(out), 64)) / 1024
}

func (j *job) median() time.Duration { return median(j.durations) }

func median(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}

// measureInterleaved times jobs alternately after a warm-up, so that a load spike affects all equally. Each job runs
// for about two seconds in total, but 5 to 41 times.
func measureInterleaved(jobs ...*job) {
	runCounts := make([]int, len(jobs))
	for i, j := range jobs {
		runCounts[i] = min(41, max(5, int(2*time.Second/j.run())))
	}
	for round := range 41 {
		for i, j := range jobs {
			if (round+1)*runCounts[i]/41 > round*runCounts[i]/41 {
				j.durations = append(j.durations, j.run())
			}
		}
	}
}

func formatMillis(d time.Duration) string {
	if d < 100*time.Millisecond {
		return strconv.FormatFloat(d.Seconds()*1000, 'f', 1, 64) + " ms"
	}
	return strconv.FormatInt(d.Milliseconds(), 10) + " ms"
}

func formatRatio(a, b time.Duration, digits int) string {
	return strconv.FormatFloat(float64(a)/float64(b), 'f', digits, 64) + "×"
}
