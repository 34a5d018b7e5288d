package importer

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"teddy/mdstate"
)

// sourcePhase is a phase directory of the source tool, or the directory of all GSD quick tasks.
type sourcePhase struct {
	dir        string
	id, name   string // as in the source; id is "" if the directory name has none
	archived   bool
	quick      bool
	plans      []*sourcePlan
	otherFiles []string // its other Markdown files

	newID, target string
}

// sourcePlan is a plan and its summary, either of which may be missing.
type sourcePlan struct {
	phase         *sourcePhase
	number        string // its id without the phase
	plan, summary string
	phaseSummary  string // the path of a summary that covers the whole phase
}

func (s *sourcePlan) oldID() string { return s.phase.id + "-" + s.number }
func (s *sourcePlan) id() string    { return s.phase.newID + "-" + s.number }
func (s *sourcePlan) isOpen() bool  { return s.plan != "" && s.summary == "" && s.phaseSummary == "" }

var (
	planNamePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:(.+)[-_])?(PLAN|SUMMARY)(?:[-_](\d.*))?\.md$`)
	})
	projectCodePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z]{1,6}-(\d)`) })
)

func isMarkdown(file string) bool { return strings.EqualFold(path.Ext(file), ".md") }

// groupByPhase groups the source's plans and summaries by phase, and returns the other Markdown files as ungrouped.
func (im *Import) groupByPhase() (sourcePhases []*sourcePhase, ungrouped []string) {
	byDir := map[string]*sourcePhase{}
	for _, file := range im.source.files {
		if phase := im.parsePhase(
			file,
		); phase != nil && planNamePattern().MatchString(path.Base(file)) &&
			byDir[phase.dir] == nil {
			byDir[phase.dir], sourcePhases = phase, append(sourcePhases, phase)
		}
	}
	for _, file := range im.source.files {
		if !isMarkdown(file) {
			continue
		}
		if phase := im.parsePhase(
			file,
		); phase != nil && byDir[phase.dir] != nil &&
			(!phase.quick || planNamePattern().MatchString(path.Base(file))) {
			byDir[phase.dir].addFile(file)
		} else {
			ungrouped = append(ungrouped, file)
		}
	}
	for _, phase := range sourcePhases {
		phase.pairPhaseSummary()
	}
	return sourcePhases, ungrouped
}

// parsePhase returns the phase that the path file implies, or nil.
func (im *Import) parsePhase(file string) *sourcePhase {
	parts := strings.Split(strings.TrimPrefix(path.Dir(file), im.tool.Dir), "/")[1:]
	if len(parts) < 2 {
		return nil
	}
	parent := parts[len(parts)-2]
	if parent == "quick" {
		return &sourcePhase{dir: path.Dir(path.Dir(file)), id: "00", name: "quick", quick: true}
	}
	id, name := mdstate.CutPhase(projectCodePattern().ReplaceAllString(parts[len(parts)-1], "$1"))
	if !strings.HasSuffix(parent, "phases") &&
		(id == "" || !slices.Contains([]string{"phases", "milestones", "archive"}, parts[0])) {
		return nil
	}
	archived := slices.ContainsFunc(
		parts[:len(parts)-1],
		func(part string) bool { return part == "milestones" || strings.HasPrefix(part, "archive") },
	)
	return &sourcePhase{dir: path.Dir(file), id: id, name: name, archived: archived}
}

func (phase *sourcePhase) addFile(file string) {
	match := planNamePattern().FindStringSubmatch(path.Base(file))
	if match == nil {
		phase.otherFiles = append(phase.otherFiles, file)
		return
	}
	fileField := func(s *sourcePlan) *string {
		if strings.EqualFold(match[2], "summary") {
			return &s.summary
		}
		return &s.plan
	}
	number := phase.parsePlanNumber(strings.Trim(match[1]+"-"+match[3], "-"), file)
	if index := slices.IndexFunc(
		phase.plans,
		func(s *sourcePlan) bool { return mdstate.SameID(s.number, number) },
	); index >= 0 {
		if field := fileField(phase.plans[index]); *field == "" {
			*field = file
			return
		}
		number = fmt.Sprintf("%s.%d", number, len(phase.plans)) // two names for one id, such as 01-PLAN.md and 03-01-PLAN.md
	}
	added := &sourcePlan{phase: phase, number: number}
	*fileField(added) = file
	phase.plans = append(phase.plans, added)
}

// parsePlanNumber takes a plan's number from the stem of its name: "02" from "03-02" or "02".
func (phase *sourcePhase) parsePlanNumber(stem, file string) string {
	if phase.quick {
		task, _, _ := strings.Cut(path.Base(path.Dir(file)), "-")
		if words := strings.Split(path.Base(path.Dir(file)), "-"); len(task) >= 6 && len(words) > 1 {
			task += "-" + words[1] // a date, and a code that is unique within that date
		}
		return task
	}
	if phaseID, number, found := strings.Cut(
		projectCodePattern().ReplaceAllString(stem, "$1"),
		"-",
	); found &&
		mdstate.SameID(phaseID, phase.id) {
		return number
	}
	return cmp.Or(stem, "01")
}

// pairPhaseSummary assigns a summary that is named after the phase to the plans that have no summary.
func (phase *sourcePhase) pairPhaseSummary() {
	for _, candidate := range phase.plans {
		stem := strings.TrimRight(strings.TrimSuffix(strings.ToUpper(path.Base(candidate.summary)), "SUMMARY.MD"), "-_")
		if candidate.plan != "" || phase.quick || stem != "" && stem != "PHASE" && !mdstate.SameID(stem, phase.id) {
			continue
		}
		for _, s := range phase.plans {
			if s.isOpen() {
				s.phaseSummary = candidate.summary
			}
		}
	}
}
