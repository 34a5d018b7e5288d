//go:build unix

package reliability

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases"
)

// model is the specified behaviour of one plan with three tasks, where task 3 depends on 1 and 2. It shares no code
// with teddy.
type model struct {
	id              string
	solo            bool
	approvedVersion string // the version of the text that was approved; "" for none
	currentVersion  string
	started         bool
	closed          phases.State
	tasks           [3]planfile.TaskStatus
	onOtherBranch   bool // the checkout is not on the plan's branch
	rolledBack      bool // unified before, and since rolled back
	hasUserCommit   bool // the user has committed since the last unify or rollback
	undoable        bool
	beforeRollback  snapshot // as it was before the last rollback
}

type snapshot struct {
	tasks         [3]planfile.TaskStatus
	hasUserCommit bool
}

func (m *model) isReady(i int) bool {
	first, second := m.tasks[0] == planfile.Done, m.tasks[1] == planfile.Done
	return m.tasks[i] == planfile.Pending && [3]bool{true, first || !m.solo, first && second}[i]
}

func (m *model) state() phases.State {
	switch {
	case m.closed != "":
		return m.closed
	case !m.started && m.approvedVersion != m.currentVersion:
		return phases.Draft
	case !m.started:
		return phases.Approved
	case m.approvedVersion != m.currentVersion && !m.onOtherBranch:
		return phases.Amending
	case m.isReady(0) || m.isReady(1) || m.isReady(2) || slices.Contains(m.tasks[:], planfile.Running):
		return phases.Applying
	}
	return phases.Applied
}

// isMutableInState reports whether the plan is in one of the states, on a branch where it may be changed.
func (m *model) isMutableInState(states ...phases.State) bool {
	return slices.Contains(states, m.state()) && (!m.onOtherBranch || !m.started)
}

// randomWalk is one random sequence of commands, hand edits, commits, branch switches and crashes.
type randomWalk struct {
	*testRepo
	model
	random           *rand.Rand
	planCount        int
	versionCount     int
	history          []string
	approvedVersions map[string]bool // the versions that the user approved
	stampedCommits   map[string]bool // every commit that a stamp has named
	userNotes        []string        // what the user wrote in STATE.md
	commits          []string        // the ids of the user's commits
	branch           string          // the branch to switch back to
}

func TestRandomSequencesFollowTheModel(t *testing.T) {
	const length = 100
	for n := range (*steps + length - 1) / length {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			t.Parallel()
			w := &randomWalk{
				testRepo:         newTestRepo(t),
				random:           rand.New(rand.NewPCG(*seed, uint64(n))),
				approvedVersions: map[string]bool{},
				stampedCommits:   map[string]bool{},
			}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("model: %+v\nsteps:\n%s", w.model, strings.Join(w.history[max(0, len(w.history)-30):], "\n"))
				}
			})
			if n%4 == 3 {
				w.mustRunScript("echo .teddy/ >> .gitignore && git commit -qam Ignore")
			}
			w.newPlan()
			for range length {
				w.step()
				w.assertMatchesModel()
			}
			w.checkInvariants()
		})
	}
}

func (w *randomWalk) newPlan() {
	w.planCount++
	pending := [3]planfile.TaskStatus{planfile.Pending, planfile.Pending, planfile.Pending}
	w.model = model{id: fmt.Sprintf("01-%02d", w.planCount), solo: w.random.IntN(3) == 0, tasks: pending}
	w.currentVersion = w.id + "v0."
	var specs []string
	for i, role := range []string{"a", "b", "a"} {
		if w.solo {
			role = ""
		}
		specs = append(specs, fmt.Sprintf("%s:%d:%s:grep -qx good %[3]s", role, 1+i/2, w.taskFile(i)))
	}
	w.writeDraft(w.id, append(specs, `check=echo `+w.currentVersion+` >> "$TEST_DIR/ran"`)...)
	w.history = append(w.history, fmt.Sprintf("draft %s solo=%v", w.id, w.solo))
}

func (w *randomWalk) taskFile(task int) string { return fmt.Sprintf("%s-%d.txt", w.id, task+1) }

// runAndExpect runs command, which must succeed if and only if allowed is true. One time in six, a killed run precedes
// it.
func (w *randomWalk) runAndExpect(allowed bool, command string) bool {
	w.Helper()
	if w.history = append(w.history, command); w.random.IntN(6) == 0 && !strings.Contains(command, "claim") {
		point := fmt.Sprint("TEDDY_FAULT_KILL=", 1+w.random.IntN(1+w.random.IntN(90)))
		w.history[len(w.history)-1] += " # first with " + point
		w.runScript(command, point)
	}
	out, ok := w.runScript(command)
	if ok != allowed {
		w.Fatalf("%s: succeeded = %v, but the model expects %v\n%s", command, ok, allowed, out)
	}
	if !ok && !strings.Contains(out, "\nNext: ") {
		w.Fatalf("%s is refused with no next command:\n%s", command, out)
	}
	return ok
}

func (w *randomWalk) step() {
	task := w.random.IntN(3)
	if w.random.IntN(5) < 2 {
		w.followResume()
		return
	}
	actions := []func(){
		w.approve, w.apply, w.amend, w.unify, w.editPlan, w.tamperWithStamps, w.appendUserNote, w.commit, w.switchBranch,
		func() { w.claim(task) },
		func() { w.finishTask(task, "good") },
		func() { w.finishTask(task, "bad") },
		func() { w.blockOrRelease(task, planfile.Blocked) },
		func() { w.blockOrRelease(task, planfile.Pending) },
		func() { w.retry(task) },
		func() { w.rollback(false) },
		func() { w.rollback(true) },
		w.undo,
	}
	switch {
	case w.random.IntN(60) == 0:
		w.cancel()
	case w.closed == phases.Unified && w.random.IntN(2) == 0:
		w.rollback(w.random.IntN(2) == 0)
	default:
		actions[w.random.IntN(len(actions))]()
	}
}

// followResume runs the next command that `teddy resume` prints, which must succeed.
func (w *randomWalk) followResume() {
	_, next, _ := strings.Cut(w.mustRunScript("exec teddy resume"), "Next: ")
	words := strings.Fields(next)
	task := slices.IndexFunc([]string{"1", "2", "3"}, func(id string) bool { return slices.Contains(words, id) })
	before := w.model
	switch strings.Join(words[:2], " ") + " " + strings.Join(words[2:min(3, len(words))], "") {
	case `teddy plan "TITLE"`:
		if w.onOtherBranch {
			w.switchBranch()
		}
		w.newPlan()
	case "teddy approve " + w.id:
		w.approve()
	case "teddy apply " + w.id:
		if w.onOtherBranch {
			w.switchBranch()
		}
		w.apply()
	case "teddy amend --reason":
		w.amend()
	case "teddy task claim":
		w.claim(slices.IndexFunc([]int{0, 1, 2}, w.isReady))
	case "teddy task done":
		w.finishTask(task, "good")
	case "teddy task retry":
		w.retry(task)
	case "teddy unify " + w.id:
		w.unify()
	default:
		w.runAndExpect(words[0] == "git", next)
		w.onOtherBranch = false
	}
	if w.model == before {
		w.Fatalf("resume suggests %q, which does not change the state", next)
	}
}

func (w *randomWalk) approve() {
	if w.runAndExpect(
		slices.Contains([]phases.State{phases.Draft, phases.Approved, phases.Applying, phases.Applied}, w.state()),
		"teddy approve --yes "+w.id,
	) &&
		!w.started {
		w.approvedVersion, w.approvedVersions[w.currentVersion] = w.currentVersion, true
	}
}

func (w *randomWalk) apply() {
	if w.onOtherBranch && !w.started {
		return // it would correctly start on the other branch
	}
	if w.runAndExpect(w.isMutableInState(phases.Approved, phases.Applying, phases.Applied), "teddy apply "+w.id) {
		w.started = true
	}
}

func (w *randomWalk) amend() {
	unedited := w.state() == phases.Applying || w.state() == phases.Applied
	if w.runAndExpect(unedited || w.isMutableInState(phases.Amending), "teddy amend --yes --reason why "+w.id) &&
		!unedited {
		w.approvedVersion, w.approvedVersions[w.currentVersion], w.undoable = w.currentVersion, true, false
	}
}

func (w *randomWalk) claim(i int) {
	if w.runAndExpect(w.isMutableInState(phases.Applying) && w.isReady(i), fmt.Sprint("teddy task claim ", i+1)) {
		w.tasks[i] = planfile.Running
	}
}

func (w *randomWalk) finishTask(i int, content string) {
	canFinish := w.isMutableInState(phases.Applying, phases.Amending) && w.tasks[i] == planfile.Running ||
		w.isMutableInState(phases.Applying) && w.isReady(i)
	if canFinish {
		w.mustRunScript("teddy apply " + w.id + " || true") // a rollback removed the worktrees
		dir := w.repo
		if !w.solo {
			dir = w.readStatus().Worktrees[[]string{"a", "b", "a"}[i]]
		}
		w.write(dir+"/"+w.taskFile(i), content+"\n")
	}
	if w.closed != "" && (w.tasks[i] == planfile.Done || w.approvedVersion == "") {
		return // teddy may treat it as a repeat for the last approved plan
	}
	if w.runAndExpect(w.tasks[i] == planfile.Done || canFinish && content == "good", fmt.Sprint("teddy task done ", i+1)) {
		w.undoable = w.undoable && w.tasks[i] == planfile.Done
		w.tasks[i] = planfile.Done
	}
}

func (w *randomWalk) blockOrRelease(i int, status planfile.TaskStatus) {
	command, allowed := "block --reason stuck", w.isMutableInState(phases.Applying, phases.Amending, phases.Applied) &&
		w.tasks[i] != planfile.Done
	if status == planfile.Pending {
		command, allowed = "release", allowed && w.tasks[i] == planfile.Running ||
			w.tasks[i] == planfile.Pending && w.started && w.closed == ""
	}
	if w.runAndExpect(allowed, fmt.Sprintf("teddy task %s %d", command, i+1)) {
		w.tasks[i] = status
	}
}

func (w *randomWalk) retry(i int) {
	if w.runAndExpect(
		w.isMutableInState(phases.Applying, phases.Applied) &&
			(w.tasks[i] == planfile.Blocked || w.tasks[i] == planfile.Pending),
		fmt.Sprint("teddy task retry ", i+1),
	) {
		w.tasks[i] = planfile.Pending
	}
}

func (w *randomWalk) unify() {
	if w.closed == phases.Unified && w.onOtherBranch {
		return
	}
	if w.runAndExpect(w.isMutableInState(phases.Applied) || w.closed == phases.Unified, "teddy unify --yes "+w.id) &&
		w.closed == "" {
		w.closed, w.hasUserCommit, w.undoable = phases.Unified, false, false
	}
}

func (w *randomWalk) rollback(revert bool) {
	if w.rolledBack && w.closed == "" {
		return // repeating it is allowed, or not, depending on what happened since
	}
	if w.runAndExpect(
		w.isMutableInState(phases.Unified) && (revert || !w.hasUserCommit),
		fmt.Sprintf("teddy rollback --yes --revert=%v %s", revert, w.id),
	) {
		w.beforeRollback = snapshot{w.tasks, w.hasUserCommit}
		w.closed, w.rolledBack, w.hasUserCommit, w.undoable = "", true, false, true
	}
}

func (w *randomWalk) undo() {
	if w.closed == phases.Unified || !w.undoable && w.rolledBack ||
		strings.TrimSpace(w.mustRunScript("git branch --show-current")) != "main" {
		return
	}
	if w.runAndExpect(
		w.undoable && w.isMutableInState(phases.Applied) && !w.hasUserCommit,
		"teddy rollback --undo --yes "+w.id,
	) {
		w.closed, w.undoable = phases.Unified, false
		w.tasks, w.hasUserCommit = w.beforeRollback.tasks, w.beforeRollback.hasUserCommit
	}
}

func (w *randomWalk) cancel() {
	if w.runAndExpect(
		w.closed == phases.Cancelled || w.closed == "" && (!w.onOtherBranch || !w.started),
		"teddy cancel "+w.id,
	) {
		w.closed = phases.Cancelled
	}
}

// editPlan changes the command in the verification list, or changes it back.
func (w *randomWalk) editPlan() {
	if w.closed != "" {
		return
	}
	w.versionCount++
	version := fmt.Sprintf("%sv%d.", w.id, w.versionCount)
	if w.approvedVersion != "" && w.approvedVersion != w.currentVersion && w.random.IntN(2) == 0 {
		version = w.approvedVersion
	}
	w.history = append(w.history, "edit to "+version)
	w.replace(plantest.Path(w.id), w.currentVersion, version)
	w.currentVersion = version
}

var progressLine = regexp.MustCompile(`(?m)^( *- )\[.\]( (Approved|Applied|Unified|\d\. Write \S+)).*$`)

// tamperWithStamps erases every stamp, or forges one on every line. Neither changes the state.
func (w *randomWalk) tamperWithStamps() {
	if w.closed != "" {
		return
	}
	line := []string{"$1[ ]$2", "$1[x]$2 — verified at `0123456789ab`"}[w.random.IntN(2)]
	w.history = append(w.history, "tamper: "+line)
	w.write(plantest.Path(w.id), progressLine.ReplaceAllString(w.read(plantest.Path(w.id)), line))
}

func (w *randomWalk) appendUserNote() {
	w.userNotes = append(w.userNotes, fmt.Sprintf("\nThought %d: **Status:** costs $1 | more.\n", len(w.userNotes)))
	w.history = append(w.history, "append a note")
	w.write(mdstate.StateFile, w.read(mdstate.StateFile)+w.userNotes[len(w.userNotes)-1])
}

func (w *randomWalk) commit() {
	if strings.TrimSpace(w.mustRunScript("git branch --show-current")) != "main" {
		return
	}
	w.history = append(w.history, "commit")
	w.commits = append(
		w.commits,
		strings.TrimSpace(
			w.mustRunScript(
				fmt.Sprintf(
					"echo %d >> own.txt && git add own.txt && git commit -qm Own own.txt && git rev-parse HEAD",
					len(w.history),
				),
			),
		),
	)
	w.hasUserCommit = true
}

func (w *randomWalk) switchBranch() {
	w.history = append(w.history, "switch")
	if w.onOtherBranch = !w.onOtherBranch; w.onOtherBranch {
		w.branch = strings.TrimSpace(w.mustRunScript("git branch --show-current; git switch -qC elsewhere"))
	} else {
		w.mustRunScript("git switch -q " + w.branch)
	}
}

func (w *randomWalk) assertMatchesModel() {
	w.Helper()
	status, expected := w.readStatus(), w.state()
	if w.closed != "" {
		expected = phases.Idle
	}
	if status.State != expected {
		w.Fatalf("the state is %s, but the model expects %s", status.State, expected)
	}
	for i, task := range status.Tasks {
		if task.Status != w.tasks[i] {
			w.Fatalf("task %d is %s, but the model expects %s", task.ID, task.Status, w.tasks[i])
		}
		w.stampedCommits[task.Commit] = true
	}
}

func (w *randomWalk) checkInvariants() {
	for version := range strings.FieldsSeq(w.read(w.dir + "/ran")) {
		if !w.approvedVersions[version] {
			w.Errorf("an unapproved command ran: %s", version)
		}
	}
	if out := w.mustRunScript(
		"git log -p -m --format= $(git reflog --format=%H main) -- '01-*.txt' | grep -x '+bad' || true",
	); out != "" {
		w.Errorf("work that failed its check has been on main: %s", out)
	}
	reachable, onMain := w.mustRunScript("git rev-list --all"), w.mustRunScript("git rev-list main")
	for commit := range w.stampedCommits {
		if !strings.Contains(reachable, commit) {
			w.Errorf("no ref reaches the stamped commit %s", commit)
		}
	}
	for _, commit := range w.commits {
		if !strings.Contains(onMain, commit) {
			w.Errorf("main lost the user's commit %s", commit)
		}
	}
	for _, text := range w.userNotes {
		if strings.Count(w.read(mdstate.StateFile), text) != 1 {
			w.Errorf("STATE.md does not contain %q exactly once", text)
		}
	}
	if w.read(".env") != "SECRET=1\n" {
		w.Error("the ignored .env changed")
	}
}
