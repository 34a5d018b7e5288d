package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// addPeers gives each peer a project of the same size, in its own format.
func (b *bench) addPeers(c jobsByOperation, items int) {
	if *trellis != "" {
		b.addTrellis(c, items)
	}
	if *peers != "" {
		b.addGSD(c, items)
		b.addOpenSpec(c, items)
		b.addBacklog(c, items)
	}
}

func (b *bench) addTrellis(c jobsByOperation, tasks int) {
	p := b.testProject("Trellis", fmt.Sprint("trellis", tasks))
	p.job("", "cp", "-R", *trellis+"/.", ".").run()
	for n := range tasks {
		p.write(
			fmt.Sprintf(".trellis/tasks/01-02-t%d/task.json", n),
			fmt.Sprintf(`{"id":"t%d","name":"t%[1]d","title":"Task %[1]d","status":"in_progress","priority":"P2"}`, n),
		)
	}
	p.write(".trellis/.runtime/sessions/claude_s1.json", `{"platform":"claude","current_task":".trellis/tasks/01-02-t0"}`)
	p.runScript("git add -A && git commit -qm Start")
	// A version manager's shim would be timed too, so ask for the interpreter itself.
	python := strings.TrimSpace(string(must(exec.Command("python3", "-c", "import sys; print(sys.executable)").Output())))
	c.add(
		p.job("in_progress", python, ".claude/hooks/inject-workflow-state.py").
			withStdin(formatHookEvent(p.root, "UserPromptSubmit", `"prompt":"go on"`)),
		promptHook,
	)
	c.add(
		p.job("current-state", python, ".claude/hooks/session-start.py").
			withStdin(formatHookEvent(p.root, "SessionStart", `"source":"startup"`)),
		sessionHook,
	)
	c.add(p.job("t0", python, ".trellis/scripts/task.py", "list", "--json"), statusQuery)
	c.add(
		p.job("", python, ".trellis/scripts/task.py", "set-branch", ".trellis/tasks/01-02-t0", "work"),
		noteUpdate, claimUpdate,
	)
}

func (b *bench) addGSD(c jobsByOperation, plans int) {
	p := b.testProject("GSD", fmt.Sprint("gsd", plans))
	roadmap := "# Roadmap\n\n"
	for n := range plans {
		id := formatPlanID(n)
		frontMatter := fmt.Sprintf(
			"---\nphase: %s-work\nplan: %s\ntype: execute\nwave: 1\nfiles_modified: []\nautonomous: true\nrequirements: [R1]\n"+
				"must_haves:\n  truths: [It works]\n",
			id[:len(id)-3],
			id[len(id)-2:],
		)
		p.write(
			fmt.Sprintf(".planning/phases/%s-work/%s-PLAN.md", id[:len(id)-3], id),
			frontMatter+strings.TrimPrefix(generatePlan(n), "---\n"),
		)
		if n%10 == 0 {
			roadmap += fmt.Sprintf("### Phase %d: Work\n\n", n/10+1)
		}
	}
	const state = "# Project State\n\n## Current Position\n\nPhase: 1 of 1 (Work)\nPlan: 1 of 10\nStatus: Planning\n"
	p.write(".planning/ROADMAP.md", roadmap)
	p.write(".planning/PROJECT.md", "# Project\n")
	p.write(".planning/STATE.md", state)
	p.write(".planning/config.json", "{}")
	p.runScript("gsd-core --claude --local && git add .planning && git commit -qm Start")
	c.add(p.job("phases", "gsd-tools", "progress", "json"), statusQuery)
	c.add(p.job("plans", "gsd-tools", "phase-plan-index", "1"), nextQuery)
	c.add(
		p.job("updated", "gsd-tools", "state", "update", "Status", "Executing").
			withReset(func() { p.write(".planning/STATE.md", state) }),
		noteUpdate, claimUpdate,
	)
	c.add(p.job("task_count", "gsd-tools", "verify", "plan-structure", ".planning/phases/01-work/01-01-PLAN.md"), checkOne)
	// GSD registers several hooks for an edit, so timing one gives a lower bound.
	edit := formatHookEvent(
		p.root, "PreToolUse",
		fmt.Sprintf(`"tool_name":"Write","tool_input":{"file_path":%q,"content":"x"}`, p.root+"/LICENSE"),
	)
	c.add(p.job("", "node", ".claude/hooks/gsd-workflow-guard.js").withStdin(edit), preToolHook)
}

func (b *bench) addOpenSpec(c jobsByOperation, changes int) {
	p := b.testProject("OpenSpec", fmt.Sprint("openspec", changes))
	p.runScript("openspec init --tools claude")
	for n := range changes {
		dir := fmt.Sprintf("openspec/changes/c%d/", n)
		p.write(dir+".openspec.yaml", "schema: spec-driven\n")
		p.write(
			dir+"proposal.md",
			"## Why\n\nThe project needs this change so that its users can do their work well.\n\n## What Changes\n\n"+
				"- Some files\n",
		)
		p.write(dir+"design.md", "## Context\n\nPlain.\n")
		p.write(dir+"tasks.md", "## 1. Work\n\n"+strings.Repeat("- [ ] Write a file\n", 10))
		p.write(
			dir+fmt.Sprintf("specs/m%d/spec.md", n),
			"## ADDED Requirements\n\n### Requirement: Files\nThe system SHALL write files.\n\n#### Scenario: One file\n"+
				"- **WHEN** it runs\n- **THEN** a file exists\n",
		)
	}
	c.add(p.job("c0", "openspec", "list", "--json"), statusQuery)
	c.add(p.job("tasks", "openspec", "instructions", "apply", "--change", "c1", "--json"), nextQuery)
	c.add(p.job("valid", "openspec", "validate", "c1", "--strict", "--json"), checkOne)
	c.add(p.job("valid", "openspec", "validate", "--all", "--strict", "--json"), checkAll)
}

func (b *bench) addBacklog(c jobsByOperation, tasks int) {
	p := b.testProject("Backlog.md", fmt.Sprint("backlog", tasks))
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	backlog := filepath.Join(
		*peers,
		"node_modules",
		"backlog.md-"+runtime.GOOS+"-"+arch,
		"backlog",
	) // without its Node launcher
	p.job("", backlog, "init", "demo", "--defaults").run()
	p.write(
		"backlog/config.yml",
		strings.Replace(p.read("backlog/config.yml"), "remote_operations: true", "remote_operations: false", 1),
	)
	write := func(n int) {
		p.write(
			fmt.Sprintf("backlog/tasks/task-%d - Work.md", n),
			fmt.Sprintf(
				"---\nid: TASK-%d\ntitle: Work\nstatus: To Do\nassignee: []\ncreated_date: '2027-01-02'\nlabels: []\n"+
					"dependencies: []\n---\n",
				n,
			),
		)
	}
	for n := range tasks {
		write(n + 1)
	}
	p.runScript("git add -A && git commit -qm Start")
	c.add(p.job("TASK-1", backlog, "task", "list", "--json"), statusQuery)
	c.add(p.job("TASK-", backlog, "task", "list", "--ready", "--limit", "1", "--json"), nextQuery)
	c.add(
		p.job("TASK-1", backlog, "task", "edit", "1", "-s", "Done").withReset(func() { write(1) }),
		noteUpdate, claimUpdate,
	)
}
