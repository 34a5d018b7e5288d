//go:build unix

package reliability

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
)

// crashHarness is a scenario that is set up and can be restored and interrupted any number of times.
type crashHarness struct {
	*testRepo
	scenario        scenario
	restore         func()
	mainBefore      string   // the commit of main before the command
	expectedOutcome string   // the outcome of an uninterrupted run
	faultPoints     []string // the command's writes and git calls
	duration        time.Duration
}

func newCrashHarness(t *testing.T, s scenario) *crashHarness {
	t.Helper()
	return newCrashHarnessIn(t, newTestRepo(t), s)
}

func newCrashHarnessIn(t *testing.T, r *testRepo, s scenario) *crashHarness {
	t.Helper()
	s.setUp(r)
	harness := &crashHarness{testRepo: r, scenario: s, restore: r.saveSnapshot(), mainBefore: r.readMainCommit()}
	trace, startTime := filepath.Join(t.TempDir(), "trace"), time.Now()
	r.mustRunScript(s.command, "TEDDY_FAULT_TRACE="+trace)
	harness.duration, harness.expectedOutcome = time.Since(startTime), r.describeOutcome()
	harness.faultPoints = strings.Split(strings.TrimSpace(r.read(trace)), "\n")
	return harness
}

var lockRemovalPattern = regexp.MustCompile(`(?m)^Next: (rm .*\.lock'?)$`)

// assertRerunRecovers reruns the command and checks that the outcome is expectedOutcome. Like a user, it removes a git
// lock file only when teddy's output says to.
func (harness *crashHarness) assertRerunRecovers(faultDescription string) {
	harness.Helper()
	harness.assertInvariants(harness.mainBefore, faultDescription)
	out, ok := harness.runScript(harness.scenario.command)
	for tries := 0; !ok && tries < 5 && lockRemovalPattern.MatchString(out); tries++ {
		harness.mustRunScript(lockRemovalPattern.FindStringSubmatch(out)[1])
		out, ok = harness.runScript(harness.scenario.command)
	}
	if !ok {
		harness.Fatalf("%s, the same command fails:\n%s", faultDescription, out)
	}
	if got := harness.describeOutcome(); got != harness.expectedOutcome {
		harness.Fatalf(
			"%s, the same command has a different outcome:\n%s\n%s", faultDescription, out,
			udiff.Unified("uninterrupted", "interrupted", harness.expectedOutcome, got),
		)
	}
}

func forEachScenario(t *testing.T, test func(index int, harness *crashHarness)) {
	t.Helper()
	for i, s := range listScenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(i, newCrashHarness(t, s))
		})
	}
}

// There is a fault point before each git call, and before and after each write. So every operation has one on each
// side, except the last git call, whose end is equivalent to an uninterrupted run.
func TestCrashOrFullDiskAtEveryStep(t *testing.T) {
	forEachScenario(t, func(index int, harness *crashHarness) {
		faultCount := 0
		for n := 1 + (index+int(*seed))%min(*stride, len(harness.faultPoints)); n <= len(harness.faultPoints); n += *stride {
			for _, fault := range []string{"KILL", "FULL"} {
				if fault == "FULL" && *stride > 1 && faultCount%4 != 1 {
					continue
				}
				harness.restore()
				harness.runScript(harness.scenario.command, fmt.Sprintf("TEDDY_FAULT_%s=%d", fault, n))
				harness.assertRerunRecovers(fmt.Sprintf("after %s at point %d (%s)", fault, n, harness.faultPoints[n-1]))
				faultCount++
			}
		}
		harness.Logf("%d interruptions at %d points", faultCount, len(harness.faultPoints))
	})
}

// The whole process group is killed, including git, as in a power failure.
func TestKillAtRandomMoments(t *testing.T) {
	scenarios := listScenarios()
	for i, s := range scenarios {
		killCount := (*kills + len(scenarios) - 1 - (i+int(*seed)+7)%len(scenarios)) / len(scenarios)
		if killCount == 0 {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			harness, random := newCrashHarness(t, s), rand.New(rand.NewPCG(*seed, uint64(i)))
			for killed := 0; killed < killCount; {
				harness.restore()
				cmd := harness.newCommand("exec " + s.command)
				cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				delay := time.Duration(random.Int64N(int64(harness.duration)))
				time.Sleep(delay)
				_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
				if cmd.Wait() == nil {
					harness.duration = delay + time.Millisecond // the command finished first, so this kill is not counted
					continue
				}
				killed++
				harness.assertRerunRecovers(fmt.Sprintf("killed after %s", delay))
			}
			t.Logf("%d kills", killCount)
		})
	}
}
