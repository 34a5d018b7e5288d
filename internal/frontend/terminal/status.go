package terminal

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/status"
)

// PrintStatus prints the plan's state, its tasks by wave, the pending requests and the worktrees.
func (p *Printer) PrintStatus(s status.Status) {
	count := Dim(fmt.Sprintf("%d of %s unified", s.Plans.Unified, phases.Pluralize(s.Plans.Total, "plan")))
	if s.State == phases.Idle {
		p.PrintLinef("%s  no plan is open  %s", Bold("idle"), count)
		p.printWarnings(s.Warnings)
		return
	}
	p.PrintLinef("%s  %s", Bold("Plan "+s.Plan), s.Title)
	steps, state := s.State.Steps(), string(s.State)
	if s.Branch != "" {
		state += " on " + s.Branch
	}
	p.PrintLinef(
		"%s %s %s %s %s   %s  %s",
		formatStep(steps[0], "PLAN"),
		Dim("──▶"),
		formatStep(steps[1], "APPLY"),
		Dim("──▶"),
		formatStep(steps[2], "UNIFY"),
		Bold(state),
		count,
	)
	p.PrintBlankLine()
	p.PrintTasks(s.Tasks)
	if s.Checkout != "" {
		p.PrintLinef("\n%s", Dim("Your checkout is on "+s.Checkout+" until UNIFY merges it into "+s.Branch+"."))
	}
	var rows [][]StyledText
	if len(s.Waiting) > 0 {
		rows = append(rows, []StyledText{Yellow("\nWaiting for you")})
		for _, request := range s.Waiting {
			rows = append(rows, []StyledText{Plain(fmt.Sprint(request.Task)), Plain(request.Text)})
		}
		p.PrintTable(rows)
		p.PrintLinef("  %s", Dim(status.AnswerHint))
	}
	if rows = nil; len(s.Worktrees) > 0 {
		rows = append(rows, []StyledText{Dim("\nWorktrees")})
		for _, role := range slices.Sorted(maps.Keys(s.Worktrees)) {
			rows = append(rows, []StyledText{Plain(role), Dim(s.Worktrees[role])})
		}
		p.PrintTable(rows)
	}
	p.printWarnings(s.Warnings)
}

func (p *Printer) printWarnings(warnings []string) {
	p.PrintBlankLine()
	for _, warning := range warnings {
		p.PrintLinef("%s %s", Yellow("!"), warning)
	}
}

func formatStep(step phases.StepStatus, name string) StyledText {
	switch step {
	case phases.StepComplete:
		return Green(step.Glyph() + " " + name)
	case phases.StepPending:
		return Dim(step.Glyph() + " " + name)
	default:
		return Cyan(step.Glyph() + " " + name)
	}
}

// PrintTasks prints tasks grouped by wave.
func (p *Printer) PrintTasks(tasks []status.TaskStatus) {
	waves := map[int][]status.TaskStatus{}
	for _, task := range tasks {
		waves[task.Wave] = append(waves[task.Wave], task)
	}
	var rows [][]StyledText
	for _, wave := range slices.Sorted(maps.Keys(waves)) {
		if first := waves[wave][0]; first.Status == planfile.Cancelled && wave == 0 {
			rows = append(rows, []StyledText{Dim("Taken out")})
		} else if len(waves) > 1 {
			rows = append(rows, []StyledText{Dim(fmt.Sprint("Wave ", wave))})
		}
		for _, task := range waves[wave] {
			symbol, detail := describeTask(task)
			rows = append(
				rows,
				[]StyledText{symbol, Plain(fmt.Sprint(task.ID)), Plain(markdown.Truncate(task.Name, 44)), Plain(task.Role), detail},
			)
		}
	}
	p.PrintTable(rows)
}

func describeTask(task status.TaskStatus) (symbol, detail StyledText) {
	switch {
	case task.Status == planfile.Done:
		return Green("✓"), Dim(task.Evidence + " at " + task.Commit[:min(7, len(task.Commit))])
	case task.Status == planfile.Blocked:
		return Red("✗"), Red("blocked: " + task.Reason)
	case task.Status == planfile.Cancelled:
		return Dim("–"), Dim("cancelled")
	case task.Waiting:
		return Yellow("?"), Yellow("waits for you")
	case task.Expired:
		return Yellow("◉"), Yellow("its agent is gone; the work is kept")
	case task.Status == planfile.Running:
		elapsed := time.Since(task.Started).Truncate(time.Second)
		return Cyan("◉"), Cyan(fmt.Sprintf("running, %s, attempt %d, %s", task.Holder, task.Attempts+1, elapsed))
	case task.Ready:
		return Plain("○"), Plain("ready")
	case len(task.UnmetDependencies) > 0:
		return Dim("○"), Dim("after " + phases.JoinTruncated(phases.FormatIDs(task.UnmetDependencies)))
	}
	return Dim("○"), Plain("")
}

// StyleResult styles a result: green for PASS and "verified", red for FAIL, "blocked" and "not run", otherwise yellow.
func StyleResult[Word ~string](word Word) StyledText {
	switch text := string(word); text {
	case string(phases.Pass), "verified":
		return Green(text)
	case string(phases.Fail), string(planfile.Blocked), "not run":
		return Red(text)
	default:
		return Yellow(text)
	}
}

// DescribeTask returns the status symbol and status text of task, as `teddy status` prints them.
func DescribeTask(task status.TaskStatus) (symbol, detail string) {
	styledSymbol, styledDetail := describeTask(task)
	return styledSymbol.text, styledDetail.text
}
