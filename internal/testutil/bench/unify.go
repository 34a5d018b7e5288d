package main

import (
	"fmt"

	"teddy/internal/testutil/plantest"
)

// gitOnlyUnifyScript is the equivalent of UNIFY in plain git: commit the state, tag, merge in a temporary worktree,
// fast-forward, and remove the worktrees and branches.
const gitOnlyUnifyScript = `
	git add .teddy && git commit -qm State --allow-empty && git tag -f before
	git worktree add -q -b side ../side
	for role in 0 1 2 3 4; do git -C ../side merge -q --no-edit teddy/01-01/r$role; done
	git merge -q --ff-only side
	git worktree list --porcelain | sed -n 's/^worktree //p' | tail -n +2 | xargs -n 1 git worktree remove
	git branch -q -d side $(git branch --format='%(refname:short)' --list 'teddy/*')`

// measureUnify times the merge of five roles in a repository of 20,000 files, with a check that takes no time.
func (b *bench) measureUnify() {
	p := b.testProject("teddy", "large")
	for n := range 20000 {
		p.write(fmt.Sprintf("src/d%d/f%d.txt", n/100, n), fmt.Sprintln("file", n))
	}
	var specs []string
	for role := range 5 {
		specs = append(specs, fmt.Sprintf("r%d:1:src/d%[1]d/:test -d src", role))
	}
	p.write(plantest.Path("01-01"), plantest.Plan("01-01", specs...))
	p.runScript(`teddy init && git add -A && git commit -qm Start && git gc -q && teddy approve --yes
		teddy apply --agent-cmd 'for file in src/d${TEDDY_ROLE#r}/*[05].txt; do echo more >> $file; done'
		git add -A && git commit -qm Applied && git tag applied`)
	// resetToApplied restores the applied state. It sleeps so that the worktrees' index entries are not racily clean.
	resetToApplied := func() {
		p.runScript(`git reset -q --hard applied
			for role in 0 1 2 3 4; do
				git branch -f teddy/01-01/r$role $(git for-each-ref --format='%(objectname)' \
					"refs/teddy/root/plans/01-01/tasks/$((role + 1))-*") 2>/dev/null || true
			done
			teddy apply; sleep 1
			git worktree list --porcelain | sed -n 's/^worktree //p' | xargs -I{} git -C {} status; sync`)
	}
	teddyJob := p.job("is unified", "teddy", "unify", "--yes").withReset(resetToApplied)
	gitJob := p.job("", "bash", "-ec", gitOnlyUnifyScript).withReset(resetToApplied)
	for range 3 {
		teddyJob.durations = append(teddyJob.durations, teddyJob.run())
		gitJob.durations = append(gitJob.durations, gitJob.run())
	}
	printTableHeader("UNIFY of five roles in 20,000 files", "`teddy unify`", "Plain git", "Ratio")
	printRow(
		formatMillis(teddyJob.median()),
		formatMillis(gitJob.median()),
		formatRatio(teddyJob.median(), gitJob.median(), 2),
	)
}
