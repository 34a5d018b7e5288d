// Package importer imports a project from PAUL, GSD or Trellis. It never modifies the source tool's files.
package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/store"
)

// Tool is a program whose projects teddy can import.
type Tool struct {
	Name  string // on the command line
	Title string
	Dir   string // its directory in the project root
}

var (
	paul    = Tool{"paul", "PAUL", ".paul"}
	gsd     = Tool{"gsd", "GSD", ".planning"}
	trellis = Tool{"trellis", "Trellis", ".trellis"}
)

// Tools returns the tools that teddy can import from.
func Tools() []Tool { return []Tool{paul, gsd, trellis} }

// Kind is the type of an imported file.
type Kind string

// The kinds of file.
const (
	KindPlan     Kind = "plan"
	KindSummary  Kind = "summary"
	KindTicket   Kind = "ticket"
	KindDocument Kind = "document"
)

// File is a file that the import adds.
type File struct {
	Kind  Kind   `json:"kind"`
	From  string `json:"from"`
	To    string `json:"to"`
	ID    string `json:"id,omitempty"`
	State string `json:"state,omitempty"` // of a plan or ticket

	content []byte
	create  func(context.Context) error // if set, called instead of writing content
	plan    *sourcePlan
}

// Import is the planned result of an import.
type Import struct {
	Tool               string    `json:"tool"`
	Files              []File    `json:"files"`
	PreviouslyImported int       `json:"earlier"` // the number of files that an earlier run imported
	PhaseCount         int       `json:"phases"`
	DecisionCount      int       `json:"decisions"`
	Position           *Position `json:"position,omitempty"` // what the tool's STATE.md says
	Private            bool      `json:"private"`            // git ignores the source, and will ignore .teddy too
	Warnings           []string  `json:"warnings"`
	Notes              []string  `json:"notes"`

	tool    Tool
	project *project.Project
	source  *source
	record  *importRecord
}

// prepareImport reads the files of tool and plans the import. It writes nothing.
func prepareImport(ctx context.Context, p *project.Project, tool Tool) (*Import, error) {
	source, err := openSource(p.Root, tool.Dir)
	if err != nil {
		return nil, err
	}
	defer source.close()
	im := &Import{Tool: tool.Name, tool: tool, project: p, source: source}
	if im.record, err = readRecord(p); err != nil {
		return nil, err
	}
	if tool == trellis {
		err = im.addTasks(ctx)
	} else {
		err = im.addProject()
	}
	if err != nil {
		return nil, err
	}
	totalCount := len(im.Files)
	im.Files = slices.DeleteFunc(im.Files, func(f File) bool { return im.record.done[f.From] })
	im.PreviouslyImported += totalCount - len(im.Files)
	if len(im.Files) == 0 { // an earlier run already reported the other messages
		im.Warnings, im.Notes = append(im.Warnings[:0], source.skipped...), im.Notes[:0]
		return im, nil
	}
	im.Warnings = append(im.Warnings, source.skipped...)
	im.Private, err = im.isPrivate(ctx)
	return im, err
}

// CountFiles returns the number of files of this kind that the import adds. If states are given, it counts only files
// in one of them.
func (im *Import) CountFiles(kind Kind, states ...string) int {
	n := 0
	for _, file := range im.Files {
		if file.Kind == kind && (len(states) == 0 || slices.Contains(states, file.State)) {
			n++
		}
	}
	return n
}

// IsNoOp reports whether the import would change nothing: it has no new file, and the project is initialized.
func (im *Import) IsNoOp() bool {
	return len(im.Files) == 0 && im.project.Exists(mdstate.WorkflowFile) && im.project.Exists(mdstate.ConfigFile)
}

// run performs the import. It records each file as pending before writing it and as imported afterwards, so that the
// next run completes a killed one.
func (im *Import) run(ctx context.Context) error {
	if im.IsNoOp() {
		return nil
	}
	if err := im.runWithLock(ctx, im.writeFiles); err != nil {
		return err
	}
	for _, file := range im.Files {
		if file.create != nil {
			if err := file.create(ctx); err != nil {
				return err
			}
		}
	}
	return im.runWithLock(ctx, func(context.Context) error {
		if err := im.mergeViews(); err != nil {
			return err
		}
		if err := store.RefreshViews(ctx, im.project, nil); err != nil {
			return err
		}
		return writeRecord(im.project, im.Files, stateImported)
	})
}

func (im *Import) runWithLock(ctx context.Context, action func(context.Context) error) error {
	unlock, err := im.project.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return action(ctx)
}

func (im *Import) writeFiles(ctx context.Context) error {
	if im.Private {
		if err := im.project.Repo.AddExcludes(
			"Imported from a folder that git ignores",
			[]string{im.project.RepoPath(mdstate.Dir)},
		); err != nil {
			return err
		}
	}
	if err := writeRecord(im.project, im.Files, statePending); err != nil {
		return err
	}
	// Summaries are written before plans, so that a finished plan never appears to be open.
	for _, plans := range []bool{false, true} {
		for _, file := range im.Files {
			if (file.Kind == KindPlan) != plans || file.create != nil {
				continue
			}
			err := im.project.Update(file.To, func(old []byte) ([]byte, error) {
				if old != nil && !isUnmodifiedTemplate(im.project, file.To, old) {
					return old, ctx.Err()
				}
				return file.content, ctx.Err()
			})
			if err != nil {
				return err
			}
		}
	}
	_, err := plan.CreateProjectFiles(im.project)
	if err == nil && !im.project.Exists(mdstate.WorkflowFile) { // an existing file may belong to Trellis
		_, err = plan.CompleteWorkflow(im.project)
	}
	return err
}

func (im *Import) addWarning(format string, args ...any) {
	im.Warnings = append(im.Warnings, fmt.Sprintf(format, args...))
}

func (im *Import) addNote(format string, args ...any) {
	im.Notes = append(im.Notes, fmt.Sprintf(format, args...))
}

// getArchivePath returns the target, under .teddy/imported, of a file that has no teddy equivalent.
func (im *Import) getArchivePath(file string) string {
	return mdstate.Dir + "/imported/" + im.tool.Name + strings.TrimPrefix(file, im.tool.Dir)
}
