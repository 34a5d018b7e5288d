package importer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/roadmapfile"
	"teddy/mdstate/statefile"
	"teddy/phases"
)

// converter turns a PAUL or GSD project into teddy's files.
type converter struct {
	*Import
	sourcePhases  []*sourcePhase
	roadmap       *roadmapfile.Roadmap
	targets       map[string]string      // target path by source path
	cancelReasons map[*sourcePlan]string // why a plan without a summary is imported as cancelled
}

func (im *Import) addProject() error {
	sourcePhases, ungrouped := im.groupByPhase()
	c := &converter{
		Import:        im,
		sourcePhases:  sourcePhases,
		targets:       map[string]string{},
		cancelReasons: map[*sourcePlan]string{},
	}
	state, err := c.readTopLevelFile("STATE.md")
	if err != nil {
		return err
	}
	roadmap, err := c.readTopLevelFile("ROADMAP.md")
	if err != nil {
		return err
	}
	c.roadmap = roadmapfile.Parse("", roadmap)
	if err := im.assignIDs(sourcePhases, c.roadmap); err != nil {
		return err
	}
	if state != nil {
		im.Position = ReadPosition(state)
	}
	c.markAbandonedPlans()
	c.checkPositionAgainstPlans()
	if err := c.assignTargets(ungrouped); err != nil {
		return err
	}
	for i := range im.Files {
		if err := c.convertFile(&im.Files[i]); err != nil {
			return err
		}
	}
	if skippedCount := len(slices.DeleteFunc(slices.Clone(im.source.files), isMarkdown)); skippedCount > 0 {
		im.addNote("Non-Markdown files in %s are not imported: %s", im.tool.Dir, phases.Pluralize(skippedCount, "file"))
	}
	return nil
}

func (c *converter) readTopLevelFile(name string) ([]byte, error) {
	if file := path.Join(c.tool.Dir, name); c.source.hasFile(file) {
		return c.source.read(file)
	}
	return nil, nil
}

// assignTargets appends every file to c.Files with its target path, so that references can be rewritten before any file
// is written.
func (c *converter) assignTargets(ungrouped []string) error {
	used := map[string]bool{}
	add := func(file File) {
		if used[strings.ToLower(file.To)] {
			file.To = c.getArchivePath(file.From)
		}
		file.To = cmp.Or(c.record.target[file.From], file.To)
		used[strings.ToLower(file.To)] = true
		c.targets[file.From] = file.To
		c.Files = append(c.Files, file)
	}
	var renamed []string
	for _, phase := range c.sourcePhases {
		if !phase.quick && phase.newID != phase.id {
			renamed = append(renamed, path.Base(phase.dir)+" → "+phase.newID)
		}
		for _, s := range phase.plans {
			stem := path.Join(phase.target, s.id())
			if s.plan != "" {
				add(
					File{Kind: KindPlan, From: s.plan, To: stem + "-PLAN.md", ID: s.id(), State: string(c.getPlanState(s)), plan: s},
				)
			}
			switch {
			case s.plan == "" && phase.newID == phase.id && !phase.quick:
				add(File{Kind: KindSummary, From: s.summary, To: path.Join(phase.target, path.Base(s.summary)), plan: s})
			case s.summary != "":
				add(File{Kind: KindSummary, From: s.summary, To: stem + "-SUMMARY.md", ID: s.id(), plan: s})
			case s.phaseSummary != "":
				add(File{Kind: KindSummary, From: s.phaseSummary + "#" + s.number, To: stem + "-SUMMARY.md", ID: s.id(), plan: s})
			}
		}
		for _, file := range phase.otherFiles {
			add(File{Kind: KindDocument, From: file, To: path.Join(phase.target, path.Base(file))})
		}
	}
	if len(renamed) > 0 {
		c.addNote("Phase ids must be unique, so these phases have new ids: %s", strings.Join(renamed, ", "))
	}
	for _, file := range ungrouped {
		to, err := c.chooseTarget(file)
		if err != nil {
			return err
		}
		add(File{Kind: KindDocument, From: file, To: to})
	}
	return nil
}

// chooseTarget returns the target of file. PROJECT.md, ROADMAP.md and STATE.md replace teddy's versions unless those
// were edited; any other file is archived.
func (c *converter) chooseTarget(file string) (string, error) {
	teddyPath := mdstate.Dir + strings.TrimPrefix(file, c.tool.Dir)
	if !slices.Contains([]string{mdstate.ProjectFile, mdstate.RoadmapFile, mdstate.StateFile}, teddyPath) {
		return c.getArchivePath(file), nil
	}
	src, err := c.project.Read(teddyPath)
	if src == nil || isUnmodifiedTemplate(c.project, teddyPath, src) || c.record.target[file] == teddyPath {
		return teddyPath, err
	}
	c.addNote("%s is in use, so %s's is kept as %s%s", teddyPath, c.tool.Title, c.getArchivePath(file), map[string]string{
		mdstate.StateFile: ", and its decisions and blockers are added", mdstate.RoadmapFile: ", and its phases are added",
	}[teddyPath])
	return c.getArchivePath(file), nil
}

func (c *converter) getPlanState(s *sourcePlan) phases.State {
	switch {
	case !s.isOpen():
		return phases.Unified
	case c.cancelReasons[s] != "":
		return phases.Cancelled
	}
	return phases.Draft
}

// convertFile sets file.content.
func (c *converter) convertFile(file *File) error {
	if s := file.plan; file.Kind == KindSummary && s.summary == "" {
		file.content = fmt.Appendf(
			nil, "# Summary of plan %s\n\n%s wrote one summary for the whole phase: %s.\n",
			s.id(),
			c.tool.Title,
			markdown.FormatCodeSpan(path.Base(c.targets[s.phaseSummary])),
		)
		return nil
	}
	src, err := c.source.read(file.From)
	if err != nil {
		return err
	}
	file.content = src
	switch {
	case file.Kind == KindPlan:
		file.content = c.convertPlan(file.plan, file.To, src)
	case file.From == c.tool.Dir+"/STATE.md":
		file.content, err = c.convertState(src)
	case file.From == c.tool.Dir+"/ROADMAP.md":
		file.content = c.convertRoadmap(src)
	case file.From == c.tool.Dir+"/PROJECT.md":
		file.content = c.rewritePaths(src)
		c.DecisionCount += len(statefile.Parse("", src).Notes(statefile.Decision))
	}
	if len(file.content) > markdown.MaxFileSize {
		file.content = src
	}
	return err
}

// rewritePaths replaces the source paths of imported files in src with their target paths.
func (c *converter) rewritePaths(src []byte) []byte {
	var edits []markdown.Edit
	text := string(src)
	for offset := 0; ; {
		n := strings.Index(text[offset:], c.tool.Dir+"/")
		if n < 0 {
			return (&markdown.Doc{Src: src}).Splice(edits...)
		}
		start := offset + n
		offset = start + len(c.tool.Dir)
		name, _, _ := strings.Cut(text[start:min(len(text), start+512)], ".md")
		if to := c.targets[name+".md"]; to != "" &&
			(start == 0 || text[start-1] != '/' || strings.HasSuffix(text[:start], "./")) {
			edits = append(edits, markdown.Edit{Start: start, End: start + len(name+".md"), Text: to})
		}
	}
}
