package importer

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/roadmapfile"
	"teddy/mdstate/statefile"
	"teddy/phases/plan"
	"teddy/phases/project"
	"teddy/templates"
)

// renderTemplate returns the content of file as `teddy init` writes it on date.
func renderTemplate(p *project.Project, file, date string) ([]byte, error) {
	return templates.Render(filepath.Base(file), plan.InitResult{Name: filepath.Base(p.Root), Date: date})
}

// isUnmodifiedTemplate reports whether src is the content that `teddy init` wrote to file, ignoring the date.
func isUnmodifiedTemplate(p *project.Project, file string, src []byte) bool {
	if !slices.Contains([]string{mdstate.ProjectFile, mdstate.RoadmapFile, mdstate.StateFile}, file) {
		return false
	}
	rendered, err := renderTemplate(p, file, string(regexp.MustCompile(`\d{4}-\d\d-\d\d`).Find(src)))
	return err == nil && bytes.Equal(rendered, bytes.ReplaceAll(src, []byte("\r\n"), []byte("\n")))
}

// convertState inserts teddy's position sections above the source tool's, which are retitled. All other content is
// kept.
func (c *converter) convertState(src []byte) ([]byte, error) {
	state := statefile.Parse("", c.rewritePaths(src))
	c.DecisionCount += len(state.Notes(statefile.Decision))
	emptyState, err := renderTemplate(c.project, mdstate.StateFile, c.project.Now().UTC().Format(time.DateOnly))
	if err != nil || len(markdown.FilterErrors(state.Problems)) > 0 {
		return src, err
	}
	rendered := markdown.Parse("", emptyState)
	position, _ := rendered.Heading("current position")
	loop, _ := rendered.Heading("loop position")
	view := strings.TrimSpace(
		rendered.Text(markdown.Span{Start: position.Start, End: rendered.SpanUnderHeading(loop).End}),
	) + "\n"

	offset := len(state.Src)
	var edits []markdown.Edit
	for _, h := range slices.Backward(state.Headings) {
		if h.Level > 1 {
			offset = h.Start
		}
		if key := markdown.NormalizeKey(h.Text); key == "current position" || key == "loop position" {
			end := h.Start + strings.Index(string(state.Src[h.Start:h.End]), h.Text) + len(h.Text)
			edits = append(edits, markdown.Insert(end, " in "+c.tool.Title+", before the import"))
		}
	}
	return state.Splice(append(edits, state.InsertBlock(offset, view))...), nil
}

// convertRoadmap adds a table row for each phase that the roadmap has only in a heading or a list.
func (c *converter) convertRoadmap(src []byte) []byte {
	roadmap := roadmapfile.Parse("", c.rewritePaths(src))
	roadmapPhases := roadmap.AllPhases()
	if c.PhaseCount = len(roadmapPhases); len(markdown.FilterErrors(roadmap.Problems)) > 0 {
		return src
	}
	for i, phase := range roadmapPhases {
		index := slices.IndexFunc(
			c.sourcePhases,
			func(source *sourcePhase) bool { return !source.quick && mdstate.SameID(source.newID, phase.ID) },
		)
		if index >= 0 && phase.Status == "" {
			roadmapPhases[i].Status, roadmapPhases[i].PlanCount = roadmapfile.Complete, len(c.sourcePhases[index].plans)
			if slices.ContainsFunc(
				c.sourcePhases[index].plans,
				func(s *sourcePlan) bool { return s.isOpen() && c.cancelReasons[s] == "" },
			) {
				roadmapPhases[i].Status = roadmapfile.InProgress
			} else if slices.ContainsFunc(
				c.sourcePhases[index].plans,
				(*sourcePlan).isOpen,
			) {
				roadmapPhases[i].Status = roadmapfile.NotStarted
			}
		}
	}
	return addMissingPhases(roadmap, roadmapPhases)
}

func addMissingPhases(roadmap *roadmapfile.Roadmap, candidates []roadmapfile.RoadmapPhase) []byte {
	listed := map[string]bool{}
	for _, phase := range roadmap.Phases {
		listed[mdstate.IDKey(phase.ID)] = true
	}
	var rows []roadmapfile.PhaseView
	for _, phase := range candidates {
		if !listed[mdstate.IDKey(phase.ID)] {
			rows = append(
				rows,
				roadmapfile.PhaseView{
					ID:             phase.ID,
					Name:           phase.Name,
					Status:         cmp.Or(phase.Status, roadmapfile.NotStarted),
					PlanCount:      phase.PlanCount,
					CompletionDate: "—",
				},
			)
		}
	}
	slices.SortFunc(rows, func(a, b roadmapfile.PhaseView) int { return mdstate.CompareIDs(a.ID, b.ID) })
	return roadmap.WithPhases(rows)
}

// mergeViews adds the source tool's notes and phases to a STATE.md or ROADMAP.md that the user had already edited.
func (im *Import) mergeViews() error {
	for _, file := range im.Files {
		var err error
		switch file.To {
		case im.getArchivePath(im.tool.Dir + "/STATE.md"):
			err = im.project.Update(
				mdstate.StateFile,
				func(src []byte) ([]byte, error) { return addMissingNotes(src, statefile.Parse("", file.content)), nil },
			)
		case im.getArchivePath(im.tool.Dir + "/ROADMAP.md"):
			err = im.project.Update(mdstate.RoadmapFile, func(src []byte) ([]byte, error) {
				return addMissingPhases(roadmapfile.Parse("", src), roadmapfile.Parse("", file.content).AllPhases()), nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addMissingNotes(src []byte, from statefile.State) []byte {
	for _, kind := range []statefile.NoteKind{statefile.Decision, statefile.Blocker} {
		existing := statefile.Parse("", src).Notes(kind)
		for _, note := range from.Notes(kind) {
			if !slices.ContainsFunc(
				existing,
				func(other statefile.Note) bool { return other.Text == markdown.ToSingleLine(note.Text) },
			) {
				state := statefile.Parse("", src)
				src = state.Splice(state.AddNote(note))
			}
		}
	}
	return src
}
