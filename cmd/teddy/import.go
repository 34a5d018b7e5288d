package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"teddy/internal/frontend/terminal"
	"teddy/phases"
	"teddy/phases/importer"
	"teddy/phases/project"
	"teddy/phases/status"
)

func (a *app) importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Usage:     "import a project from PAUL, GSD or Trellis, leaving its files as they are",
		ArgsUsage: "paul|gsd|trellis",
		Flags:     []cli.Flag{newYesFlag(), newDryRunFlag()},
		Action:    a.runImport,
	}
}

func (a *app) runImport(ctx context.Context, c *cli.Command) error {
	tools := importer.Tools()
	toolIndex := slices.IndexFunc(tools, func(t importer.Tool) bool { return strings.EqualFold(t.Name, c.Args().First()) })
	if toolIndex < 0 {
		return usageError(c, "unknown source %q; expected paul, gsd or trellis. A project from Teddy needs only `teddy init`",
			c.Args().First())
	}
	tool := tools[toolIndex]
	p, err := a.findImportRoot(tool.Dir)
	if err != nil {
		return err
	}
	imported, err := a.executeConfirmed(ctx, c, p, &importer.Request{Tool: tool}, func(imported *importer.Import) prompt {
		if imported.IsNoOp() {
			return prompt{}
		}
		return prompt{show: func() { a.showImport(tool, imported) }, question: "Import these?"}
	})
	if err != nil {
		return err
	}
	if imported.IsNoOp() {
		return respond(a, imported, status.NextAction(ctx, p, nil), func() {
			if imported.PreviouslyImported == 0 {
				a.stdout.PrintLinef("There is nothing to import in %s.", tool.Dir)
			} else {
				a.stdout.PrintLinef("Nothing is new in %s: an earlier run brought over %s.", tool.Dir,
					phases.Pluralize(imported.PreviouslyImported, "file"))
			}
			a.showImportWarnings(imported)
		})
	}

	next := status.NextAction(ctx, p, nil)
	if imported.CountFiles(importer.KindPlan, string(phases.Draft)) > 0 {
		next = phases.OpCheck.Action().WithSwitch("fix")
	} else if imported.CountFiles(importer.KindTicket) > 0 {
		next = phases.OpListTickets.Action()
	}
	return respond(a, imported, next, func() {
		a.stdout.PrintLinef(
			"%s %s from %s.",
			terminal.Green("Imported"),
			phases.Pluralize(len(imported.Files), "file"),
			tool.Title,
		)
	})
}

// findImportRoot returns the project at the nearest ancestor of a.dir, inside the repository, that contains toolDir. It
// falls back to the project at a.dir.
func (a *app) findImportRoot(toolDir string) (*project.Project, error) {
	current, err := project.OpenForInit(a.dir)
	if err != nil || current.Repo == nil {
		return current, err
	}
	for dir := current.Root; len(dir) >= len(current.Repo.Dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, toolDir)); err == nil {
			return project.New(dir), nil
		}
	}
	return current, nil
}

func (a *app) showImport(tool importer.Tool, imported *importer.Import) {
	rows := [][]terminal.StyledText{{terminal.Bold("From " + tool.Title + " (" + tool.Dir + ") into .teddy")}}
	addRow := func(count int, noun, detail string) {
		if count > 0 {
			rows = append(rows, []terminal.StyledText{terminal.Plain(phases.Pluralize(count, noun)), terminal.Dim(detail)})
		}
	}
	addRow(imported.CountFiles(importer.KindPlan), "plan", formatStateCounts(imported, importer.KindPlan))
	addRow(imported.CountFiles(importer.KindSummary), "summary file", "")
	addRow(imported.CountFiles(importer.KindTicket), "ticket", formatStateCounts(imported, importer.KindTicket))
	addRow(imported.PhaseCount, "roadmap phase", "")
	addRow(imported.DecisionCount, "decision", "")
	addRow(imported.CountFiles(importer.KindDocument), "other document", "")
	addRow(imported.PreviouslyImported, "file", "came over earlier, and stay as they are")
	a.stdout.PrintTable(rows)
	if position := imported.Position; position != nil {
		a.stdout.PrintLinef("STATE.md says: %s %s",
			terminal.Bold(strings.TrimSpace(string(position.Stage)+" "+strings.Join(position.Plans, ", "))),
			terminal.Dim(position.Status))
	}
	if imported.Private {
		a.stdout.PrintLinef("git ignores %s, so .teddy is added to .git/info/exclude.", tool.Dir)
	}
	for _, note := range imported.Notes {
		a.stdout.PrintLinef("%s %s", terminal.Cyan("note:"), note)
	}
	a.showImportWarnings(imported)
}

func (a *app) showImportWarnings(imported *importer.Import) {
	for _, warning := range imported.Warnings {
		a.stdout.PrintLinef("%s %s", terminal.Yellow("warning:"), warning)
	}
}

// formatStateCounts counts the imported files of kind by state, as in "12 unified, 1 draft (04-02)".
func formatStateCounts(imported *importer.Import, kind importer.Kind) string {
	var states, parts []string
	ids := map[string][]string{}
	for _, file := range imported.Files {
		if file.Kind == kind {
			if ids[file.State] == nil {
				states = append(states, file.State)
			}
			ids[file.State] = append(ids[file.State], file.ID)
		}
	}
	for _, state := range states {
		part := fmt.Sprint(len(ids[state]), " ", state)
		if state == string(phases.Draft) || state == importer.TicketOpen {
			part += " (" + phases.JoinTruncated(ids[state]) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
