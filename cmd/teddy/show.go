package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/workflowfile"
	"teddy/phases"
	"teddy/phases/store"
)

type planOutput struct {
	Plan         string                `json:"plan"`
	Title        string                `json:"title"`
	Tasks        []taskOutput          `json:"tasks"`
	Criteria     []criterionOutput     `json:"criteria"`
	Protected    []string              `json:"protected"`
	Ambiguous    []string              `json:"doubtful"` // protected, but a change is only recorded
	Unenforced   []string              `json:"unenforced"`
	Verification []planfile.Check      `json:"verification"`
	Diagnostics  []markdown.Diagnostic `json:"diagnostics"`
}

type taskOutput struct {
	ID     int            `json:"id"`
	Type   string         `json:"type"`
	Name   string         `json:"name"`
	Role   string         `json:"role"`
	Wave   int            `json:"wave"`
	After  []int          `json:"after,omitempty"`
	Files  []string       `json:"files"`
	Verify planfile.Check `json:"verify"`
}

type criterionOutput struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

type workflowOutput struct {
	Blocks      map[string]string     `json:"blocks"`
	Diagnostics []markdown.Diagnostic `json:"diagnostics"`
}

func (a *app) showCommand() *cli.Command {
	return &cli.Command{
		Name:      "show",
		Usage:     "print what teddy reads in a plan or workflow.md, in or out of a project",
		ArgsUsage: "FILE",
		Action:    a.showFile,
	}
}

func (a *app) showFile(ctx context.Context, c *cli.Command) error {
	name, src, err := a.readDocument(ctx, c.Args().First())
	if err != nil {
		return err
	}
	isWorkflow := strings.Contains(strings.ToLower(filepath.Base(name)), "workflow") ||
		strings.Contains(string(src), "[workflow-state:")
	if plan := planfile.Parse(name, src); len(plan.Tasks) > 0 || mdstate.IsPlanPath(name) || !isWorkflow {
		return a.showPlan(plan)
	}
	return a.showWorkflow(workflowfile.Parse(name, src))
}

// readDocument reads a file by its path, or a plan by its id.
func (a *app) readDocument(ctx context.Context, arg string) (name string, src []byte, err error) {
	if src, err = mdstate.ReadFile(a.resolvePath(arg), arg); !errors.Is(err, fs.ErrNotExist) {
		return filepath.ToSlash(arg), src, err
	}
	if p, err := a.openProject(); err == nil {
		if state, err := store.FindPlan(ctx, p, arg); err == nil {
			return state.Path, state.Written.Src, nil
		}
	}
	return "", nil, newNoFileError(arg)
}

func (a *app) showPlan(plan *planfile.Plan) error {
	output := planOutput{
		Plan: plan.ID, Title: plan.Title, Verification: plan.Verification, Diagnostics: plan.Problems,
		Unenforced: markdown.TextValues(slices.Concat(plan.Boundaries.ProseEntries, plan.Boundaries.UnlabelledEntries)),
	}
	tasks, criteria := [][]terminal.StyledText{
		{terminal.Dim("\nTasks")},
	}, [][]terminal.StyledText{
		{terminal.Dim("\nCriteria")},
	}
	for _, task := range plan.Tasks {
		files := markdown.TextValues(task.Files)
		output.Tasks = append(output.Tasks, taskOutput{
			task.ID, task.Type, task.Name, task.Role.Value, task.Wave, task.After, files, task.Verify,
		})
		detail := task.Label() + "\n" + task.Type
		if !task.IsCheckpoint() {
			detail = fmt.Sprintf("%s\nfiles: %s\n%s: %s", task.Label(), strings.Join(files, ", "), task.Verify.Kind,
				task.Verify.Text)
		}
		tasks = append(tasks, []terminal.StyledText{
			terminal.Bold(fmt.Sprint(task.ID)),
			terminal.Dim(fmt.Sprint("wave ", task.Wave)),
			terminal.Plain(task.Role.Value),
			terminal.Plain(detail),
		})
	}
	for _, criterion := range plan.Criteria {
		output.Criteria = append(output.Criteria, criterionOutput{criterion.ID, criterion.Title})
		criteria = append(criteria, []terminal.StyledText{terminal.Bold(criterion.ID), terminal.Plain(criterion.Title)})
	}
	for _, protected := range plan.Boundaries.Protected {
		output.Protected = append(output.Protected, protected.Value)
		if protected.AmbiguityReason != "" {
			output.Ambiguous = append(output.Ambiguous, protected.Value)
		}
	}
	if len(plan.Tasks) == 0 && len(markdown.FilterErrors(plan.Problems)) == 0 {
		reason := plan.ExplainMissingTasks()
		output.Diagnostics = append(
			output.Diagnostics,
			plan.Warnf(reason.Offset, "no-tasks", "the plan has no <task>: %s", reason.Value).
				WithFix("write each step as a <task>"),
		)
	}
	return a.showDocument(plan.Path, output.Diagnostics, func(next phases.Action) error {
		return respond(a, output, next, func() {
			a.stdout.PrintLinef("%s  %s", terminal.Bold("Plan "+plan.ID), plan.Title)
			a.stdout.PrintTable(criteria)
			a.stdout.PrintTable(tasks)
			a.showSection("Boundaries", formatBoundaryRows(plan.Boundaries, output.Unenforced))
			a.showSection("Verification", formatCheckRows(plan.Verification))
			criterionCount := strings.Replace(phases.Pluralize(len(plan.Criteria), "criterion"), "ons", "a", 1)
			a.stdout.PrintLinef("\n%s, %s.", phases.Pluralize(len(plan.Tasks), "task"), criterionCount)
			a.stdout.PrintDiagnostics(output.Diagnostics)
		})
	})
}

func (a *app) showSection(title string, rows [][]terminal.StyledText) {
	if len(rows) > 0 {
		a.stdout.PrintTable(append([][]terminal.StyledText{{terminal.Dim("\n" + title)}}, rows...))
	}
}

func formatBoundaryRows(boundaries planfile.Boundaries, unenforced []string) [][]terminal.StyledText {
	var rows [][]terminal.StyledText
	for _, protected := range boundaries.Protected {
		if protected.AmbiguityReason == "" {
			rows = append(rows, []terminal.StyledText{terminal.Green("protected"), terminal.Plain(protected.Value)})
		} else {
			rows = append(rows, []terminal.StyledText{
				terminal.Yellow("recorded"),
				terminal.Plain(protected.Value + " (" + protected.AmbiguityReason + ")"),
			})
		}
	}
	for _, entry := range unenforced {
		rows = append(rows, []terminal.StyledText{terminal.Yellow("not enforced"), terminal.Plain(entry)})
	}
	return rows
}

func formatCheckRows(checks []planfile.Check) [][]terminal.StyledText {
	var rows [][]terminal.StyledText
	for _, check := range checks {
		rows = append(rows, []terminal.StyledText{terminal.Dim(string(check.Kind)), terminal.Plain(check.Text)})
	}
	return rows
}

func (a *app) showWorkflow(workflow *workflowfile.Workflow) error {
	output := workflowOutput{map[string]string{}, workflow.Problems}
	for _, block := range workflow.Blocks {
		output.Blocks[block.Status] = block.Body
	}
	return a.showDocument(workflow.Path, output.Diagnostics, func(next phases.Action) error {
		return respond(a, output, next, func() {
			for _, block := range workflow.Blocks {
				a.stdout.PrintLinef("%s\n%s\n", terminal.Bold(block.Status), block.Body)
			}
			a.stdout.PrintDiagnostics(output.Diagnostics)
		})
	})
}

// showDocument calls show to print the parts that were parsed, and returns exit code 1 if problems contains an error.
func (a *app) showDocument(path string, problems []markdown.Diagnostic, show func(next phases.Action) error) error {
	if err := show(phases.OpCheck.Action(path)); err != nil || len(markdown.FilterErrors(problems)) == 0 {
		return err
	}
	return exitCode(exitRefused)
}
