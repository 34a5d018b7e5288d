package main

import (
	"fmt"
	"strings"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate"
	"teddy/phases/project"
	"teddy/phases/store"
)

// formatPlanID returns the id of plan number n, with ten plans in each phase.
func formatPlanID(n int) string { return fmt.Sprintf("%02d-%02d", n/10+1, n%10+1) }

// generatePlan returns plan number n, with ten tasks in three roles and two waves. Every second plan depends on the
// previous one.
func generatePlan(n int) string {
	specs := []string{"protect=vendor/", "protect=LICENSE", "check=make lint"}
	for task := range 10 {
		role := []string{"api", "web", "docs"}[task%3]
		specs = append(
			specs,
			fmt.Sprintf(
				"%s:%d:%[1]s/p%[3]d/t%d.go, %[1]s/p%[3]d/t%[4]d_test.go:make test DIR=./%[1]s/p%[3]d RUN=Test%[4]d", role,
				1+task/5,
				n,
				task+1,
			),
		)
	}
	if n%2 == 1 {
		specs = append(specs, "depends="+formatPlanID(n-1))
	}
	action := " with care.\n" + strings.Repeat(
		"    - Handle the `nil` case, keep a < b && c > d in mind, and say why in a comment.\n", 8,
	) + "  "
	return strings.ReplaceAll(plantest.Plan(formatPlanID(n), specs...), " with care.", action)
}

// formatAgentScript returns a fake agent's shell script for the tasks of plan number n.
func formatAgentScript(n int) string {
	return fmt.Sprintf("mkdir -p $TEDDY_ROLE/p%d && echo work > $TEDDY_ROLE/p%[1]d/t$TEDDY_TASK.go", n)
}

func (b *bench) newProject(name string, plans int) testProject {
	p := b.testProject("teddy", fmt.Sprint(name, plans))
	p.write("Makefile", "test lint:\n")
	p.write("LICENSE", "Protected.\n")
	p.write("vendor/library.txt", "Protected.\n")
	p.runScript("teddy init")
	return p
}

// newDraftsProject creates a project in which no plan is approved.
func (b *bench) newDraftsProject(plans int) testProject {
	p := b.newProject("drafts", plans)
	for n := range plans {
		p.write(plantest.Path(formatPlanID(n)), generatePlan(n))
	}
	p.writeRoadmap(plans)
	p.runScript("git add -A && git commit -qm Start")
	return p
}

// newHistoryProject creates a project in which all plans but the last are unified. The first runs through the loop, and
// the others are copies of it, each with its stamps, SUMMARY, receipt, tag and refs.
func (b *bench) newHistoryProject(name string, plans int) testProject {
	p, first := b.newProject(name, plans), formatPlanID(0)
	p.write(plantest.Path(first), generatePlan(0))
	p.runScript(
		"git add -A && git commit -qm Start && teddy approve --yes && teddy apply --agent-cmd '" + formatAgentScript(
			0,
		) + "' && teddy unify --yes && git pack-refs --all",
	)
	summaryPath := func(id string) string { return strings.Replace(plantest.Path(id), "PLAN", "SUMMARY", 1) }
	plan, summary := p.read(plantest.Path(first)), p.read(summaryPath(first))
	// A date may have the id as its suffix, so the id is matched together with its prefix.
	replaceID := func(id, text string) string {
		return strings.NewReplacer("/"+first, "/"+id, "Plan "+first, "Plan "+id).Replace(text)
	}
	show := p.job("", "git", "cat-file", "blob", store.ReceiptRef(project.New(p.dir), first))
	receipt, _, err := show.runCommand(show.argv)
	panicOnError(err)
	var paths strings.Builder
	for n := 1; n < plans-1; n++ {
		p.write(plantest.Path(formatPlanID(n)), replaceID(formatPlanID(n), plan))
		p.write(summaryPath(formatPlanID(n)), replaceID(formatPlanID(n), summary))
		receiptPath := ".git/receipts/" + formatPlanID(n)
		p.write(
			receiptPath,
			strings.Replace(
				replaceID(formatPlanID(n), receipt),
				mdstate.ComputeDigest(plan),
				mdstate.ComputeDigest(replaceID(formatPlanID(n), plan)),
				1,
			),
		)
		paths.WriteString(receiptPath + "\n")
	}
	hash := p.job("", "git", "hash-object", "-w", "--stdin-paths").withStdin(paths.String())
	receipts, _, err := hash.runCommand(hash.argv)
	panicOnError(err)

	_, packed, _ := strings.Cut(p.read(".git/packed-refs"), "\n") // without its header, git sorts the file itself
	var refs strings.Builder
	for i, receipt := range strings.Fields(receipts) {
		for ref := range strings.Lines(packed) {
			if strings.Contains(ref, "/receipts/") {
				ref = receipt + ref[len(receipt):]
			}
			if strings.Contains(ref, "/"+first) {
				refs.WriteString(replaceID(formatPlanID(i+1), ref))
			}
		}
	}
	p.write(".git/packed-refs", packed+refs.String())
	p.write(plantest.Path(formatPlanID(plans-1)), generatePlan(plans-1))
	p.writeRoadmap(plans)
	p.runScript("git add -A && git commit -qm History && git gc -q")
	return p
}

func (p testProject) writeRoadmap(plans int) {
	var phases, details strings.Builder
	for n := range plans {
		if n%10 == 0 {
			fmt.Fprintf(&phases, "| %02d | Work | 10 | Complete | 2027-01-02 |\n", n/10+1)
			fmt.Fprintf(&details, "\n### Phase %02d: Work\n\n| Plan | Name | Status |\n|---|---|---|\n", n/10+1)
		}
		fmt.Fprintf(&details, "| %s | Some work | Complete |\n", formatPlanID(n))
	}
	p.write(
		".teddy/ROADMAP.md",
		"# Roadmap\n\n## Phases\n\n| Phase | Name | Plans | Status | Completed |\n|---|---|---|---|---|\n"+
			phases.String()+"\n## Phase Details\n"+details.String(),
	)
}
