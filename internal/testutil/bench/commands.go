package main

import (
	"cmp"
	"fmt"
	"slices"

	"teddy/internal/testutil/plantest"
)

// The operations, in the order of the table.
const (
	promptHook  = "prompt hook"
	preToolHook = "pre-tool hook"
	sessionHook = "session-start hook"
	statusQuery = "status"
	nextQuery   = "what is next"
	noteUpdate  = "one update: `note`"
	claimUpdate = "one update: `task claim`"
	checkOne    = "`check` one plan"
	checkAll    = "`check` every plan"
)

// jobsByOperation maps each operation to its jobs: teddy's first, then those of the peer tools.
type jobsByOperation map[string][]*job

func (c jobsByOperation) add(j *job, operations ...string) {
	for _, operation := range operations {
		c[operation] = append(c[operation], j)
	}
}

func (b *bench) measureCommands(plans int) {
	c := jobsByOperation{}
	b.addTeddy(c, plans)
	if plans <= 1000 { // beyond that, the peers take minutes
		b.addPeers(c, plans)
	}
	printTableHeader(
		fmt.Sprintf("%d plans", plans),
		"Operation", "teddy", "× empty program", "Peak memory", "Fastest peer", "teddy is faster by",
	)
	operations := []string{
		promptHook, preToolHook, sessionHook, statusQuery, nextQuery, noteUpdate, claimUpdate, checkOne, checkAll,
	}
	for _, operation := range operations {
		jobs, empty := c[operation], &job{dir: b.dir, argv: []string{"empty"}}
		for _, j := range jobs {
			j.durations = nil
		}
		measureInterleaved(append(jobs, empty)...)
		teddyJob, peer, speedup := jobs[0], "", ""
		if len(jobs) > 1 {
			fastest := slices.MinFunc(jobs[1:], func(a, b *job) int { return cmp.Compare(a.median(), b.median()) })
			peer = formatMillis(fastest.median()) + " (" + fastest.label + ")"
			speedup = formatRatio(fastest.median(), teddyJob.median(), 1)
		}
		printRow(
			operation,
			formatMillis(teddyJob.median()),
			formatRatio(teddyJob.median(), empty.median(), 1),
			fmt.Sprintf("%.0f MB", teddyJob.measurePeakMB()),
			peer, speedup,
		)
	}
}

func formatHookEvent(root, name, extraFields string) string {
	return fmt.Sprintf(`{"session_id":"s1","cwd":%q,"hook_event_name":%q,%s}`, root, name, extraFields)
}

func (b *bench) addTeddy(c jobsByOperation, plans int) {
	p, last := b.newHistoryProject("applying", plans), formatPlanID(plans-1)
	p.runScript("teddy approve --yes && teddy apply && git gc -q")
	newHookJob := func(name, expectedOutput, payload string) *job {
		return p.job(expectedOutput, "teddy", "hook", name, "--platform", "claude").withStdin(payload)
	}
	c.add(newHookJob("prompt", "APPLY", formatHookEvent(p.root, "UserPromptSubmit", `"prompt":"go on"`)), promptHook)
	c.add(
		newHookJob(
			"pre-tool", "deny",
			formatHookEvent(
				p.root, "PreToolUse",
				fmt.Sprintf(`"tool_name":"Write","tool_input":{"file_path":%q,"content":"x"}`, p.root+"/LICENSE"),
			),
		),
		preToolHook,
	)
	c.add(newHookJob("session-start", last, formatHookEvent(p.root, "SessionStart", `"source":"startup"`)), sessionHook)
	c.add(p.job(`"applying"`, "teddy", "status", "--json"), statusQuery)
	c.add(p.job("teddy task claim", "teddy", "resume", "--json"), nextQuery)
	state := p.read(".teddy/STATE.md")
	c.add(
		p.job("STATE.md", "teddy", "note", "Use tabs", "--decision").withReset(func() { p.write(".teddy/STATE.md", state) }),
		noteUpdate,
	)
	c.add(
		p.job(`"brief"`, "teddy", "task", "claim", "1", "--json").withReset(func() { p.runScript("teddy task release 1") }),
		claimUpdate,
	)

	drafts := b.newDraftsProject(plans)
	c.add(drafts.job("0 errors", "teddy", "check", plantest.Path(formatPlanID(0))), checkOne)
	c.add(drafts.job("0 errors", "teddy", "check"), checkAll)
}
