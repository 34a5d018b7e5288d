package renumber

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/statefile"
	"teddy/phases/project"
	"teddy/phases/store"
)

// step is one idempotent change: it rewrites a file, renames a file, or renames a ref.
type step struct {
	File, Ref string
	Old, New  []byte
	RenameTo  string
}

func (s step) run(ctx context.Context, p *project.Project) error {
	switch {
	case s.Ref != "":
		return renameRef(ctx, p, s.Ref, s.RenameTo)
	case s.RenameTo != "" && !p.Exists(s.File):
		return nil
	case s.RenameTo != "" && p.Exists(s.RenameTo):
		return fmt.Errorf("rename %s: %s already exists", s.File, s.RenameTo)
	case s.RenameTo != "":
		root, err := os.OpenRoot(p.Abs(mdstate.Dir))
		if err != nil {
			return err
		}
		defer root.Close()
		return root.Rename(strings.TrimPrefix(s.File, mdstate.Dir+"/"), strings.TrimPrefix(s.RenameTo, mdstate.Dir+"/"))
	}
	if current, err := p.Read(s.File); err != nil || !bytes.Equal(current, s.Old) {
		return err // the step has already run, or the file was edited since
	} else if s.New == nil {
		return p.Remove(s.File)
	}
	return p.Write(s.File, s.New)
}

func renameRef(ctx context.Context, p *project.Project, from, to string) error {
	id, err := p.Repo.ResolveRef(ctx, from)
	if err != nil || id == "" {
		return err
	}
	if err := p.Repo.SetRef(ctx, to, id); err != nil {
		return err
	}
	return p.Repo.DeleteRef(ctx, from)
}

// addSteps appends the file edits to r.steps, followed by the file and ref renames.
func (r *Renumbering) addSteps(ctx context.Context, p *project.Project, conflicts []*idConflict) error {
	var renames []step
	err := fs.WalkDir(os.DirFS(p.Root), mdstate.Dir, func(file string, entry fs.DirEntry, err error) error {
		addedByBoth := func(conflict *idConflict) bool { _, found := conflict.moved.files[file]; return found }
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (file == mdstate.RuntimeDir || file == mdstate.Dir+"/imported"):
			return fs.SkipDir
		case entry.IsDir() || slices.ContainsFunc(conflicts, addedByBoth):
			return nil
		}
		newPath := computeNewPath(file, conflicts)
		if path.Base(newPath) != path.Base(file) {
			renames = append(renames, step{File: file, RenameTo: path.Join(path.Dir(file), path.Base(newPath))})
		}
		if !entry.Type().IsRegular() || !strings.EqualFold(path.Ext(file), ".md") {
			return nil
		}
		return r.addEditStep(ctx, p, file, newPath, conflicts)
	})
	if err != nil {
		return err
	}
	for _, conflict := range conflicts {
		if err := r.addSplitSteps(ctx, p, conflict, conflicts); err != nil {
			return err
		}
		if conflict.isPhase {
			renames = append(renames, step{File: conflict.moved.path, RenameTo: conflict.newPath})
		}
		refs, err := conflict.listRefSteps(ctx, p)
		if err != nil {
			return err
		}
		renames = append(renames, refs...)
	}
	r.steps = append(r.steps, renames...)
	return nil
}

func computeNewPath(file string, conflicts []*idConflict) string {
	for _, conflict := range conflicts {
		if relativePath, ok := strings.CutPrefix(file, conflict.moved.path+"/"); ok {
			// 04-PLAN.md is the fourth plan of its phase, whatever the phase.
			rest, prefixed := conflict.cutPhasePrefix(relativePath)
			if prefixed && !strings.Contains(relativePath, "/") && rest != "-PLAN.md" && rest != "-SUMMARY.md" {
				relativePath = conflict.newID + rest
			}
			return conflict.newPath + "/" + relativePath
		} else if file == conflict.moved.path {
			return conflict.newPath
		} else if !conflict.isPhase && file == (mdstate.PlanFile{Path: conflict.moved.path}).SummaryPath() {
			return mdstate.PlanFile{Path: conflict.newPath}.SummaryPath()
		}
	}
	return file
}

func (r *Renumbering) addEditStep(
	ctx context.Context,
	p *project.Project,
	file, newPath string,
	conflicts []*idConflict,
) error {
	old, err := p.Read(file)
	if err != nil {
		return err
	}
	src := old
	if slices.Contains(store.ViewFiles, file) {
		src, _ = statefile.ResolveConflicts(src)
	}
	src = r.rewriteReferences(ctx, p, document{Doc: markdown.Parse(file, src), newPath: newPath}, conflicts)
	if !bytes.Equal(src, old) {
		r.steps = append(r.steps, step{File: file, Old: old, New: src})
	}
	return nil
}

// addSplitSteps appends the steps that give each side of a merge conflict its own plan and summary.
func (r *Renumbering) addSplitSteps(
	ctx context.Context,
	p *project.Project,
	conflict *idConflict,
	conflicts []*idConflict,
) error {
	for _, file := range slices.Sorted(maps.Keys(conflict.moved.files)) {
		old, err := p.Read(file)
		if err != nil {
			return err
		}
		rewriteSide := func(side conflictSide, newPath string) []byte {
			if side.files[file] == nil {
				return nil
			}
			doc := document{markdown.Parse(file, side.files[file]), newPath, map[*idConflict]owner{}}
			for _, other := range conflicts {
				doc.owners[other] = keptSide
				if other.moved.commit == side.commit {
					doc.owners[other] = movedSide
				}
			}
			return r.rewriteReferences(ctx, p, doc, conflicts)
		}
		newPath := computeNewPath(file, []*idConflict{conflict})
		r.steps = append(r.steps, step{File: newPath, New: rewriteSide(conflict.moved, newPath)},
			step{File: file, Old: old, New: rewriteSide(conflict.kept, file)})
	}
	return nil
}

// listRefSteps returns the steps that rename the moved plans' receipts and refs, so that they are never attributed to
// the plans that keep the ids.
func (c *idConflict) listRefSteps(ctx context.Context, p *project.Project) ([]step, error) {
	var steps []step
	for _, plan := range c.moved.plans {
		newID := c.renamed[plan.ID]
		if newID == "" || findReceipt(ctx, p, plan) == nil {
			continue
		}
		refs, err := p.Repo.ListRefs(ctx, store.PlanRef(p, plan.ID, ""))
		if err != nil {
			return nil, err
		}
		for ref := range refs {
			steps = append(steps,
				step{Ref: ref, RenameTo: store.PlanRef(p, newID, strings.TrimPrefix(ref, store.PlanRef(p, plan.ID, "")))})
		}
		steps = append(steps, step{Ref: store.ReceiptRef(p, plan.ID), RenameTo: store.ReceiptRef(p, newID)})
	}
	return steps, nil
}
