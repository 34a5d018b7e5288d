package renumber

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases/project"
)

// owner identifies the side of an idConflict that a file or a mention belongs to.
type owner int

const (
	noSide owner = iota
	keptSide
	movedSide
)

// document is a file whose references are being rewritten.
type document struct {
	*markdown.Doc
	newPath string
	owners  map[*idConflict]owner // set only for one side of a merge conflict
}

func (doc document) findOwner(conflict *idConflict) owner {
	if known, ok := doc.owners[conflict]; ok || conflict.moved.files != nil {
		return known
	}
	for candidate, side := range map[owner]conflictSide{keptSide: conflict.kept, movedSide: conflict.moved} {
		if doc.Path == side.path || strings.HasPrefix(doc.Path, side.path+"/") ||
			!conflict.isPhase && doc.Path == (mdstate.PlanFile{Path: side.path}).SummaryPath() {
			return candidate
		}
	}
	return noSide
}

// rewriteReferences returns the content of doc with each reference to a moved side updated to its new id.
func (r *Renumbering) rewriteReferences(
	ctx context.Context,
	p *project.Project,
	doc document,
	conflicts []*idConflict,
) []byte {
	var edits []markdown.Edit
	updated, ambiguous := map[int]markdown.SourceLocation{}, map[int]Mention{} // by line
	for _, conflict := range conflicts {
		candidates := conflict.findReferences(doc)
		if len(candidates) == 0 {
			continue
		}
		fileOwner := doc.findOwner(conflict)
		if fileOwner == noSide && slices.ContainsFunc(conflicts, func(third *idConflict) bool {
			return mdstate.SameID(third.id(), conflict.id()) && doc.findOwner(third) != noSide
		}) {
			continue // in the file of a third plan or phase with this id, the id is a self-reference
		}
		var keptLines, movedLines map[string]bool
		if fileOwner == noSide {
			keptLines, movedLines = conflict.kept.readLineSet(ctx, p, doc.Path), conflict.moved.readLineSet(ctx, p, doc.Path)
		}
		for _, edit := range candidates {
			location := doc.Locate(edit.Start)
			line := strings.TrimSpace(doc.Text(markdown.Span{Start: doc.Offset(location.Line, 1),
				End: doc.Offset(location.Line+1, 1)}))
			location.File = doc.newPath
			referent := conflict.resolveMention(line, doc.Text(edit.Span), fileOwner, keptLines[line], movedLines[line])
			switch {
			case referent == movedSide:
				edits, updated[location.Line] = append(edits, edit), location
			case referent == noSide && !isViewLine(doc.Path, line):
				ambiguous[location.Line] = Mention{location, markdown.Truncate(line, 120)}
			}
		}
	}
	for _, line := range slices.Sorted(maps.Keys(updated)) {
		r.References = append(r.References, updated[line])
		delete(ambiguous, line)
	}
	for _, line := range slices.Sorted(maps.Keys(ambiguous)) {
		r.AmbiguousMentions = append(r.AmbiguousMentions, ambiguous[line])
	}
	return doc.Splice(edits...)
}

// isViewLine reports whether line is a line of STATE.md that teddy regenerates.
func isViewLine(file, line string) bool {
	label, _, _ := strings.Cut(line, ":")
	return file == mdstate.StateFile &&
		slices.Contains([]string{"plan", "phase", "last activity"}, markdown.NormalizeKey(label))
}

// resolveMention decides which side the mention name refers to. It uses, in order: name itself, the owner of the file,
// the side whose commit contains line, and a title in line.
func (c *idConflict) resolveMention(line, name string, fileOwner owner, onKeptSide, onMovedSide bool) owner {
	namesKept, namesMoved := c.kept.isNamedIn(line), c.moved.isNamedIn(line)
	switch {
	case c.isPhase && name == path.Base(c.moved.path) && name != c.id():
		return movedSide
	case fileOwner != noSide && c.isPhase && strings.Contains(line, path.Base(c.kept.path)+"/"+name):
		return keptSide
	case fileOwner != noSide:
		return fileOwner
	case onMovedSide && !onKeptSide, namesMoved && !namesKept && !onKeptSide:
		return movedSide
	case onKeptSide, namesKept && !namesMoved:
		return keptSide
	}
	return noSide
}

func (s conflictSide) isNamedIn(line string) bool {
	_, name := mdstate.CutPhase(s.title())
	names := []string{name}
	for _, plan := range s.plans {
		names = append(names, plan.Title)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return markdown.NormalizeKey(name) != "" &&
			strings.Contains(" "+markdown.NormalizeKey(line)+" ", " "+markdown.NormalizeKey(name)+" ")
	})
}

// findReferences returns an edit for every mention of the duplicate id in doc, whichever side it refers to.
func (c *idConflict) findReferences(doc document) []markdown.Edit {
	var edits []markdown.Edit
	text := string(doc.Src)
	for _, old := range slices.Sorted(maps.Keys(c.renamed)) {
		for _, span := range mdstate.FindMentions(text, old) {
			if !isInRefName(text, span) {
				edits = append(edits, markdown.Edit{Span: span, Text: c.renamed[old]})
			}
		}
	}
	if c.isPhase {
		edits = append(edits, c.findPhaseReferences(doc)...)
	} else {
		edits = append(edits, c.findNumberReferences(doc)...)
	}
	slices.SortStableFunc(edits, func(a, b markdown.Edit) int { return a.Start - b.Start })
	return edits
}

// isInRefName reports whether the span id is part of a tag or branch name. Tags and branches are not renamed.
func isInRefName(text string, id markdown.Span) bool {
	word := text[strings.LastIndexAny(text[:id.Start], " `\n")+1 : id.Start]
	return strings.HasPrefix(word, "teddy/") || strings.HasPrefix(word, "refs/")
}

// findPhaseReferences finds a bare phase id: after the word "phase", in a Phase column, or in the front matter.
func (c *idConflict) findPhaseReferences(doc document) []markdown.Edit {
	var edits []markdown.Edit
	addEditAt := func(offset int) {
		rest := doc.Text(markdown.Span{Start: offset, End: min(len(doc.Src), offset+24)})
		if id := mdstate.PhaseID(rest); mdstate.SameID(id, c.id()) && strings.HasPrefix(rest, id) &&
			!strings.HasPrefix(rest, id+"-") {
			edits = append(edits, markdown.Edit{Start: offset, End: offset + len(id), Text: c.newID})
		}
	}
	for _, word := range []string{"Phase", "phase", "Phase:"} {
		for _, span := range mdstate.FindMentions(string(doc.Src), word) {
			addEditAt(min(len(doc.Src), span.End+1))
		}
	}
	for _, table := range doc.Tables(doc.Body()) {
		for _, row := range table.Rows {
			if column := slices.Index(table.Columns, "phase"); column >= 0 && column < len(row.Cells) {
				addEditAt(row.Cells[column].Start)
			}
		}
	}
	for _, value := range slices.Concat(doc.FrontMatterValues("phase"), doc.FrontMatterValues("depends_on")) {
		// Inside the phase itself, a bare number in depends_on is a plan's.
		if mdstate.SameID(value.Value, c.id()) &&
			(doc.findOwner(c) == noSide || slices.Contains(doc.FrontMatterValues("phase"), value)) {
			edits = append(edits, doc.SetFrontMatterValue(value, c.newID)...)
		}
	}
	return edits
}

// findNumberReferences finds a plan number without its phase: in the plan's own `plan:` key, and in a sibling's
// depends_on.
func (c *idConflict) findNumberReferences(doc document) []markdown.Edit {
	var edits []markdown.Edit
	_, number, _ := strings.Cut(c.id(), "-")
	_, newNumber, _ := strings.Cut(c.newID, "-")
	for key, text := range map[string]string{"plan": newNumber, "depends_on": c.newID} {
		for _, value := range doc.FrontMatterValues(key) {
			if path.Dir(doc.Path) == path.Dir(c.moved.path) && mdstate.SameID(value.Value, number) {
				edits = append(edits, doc.SetFrontMatterValue(value, text)...)
			}
		}
	}
	return edits
}
