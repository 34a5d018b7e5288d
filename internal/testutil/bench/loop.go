package main

import (
	"fmt"
	"strings"
	"time"

	"teddy/internal/testutil/plantest"
)

// measureLoop times the commands that no peer tool has, by running five more plans through the loop at each of sizes.
func (b *bench) measureLoop(sizes []int) {
	var names []string
	cells := map[string][]string{}
	columns := []string{"Command"}
	for _, plans := range sizes {
		p, durations := b.newHistoryProject("loop", plans), map[string][]time.Duration{}
		for round := range 5 {
			names = nil
			for _, step := range p.buildLoopJobs(plans - 1 + round) {
				names, durations[step.label] = append(names, step.label), append(durations[step.label], step.run())
			}
		}
		for _, name := range names {
			cells[name] = append(cells[name], formatMillis(median(durations[name])))
		}
		columns = append(columns, fmt.Sprint(plans, " plans"))
	}
	printTableHeader("The loop", columns...)
	for _, name := range names {
		printRow(append([]string{name}, cells[name]...)...)
	}
}

// buildLoopJobs returns the commands that take plan number n through its whole lifecycle.
func (p testProject) buildLoopJobs(n int) []*job {
	id := formatPlanID(n)
	p.write(plantest.Path(id), generatePlan(n))
	p.runScript("git add -A && git commit -qm Draft --allow-empty")
	step := func(line, expectedOutput string, extraArgs ...string) *job {
		j := p.job(expectedOutput, append(strings.Fields("teddy "+line), extraArgs...)...)
		j.label = "`" + line + "`"
		return j
	}
	resetWith := func(script string) func() { return func() { p.runScript(script) } }
	claimAndWork := `cd "$(teddy task claim 1 --json | sed 's/.*"worktree":"//; s/".*//')" && ` +
		`export TEDDY_ROLE=api TEDDY_TASK=1 && ` + formatAgentScript(n)
	return []*job{
		step("plan", "PLAN.md", "More work"),
		step("approve", "approved", id, "--yes").withReset(resetWith("git checkout -q . && git clean -qfd")),
		step("apply", "Worktrees", id),
		step("task done", "verified", "1").withReset(resetWith(claimAndWork)),
		step("diff", "t1.go"),
		step("context", id),
		step("show", "AC-1", plantest.Path(id)),
		step("sync", "Next"),
		step("check", "0 errors"),
		step("doctor", "Next"),
		step("cost", "attempts"),
		step("unify", "is unified", "--yes").withReset(resetWith("teddy apply --agent-cmd '" + formatAgentScript(n) + "'")),
		step("rollback", "rolled back", id, "--yes"),
		step("cleanup", "Next", "--yes").withReset(resetWith("teddy unify --yes")),
		step("renumber", "Next", "--dry-run"),
		step("ticket list", "Next"),
		step("quick", "fix.txt", "Fix a line", "--verify", "true").withReset(resetWith("echo fix >> fix.txt")),
	}
}
