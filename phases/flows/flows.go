// Package flows edits FLOWS.md and checks plans against it: which skills a plan should list, and which of them
// are installed.
package flows

import (
	"cmp"
	"slices"
	"strings"

	"teddy/internal/adapter/skills"
	"teddy/mdstate"
	"teddy/mdstate/flowsfile"
	"teddy/mdstate/markdown"
)

// Priority specifies how strictly a plan needs a skill.
type Priority string

// The priorities. Suggested comes from search hints, and is never written to FLOWS.md.
const (
	Required    Priority = "required"
	Recommended Priority = "recommended"
	Optional    Priority = "optional"
	Suggested   Priority = "suggested"
)

// Priorities lists the priorities that are valid in FLOWS.md, highest first.
func Priorities() []Priority { return []Priority{Required, Recommended, Optional} }

func (p Priority) compare(other Priority) int {
	order := append(Priorities(), Suggested)
	return slices.Index(order, p) - slices.Index(order, other)
}

// Trigger specifies when a mapping applies.
type Trigger string

// The triggers.
const (
	Always        Trigger = "always"
	PhaseSpecific Trigger = "phase-specific"
	Manual        Trigger = "manual"
)

// Mapping assigns a priority and a trigger to a skill.
type Mapping struct {
	Skill    string   `json:"skill"`
	WorkType string   `json:"work,omitempty"`
	Priority Priority `json:"priority"`
	Trigger  Trigger  `json:"trigger"`
	Phase    string   `json:"phase,omitempty"` // set for a phase override
	offset   int
}

// Project is FLOWS.md, which may be absent, and the skills installed.
type Project struct {
	File   flowsfile.Flows
	Skills []skills.Skill

	store mdstate.Store
	home  string
}

// Open reads FLOWS.md and discovers the skills of the project and those in the user's home directory.
func Open(store mdstate.Store, home string) (*Project, error) {
	src, err := store.Read(mdstate.FlowsFile)
	if err != nil {
		return nil, err
	}
	return &Project{flowsfile.Parse(mdstate.FlowsFile, src), skills.Discover(store.Root, home), store, home}, nil
}

// IsConfigured reports whether the project has a FLOWS.md.
func (p *Project) IsConfigured() bool { return len(p.File.Src) > 0 }

// Mappings returns the project's mappings, then its phase overrides.
func (p *Project) Mappings() []Mapping { return parseMappings(p.File) }

func parseMappings(file flowsfile.Flows) []Mapping {
	var all []Mapping
	for _, row := range file.Rows(flowsfile.ProjectMappings) {
		if name := trimMarkup(row.Cells["skill"]); name != "" {
			priority := cmp.Or(Priority(normalizeKeyword(row.Cells["priority"])), Recommended)
			trigger := cmp.Or(Trigger(normalizeKeyword(row.Cells["trigger"])), Always)
			all = append(all, Mapping{name, row.Cells["work type"], priority, trigger, "", row.Offset})
		}
	}
	projectMappingCount := len(all)
	for _, row := range file.Rows(flowsfile.PhaseOverrides) {
		for entry := range strings.SplitSeq(row.Cells["additional skills"], ",") {
			name, priority := parseOverride(entry)
			if index := indexOfSkill(all[:projectMappingCount], name); index >= 0 {
				priority = cmp.Or(priority, all[index].Priority)
			}
			if name != "" {
				all = append(
					all,
					Mapping{name, "", cmp.Or(priority, Recommended), PhaseSpecific, trimMarkup(row.Cells["phase"]), row.Offset},
				)
			}
		}
	}
	return all
}

func indexOfSkill(all []Mapping, skill string) int {
	return slices.IndexFunc(all, func(m Mapping) bool { return skills.SameName(m.Skill, skill) })
}

// parseOverride reads "name (priority)" or "name".
func parseOverride(entry string) (string, Priority) {
	name, priority, _ := strings.Cut(entry, "(")
	return trimMarkup(name), Priority(normalizeKeyword(priority))
}

// trimMarkup strips Markdown markup and slashes around name. A dash, which denotes an empty cell, gives "".
func trimMarkup(name string) string { return strings.Trim(name, " `*/-—") }

func normalizeKeyword(cell string) string {
	return strings.ReplaceAll(markdown.NormalizeKey(cell), " ", "-")
}

func isSamePhase(a, b string) bool {
	return a == b || mdstate.PhaseID(a) != "" && mdstate.SameID(mdstate.PhaseID(a), mdstate.PhaseID(b))
}

// IsRejected reports whether skill is in the Rejected Suggestions table.
func (p *Project) IsRejected(skill string) bool {
	return hasSkillRow(p.File, flowsfile.RejectedSuggestions, skill)
}

// ResolveSkillName returns the installed or mapped name of skill, and whether the skill is known.
func (p *Project) ResolveSkillName(skill string) (string, bool) {
	if installed, ok := skills.Find(p.Skills, skill); ok {
		return installed.Name, true
	}
	all := p.Mappings()
	if index := indexOfSkill(all, skill); index >= 0 {
		return all[index].Skill, true
	}
	// A skill in the Amendment History is known, so that removing it twice is not an error.
	namesSkill := func(row flowsfile.LocatedRow) bool {
		_, name, _ := strings.Cut(row.Cells["change"], " ")
		return skills.SameName(name, skill)
	}
	return trimMarkup(skill), slices.ContainsFunc(p.File.Rows(flowsfile.AmendmentHistory), namesSkill)
}

// DescribeUsage summarises how FLOWS.md maps skill, as in "required in phase 3" or "rejected".
func (p *Project) DescribeUsage(skill string) string {
	if p.IsRejected(skill) {
		return "rejected"
	}
	var uses []string
	for _, m := range p.Mappings() {
		switch {
		case !skills.SameName(m.Skill, skill):
		case m.Phase != "":
			uses = append(uses, string(m.Priority)+" in phase "+m.Phase)
		case m.Trigger == Always:
			uses = append(uses, string(m.Priority))
		case m.Trigger == Manual:
			uses = append(uses, "manual")
		}
	}
	return strings.Join(uses, ", ")
}
