package main

import (
	"fmt"
	"time"

	"teddy/internal/testutil/plantest"
)

// measureTeam times whole runs of apply with a fake agent that sleeps.
func (b *bench) measureTeam() {
	printTableHeader("A team of stand-in agents", "Plan", "Critical path", "`teddy apply`", "Ratio")
	var even []string
	for task := range 30 {
		even = append(even, fmt.Sprintf("r%d:%d:%d.txt", task%5, 1+task/15, task+1))
	}
	b.runTeam("30 tasks of 2 s, 5 roles, 2 waves", "even", 12*time.Second, "2", even)

	// One task of each wave takes 6 s, and neither needs the other.
	const uneven = "$((TEDDY_TASK == 1 || TEDDY_TASK == 4 ? 6 : 2))"
	b.runTeam(
		"uneven, with wave barriers", "waves",
		12*time.Second,
		uneven,
		[]string{"a:1:1.txt", "b:1:2.txt", "a:2:3.txt", "b:2:4.txt"},
	)
	b.runTeam(
		"uneven, with `after=`", "after",
		8*time.Second,
		uneven,
		[]string{"a:1:1.txt", "b:1:2.txt", "a:2 after=1:3.txt", "b:2 after=2:4.txt"},
	)
}

func (b *bench) runTeam(title, name string, criticalPath time.Duration, seconds string, specs []string) {
	p := b.testProject("teddy", name)
	p.write(plantest.Path("01-01"), plantest.Plan("01-01", specs...))
	p.runScript("teddy init && git add -A && git commit -qm Start && teddy approve --yes")
	agentScript := "sleep " + seconds + "; echo work > $TEDDY_TASK.txt"
	elapsed := p.job(`"applied"`, "teddy", "apply", "--json", "--agent-cmd", agentScript).run()
	printRow(
		title,
		criticalPath.String(),
		elapsed.Round(10*time.Millisecond).String(),
		formatRatio(elapsed, criticalPath, 3),
	)
}
