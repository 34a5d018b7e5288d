// Package renumber resolves duplicate ids that two colleagues allocated: it gives one phase or plan a new id, and
// updates every reference to it.
package renumber

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
)

// Move is a phase or a plan that gets a new id.
type Move struct {
	From      string `json:"from"`
	To        string `json:"to"`
	OldPath   string `json:"old_path"`
	NewPath   string `json:"new_path"`
	KeptTitle string `json:"keeps"` // the title of what keeps the id
	Title     string `json:"title"`
}

// Renumbering lists every change that a Request makes.
type Renumbering struct {
	Moves             []Move                    `json:"moves"`
	References        []markdown.SourceLocation `json:"references"` // the lines that are updated
	AmbiguousMentions []Mention                 `json:"unsure"`     // the lines that could refer to either side; unchanged
	Merging           bool                      `json:"merging"`    // the user must stage the result to finish a git merge

	steps []step
}

// Mention is a line that contains a duplicate id.
type Mention struct {
	markdown.SourceLocation
	Text string `json:"text"`
}

// computeRenumbering computes the steps that resolve every duplicate id, without running them. The side that moves is
// the plan or phase directory requestedPath, or else the side that this clone did not approve, or else the side that
// was added later.
func computeRenumbering(ctx context.Context, p *project.Project, requestedPath string) (*Renumbering, error) {
	if unfinished, err := readJournal(p); unfinished != nil || err != nil {
		return unfinished, err
	}
	conflicts, err := findIDConflicts(ctx, p)
	if err != nil {
		return nil, err
	}
	if requestedPath = strings.TrimSuffix(filepath.ToSlash(requestedPath), "/"); requestedPath != "" {
		conflicts = slices.DeleteFunc(conflicts, func(conflict *idConflict) bool {
			return !conflict.kept.matchesPath(requestedPath) && !conflict.moved.matchesPath(requestedPath)
		})
		if len(conflicts) == 0 && !p.Exists(requestedPath) && !p.Exists(mdstate.PhasesDir+"/"+requestedPath) &&
			!isAlreadyRenumbered(p, requestedPath) {
			return nil, phases.Refuse(markdown.SourceLocation{}, phases.CodeNoPlan,
				"there is no plan file or phase directory %q", requestedPath).
				WithNext(phases.OpRenumber.Action())
		}
	}
	ids, err := plan.ReadUsedIDs(ctx, p)
	if err != nil {
		return nil, err
	}
	renumbering := &Renumbering{Merging: p.Repo != nil && p.Repo.OperationInProgress() != ""}
	for _, conflict := range conflicts {
		if err := conflict.chooseMovedSide(ctx, p, requestedPath); err != nil {
			return nil, err
		}
		conflict.allocateID(ids)
		renumbering.Moves = append(renumbering.Moves, Move{
			conflict.id(),
			conflict.newID,
			conflict.moved.path,
			conflict.newPath,
			conflict.kept.title(),
			conflict.moved.title(),
		})
	}
	if len(conflicts) == 0 {
		return renumbering, nil
	}
	return renumbering, renumbering.addSteps(ctx, p, conflicts)
}

// Request gives a new id to each phase or plan whose id another has too.
type Request struct {
	Path string // the plan file or phase directory that moves; optional
}

// Describe implements service.Request.
func (Request) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpRenumber.Action(), markdown.SourceLocation{}
}

// Preview implements service.Request.
func (request Request) Preview(ctx context.Context, call service.Call) (service.Preview[*Renumbering], error) {
	renumbering, err := computeRenumbering(ctx, call.Project(), request.Path)
	return service.Preview[*Renumbering]{Details: renumbering}, err
}

// Execute implements service.Request.
func (request Request) Execute(ctx context.Context, call service.Call) (*Renumbering, error) {
	renumbering, err := computeRenumbering(ctx, call.Project(), request.Path)
	if err != nil || len(renumbering.Moves) == 0 {
		return renumbering, err
	}
	return renumbering, renumbering.runSteps(ctx, call.Project())
}

func (r *Renumbering) runSteps(ctx context.Context, p *project.Project) error {
	unlock, err := p.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := r.writeJournal(p); err != nil {
		return err
	}
	for _, step := range r.steps {
		if err := step.run(ctx, p); err != nil {
			return err
		}
	}
	for _, move := range r.Moves {
		if err := refreshPhases(ctx, p, mdstate.PhaseID(move.From), mdstate.PhaseID(move.To)); err != nil {
			return err
		}
	}
	return p.Remove(journalFile)
}

func refreshPhases(ctx context.Context, p *project.Project, ids ...string) error {
	for _, id := range ids {
		files, err := p.ListPlansOfPhase(id)
		if err != nil {
			return err
		} else if len(files) == 0 {
			continue
		}
		state, err := store.LoadPlan(ctx, p, files[len(files)-1])
		if err == nil {
			err = store.RefreshViews(ctx, p, state)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// allocateID gives the moved side the next free id, and records the names that change with it.
func (c *idConflict) allocateID(ids *plan.UsedIDs) {
	c.renamed = map[string]string{}
	if !c.isPhase {
		file := c.moved.plans[0]
		c.newID = ids.AllocatePlanID(mdstate.PhaseID(path.Base(path.Dir(file.Path))))
		c.newPath, c.renamed[file.ID] = fmt.Sprintf("%s/%s-PLAN.md", path.Dir(file.Path), c.newID), c.newID
		return
	}
	c.newID = ids.AllocatePhaseID()
	directory := path.Base(c.moved.path)
	c.newPath = path.Join(mdstate.PhasesDir, c.newID+strings.TrimPrefix(directory, c.id()))
	if directory != c.id() {
		c.renamed[directory] = path.Base(c.newPath)
	}
	for _, file := range c.moved.plans {
		if number, ok := c.cutPhasePrefix(file.ID); ok {
			c.renamed[file.ID] = c.newID + number
		}
	}
}

// cutPhasePrefix removes the phase id from the start of name, and reports whether it is the duplicate id.
func (c *idConflict) cutPhasePrefix(name string) (string, bool) {
	id := mdstate.PhaseID(name)
	return strings.TrimPrefix(name, id), mdstate.SameID(id, c.id()) && strings.HasPrefix(name, id+"-")
}

// isAlreadyRenumbered reports whether the phase directory requestedPath exists under another id, as it does when the
// command is repeated.
func isAlreadyRenumbered(p *project.Project, requestedPath string) bool {
	trimID := func(directory string) string { return strings.TrimPrefix(directory, mdstate.PhaseID(directory)) }
	directories, _ := p.ListPhaseDirectories()
	return slices.ContainsFunc(directories, func(directory string) bool {
		return trimID(directory) == trimID(path.Base(requestedPath))
	})
}
