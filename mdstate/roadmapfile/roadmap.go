// Package roadmapfile parses ROADMAP.md and updates its phase and plan tables.
package roadmapfile

import (
	"cmp"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// Roadmap is a parsed ROADMAP.md. Its status cells are derived from the plans.
type Roadmap struct {
	*markdown.Doc
	Phases []RoadmapPhase   // the rows of its phase tables, in file order
	tables []markdown.Table // the phase tables
}

// RoadmapPhase is a phase as the roadmap lists it.
type RoadmapPhase struct {
	ID, Name, Status string
	PlanCount        int // expected number of plans
	MilestoneIndex   int // index of the phase table that lists it
	row              markdown.Row
}

// The values of a status cell.
const (
	NotStarted = "Not started"
	InProgress = "In progress"
	Complete   = "Complete"
)

// Parse reads ROADMAP.md.
func Parse(file string, src []byte) *Roadmap {
	r := &Roadmap{Doc: markdown.Parse(file, src)}
	for _, table := range r.Tables(r.Body()) {
		if !table.HasColumn("phase") || !table.HasColumn("status") || table.HasColumn("plan") {
			continue
		}
		r.normalizeNumberColumn(table)
		for _, row := range table.Rows {
			if id, name := mdstate.CutPhase(r.Cell(table, row, "phase")); id != "" {
				plans := r.Cell(table, row, plansColumn(table))
				name = cmp.Or(r.Cell(table, row, "name"), name)
				r.Phases = append(
					r.Phases,
					RoadmapPhase{
						id,
						name,
						r.Cell(table, row, "status"),
						mdstate.LeadingNumber(plans[strings.IndexByte(plans, '/')+1:]),
						len(r.tables),
						row,
					},
				)
			}
		}
		r.tables = append(r.tables, table)
	}
	return r
}

// normalizeNumberColumn renames the columns of "| # | Phase |", where the phase column holds only the name.
func (r *Roadmap) normalizeNumberColumn(table markdown.Table) {
	if len(table.Rows) == 0 || table.HasColumn("name") || !slices.Contains([]string{"", "no", "id"}, table.Columns[0]) {
		return
	}
	number, _ := mdstate.CutPhase(r.Cell(table, table.Rows[0], table.Columns[0]))
	if id, _ := mdstate.CutPhase(r.Cell(table, table.Rows[0], "phase")); id == "" && number != "" {
		table.Columns[slices.Index(table.Columns, "phase")] = "name"
		table.Columns[0] = "phase"
	}
}

// plansColumn returns the name of the column that holds a phase's plan count, as "4" or "1/4".
func plansColumn(table markdown.Table) string {
	if table.HasColumn("plans complete") {
		return "plans complete"
	}
	return "plans"
}

// Phase returns the row of a phase.
func (r *Roadmap) Phase(id string) (RoadmapPhase, bool) {
	if i := slices.IndexFunc(r.Phases, func(p RoadmapPhase) bool { return mdstate.SameID(p.ID, id) }); i >= 0 {
		return r.Phases[i], true
	}
	return RoadmapPhase{}, false
}

// IsComplete reports whether the phase's status is complete.
func (p RoadmapPhase) IsComplete() bool { return isCompleteStatus(p.Status) }

// isCompleteStatus matches status against a fixed set of words, so "Not complete" and "Complete soon" do not match.
func isCompleteStatus(status string) bool {
	return markdown.IsInWordList(markdown.NormalizeKey(status), "complete completed done shipped")
}

func isSameStatus(actual, expected string) bool {
	return markdown.NormalizeKey(actual) == markdown.NormalizeKey(expected) ||
		expected == Complete && isCompleteStatus(actual)
}

// PhaseIDs returns every phase that the roadmap names.
func (r *Roadmap) PhaseIDs() []string {
	var ids []string
	for _, phase := range r.AllPhases() {
		ids = append(ids, phase.ID)
	}
	return ids
}

// AllPhases returns every phase that occurs in a table, heading or list, without duplicates. A phase without a table
// row has a status only if it is marked as complete.
func (r *Roadmap) AllPhases() []RoadmapPhase {
	var phases []RoadmapPhase
	indexByID := map[string]int{}
	add := func(phase RoadmapPhase) {
		if i, seen := indexByID[mdstate.IDKey(phase.ID)]; seen {
			phases[i].Name, phases[i].Status = cmp.Or(phases[i].Name, phase.Name), cmp.Or(phases[i].Status, phase.Status)
		} else if phase.ID != "" {
			indexByID[mdstate.IDKey(phase.ID)], phases = len(phases), append(phases, phase)
		}
	}
	for _, phase := range r.Phases {
		add(phase)
	}
	for _, table := range r.Tables(r.Body()) {
		for _, row := range table.Rows {
			if id, name := mdstate.CutPhase(r.Cell(table, row, "phase")); !table.HasColumn("status") &&
				table.HasColumn("completed") {
				add(
					parsePhaseTitle(
						"Phase "+id+": "+cmp.Or(r.Cell(table, row, "name"), name),
						mdstate.PhaseID(r.Cell(table, row, "completed")) != "",
					),
				)
			}
		}
	}
	for _, h := range r.Headings {
		add(parsePhaseTitle(h.Text, false))
	}
	for _, item := range r.Items(r.Body()) {
		if item.HasCheckbox {
			add(parsePhaseTitle(item.Value, item.Checked))
		}
	}
	return phases
}

// parsePhaseTitle parses a title such as "Phase 3: Export (Done)".
func parsePhaseTitle(title string, complete bool) RoadmapPhase {
	if !strings.HasPrefix(markdown.NormalizeKey(title), "phase ") {
		return RoadmapPhase{}
	}
	id, name := mdstate.CutPhase(title)
	name, _, _ = strings.Cut(name, "**")
	name, afterCheckMark, _ := strings.Cut(name, "✅")
	name, comment := markdown.CutTrailingComment(name)
	phase := RoadmapPhase{ID: id, Name: strings.TrimSpace(name)}
	if complete || afterCheckMark != "" || isCompleteStatus(comment) {
		phase.Status = Complete
	}
	return phase
}

func parseHeadingPhaseID(h markdown.Heading) string { return parsePhaseTitle(h.Text, false).ID }

// findPlanTable returns the plan table in phase's details section, if any, and reports whether that section exists.
func (r *Roadmap) findPlanTable(phase string) (table markdown.Table, hasSection bool) {
	for _, h := range r.Headings {
		if mdstate.SameID(parseHeadingPhaseID(h), phase) {
			for _, table := range r.Tables(r.SpanUnderHeading(h)) {
				if table.HasColumn("plan") {
					return table, true
				}
			}
			return markdown.Table{}, true
		}
	}
	return markdown.Table{}, false
}

// PlanIDs returns the plans that the roadmap lists under a phase.
func (r *Roadmap) PlanIDs(phase string) []string {
	table, _ := r.findPlanTable(phase)
	var ids []string
	for _, row := range table.Rows {
		if id := r.Cell(table, row, "plan"); mdstate.PhaseID(id) != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// UsedPlanIDs is like PlanIDs, but omits plans that are not started or whose drafts were discarded.
func (r *Roadmap) UsedPlanIDs(phase string) []string {
	table, _ := r.findPlanTable(phase)
	var ids []string
	for _, row := range table.Rows {
		if status := r.Cell(table, row, "status"); isCompleteStatus(status) ||
			IsStatusWord(status) && markdown.NormalizeKey(status) != "draft" &&
				markdown.NormalizeKey(status) != markdown.NormalizeKey(NotStarted) {
			ids = append(ids, r.Cell(table, row, "plan"))
		}
	}
	return ids
}

// MilestoneIndex returns the index of the table that lists the phase id. For an unlisted phase it returns the table
// with the highest phase.
func (r *Roadmap) MilestoneIndex(id string) int {
	if phase, listed := r.Phase(id); listed {
		return phase.MilestoneIndex
	}
	if len(r.Phases) == 0 {
		return 0
	}
	return slices.MaxFunc(r.Phases, func(a, b RoadmapPhase) int { return mdstate.CompareIDs(a.ID, b.ID) }).MilestoneIndex
}

// IsStatusWord reports whether cell is one of the phase or plan statuses that teddy writes.
func IsStatusWord(cell string) bool {
	return markdown.IsInWordList(
		strings.ReplaceAll(markdown.NormalizeKey(cell), " ", "-"),
		"not-started in-progress complete draft approved applying amending applied cancelled failed",
	)
}
