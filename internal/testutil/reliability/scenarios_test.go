//go:build unix

package reliability

import (
	"regexp"
	"strings"

	"teddy/internal/testutil/plantest"
)

// scenario is a command to interrupt, and the setup that precedes it.
type scenario struct {
	name    string
	setUp   func(*testRepo)
	command string
}

const (
	applyWithAgentCommand = `teddy apply 01-01 --jobs 1 --agent-cmd 'echo work > $TEDDY_TASK.txt'`
	unifyCommand          = "teddy unify 01-01 --yes"
)

func setUpTeamPlan(r *testRepo) {
	r.replace(".teddy/CONFIG.md", "setup: []", "setup: echo made > by-setup")
	r.writeDraft("01-01", "api:1:1.txt", "web:1:2.txt", "api:2:3.txt:test -f 2.txt -a -f 3.txt -a -f .env")
	r.write("README.md", "The user's own edit.\n")
}

func setUpSoloPlan(r *testRepo) {
	r.writeDraft("01-01", ":1:1.txt", ":1:2.txt")
	r.write("scratch.txt", "The user's own file.\n")
}

func chainSetup(first func(*testRepo), scripts ...string) func(*testRepo) {
	return func(r *testRepo) {
		first(r)
		r.mustRunScript(strings.Join(scripts, " && "))
	}
}

func listScenarios() []scenario {
	const cdToAPIWorktree = `cd "$(git worktree list --porcelain | sed -n 's,^worktree \(.*/api\)$,\1,p')" && `
	approved := chainSetup(setUpTeamPlan, "teddy approve --yes")
	soloApproved := chainSetup(setUpSoloPlan, "teddy approve --yes")
	halfDone := chainSetup(
		approved, "teddy apply",
		"("+cdToAPIWorktree+"echo work > 1.txt && echo work > ../web/2.txt)",
		"teddy task done 1", "teddy task done 2",
	)
	working := chainSetup(halfDone, "teddy task claim 3", cdToAPIWorktree+"echo work > 3.txt")
	unified := chainSetup(approved, applyWithAgentCommand, unifyCommand, "git restore README.md")
	ignored := chainSetup(
		approved, "echo .teddy/ >> .gitignore", "git commit -qm Ignore .gitignore", applyWithAgentCommand,
	)
	return []scenario{
		{"approve", setUpTeamPlan, "teddy approve 01-01 --yes"},
		{"apply", approved, "teddy apply 01-01"},
		{"apply solo", soloApproved, "teddy apply 01-01"},
		{"apply with agents", approved, applyWithAgentCommand},
		{"task claim", halfDone, "teddy task claim 3 --as ann"},
		{"task done", working, "teddy task done 3"},
		{"task done solo", chainSetup(soloApproved, "teddy apply", "echo work > 1.txt"), "teddy task done 1"},
		{"task block", working, "teddy task block 3 --reason stuck"},
		{"amend", func(r *testRepo) {
			halfDone(r)
			r.replace(plantest.Path("01-01"), "Write 3.txt with care", "Write it well")
		}, "teddy amend 01-01 --reason better --yes"},
		{"cancel", working, "teddy cancel 01-01"},
		{"import", func(r *testRepo) {
			r.write(".paul/STATE.md", "# State\n\n### Decisions\n\n- Use tabs\n")
			r.write(".paul/phases/01-work/01-01-PLAN.md", plantest.Plan("01-01", ":1:1.txt"))
			r.write(".paul/phases/01-work/01-01-SUMMARY.md", "# Done\n")
			r.write(".paul/phases/02-more/02-01-PLAN.md", plantest.Plan("02-01", ":1:2.txt"))
		}, "teddy import paul --yes"},
		{"renumber", func(r *testRepo) {
			r.write(".teddy/phases/04-alpha/04-01-PLAN.md", plantest.Plan("04-01", ":1:1.txt"))
			r.write(".teddy/phases/04-zeta/04-01-PLAN.md", plantest.Plan("04-01", ":1:2.txt"))
		}, "teddy renumber 04-zeta"},
		{
			"install",
			func(r *testRepo) { r.write(".claude/settings.json", "{\n  // mine\n  \"model\": \"opus\"\n}\n") },
			"teddy install --claude",
		},
		{"quick", func(r *testRepo) { r.write("README.md", "Fixed.\n") }, "teddy quick Fix --verify true"},
		{"unify", chainSetup(approved, applyWithAgentCommand), unifyCommand},
		{"unify solo", chainSetup(soloApproved, applyWithAgentCommand), unifyCommand},
		{"unify ignored", ignored, unifyCommand},
		{"unify after a revert", chainSetup(unified, "teddy rollback --revert --yes"), unifyCommand},
		{"rollback", unified, "teddy rollback 01-01 --yes"},
		{"rollback ignored", chainSetup(ignored, unifyCommand, "git restore README.md"), "teddy rollback 01-01 --yes"},
		{"rollback --revert", unified, "teddy rollback 01-01 --revert --yes"},
		{"rollback --undo", chainSetup(unified, "teddy rollback --yes"), "teddy rollback 01-01 --undo --yes"},
	}
}

// nondeterministicPattern matches what differs between equivalent runs: commit ids, times, agent ids and attempt
// records.
var nondeterministicPattern = regexp.MustCompile(
	`(?m)\b[0-9a-f]{12}\b|\d{4}-\d\d-\d\d(T[\d:.]+Z)?|\b(\d+m)?[\d.]+m?s\b|\(agent \w+\)|^ *- attempt .*\n`,
)

// describeOutcome returns the user-visible state: files, history, branches, tags, worktrees and saved work.
func (r *testRepo) describeOutcome() string {
	r.Helper()
	return nondeterministicPattern.ReplaceAllString(r.mustRunScript(`
		find . -name .git -prune -o -name .runtime -prune -o -type f -print | sort | xargs tail -n +1
		git status --porcelain --branch; git log --first-parent --format=%s; git tag; git branch --format='%(refname)'
		git worktree list --porcelain | sed -n 's/^worktree //p' | sort |
			while read -r dir; do ls "$dir"; git -C "$dir" status --porcelain; done
		git log --glob='refs/teddy/*/saved' --name-only --format= | sort -u
		teddy resume --json
	`), "")
}

// assertInvariants checks what must hold at any time: no document is partially written, and main is either at
// mainBefore or has a safety tag that contains mainBefore.
func (r *testRepo) assertInvariants(mainBefore, faultDescription string) {
	r.Helper()
	// The renumber scenario starts with a duplicate id, so that error is expected.
	if out, _ := r.runScript(
		"teddy check",
	); strings.Count(out, "error[") > strings.Count(out, "error[duplicate-") ||
		!strings.Contains(out, " warning") {
		r.Fatalf("%s: a file is partially written:\n%s", faultDescription, out)
	}
	script := `test "$(git rev-parse main)" = "$BEFORE" || git log -1 --format=%s main | grep -qx Fix || ` +
		`git tag --contains "$BEFORE" 'teddy/pre-*' | grep -q .`
	if _, ok := r.runScript(script, "BEFORE="+mainBefore); !ok {
		r.Fatalf("%s: main moved without a safety tag", faultDescription)
	}
}

func (r *testRepo) readMainCommit() string {
	return strings.TrimSpace(r.mustRunScript("git rev-parse main"))
}
