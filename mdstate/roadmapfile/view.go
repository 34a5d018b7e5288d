package roadmapfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// PhaseView is the expected roadmap content for a phase.
type PhaseView struct {
	ID, Name, Status string
	CompletionDate   string // the date, for a phase that has just become complete
	PlanCount        int    // actual or expected number of plans
	Plans            []PlanView
}

// PlanView is the expected roadmap content for a plan.
type PlanView struct{ ID, Title, Status string }

func (v PhaseView) formatProgress() string {
	complete := slices.DeleteFunc(slices.Clone(v.Plans), func(plan PlanView) bool { return plan.Status != Complete })
	return fmt.Sprintf("%d/%d", len(complete), v.PlanCount)
}

func (v PhaseView) rowValues(table markdown.Table) map[string]string {
	row := map[string]string{
		"phase":          v.ID,
		"name":           v.Name,
		"plans":          strconv.Itoa(v.PlanCount),
		"plans complete": v.formatProgress(),
		"status":         v.Status,
		"completed":      v.CompletionDate,
	}
	if !table.HasColumn("name") {
		row["phase"] += ". " + v.Name
	}
	return row
}

// WithPhases returns the source with a row added for each of views, which must not be listed yet. It creates the phase
// table if there is none.
func (r *Roadmap) WithPhases(views []PhaseView) []byte {
	columns := []string{"Phase", "Name", "Plans", "Status", "Completed"}
	table := markdown.NewTable(columns)
	if len(r.tables) > 0 {
		table = r.tables[r.MilestoneIndex("")]
	}
	var rows []map[string]string
	for _, view := range views {
		rows = append(rows, view.rowValues(table))
	}
	switch {
	case len(r.tables) == 0:
		return r.Splice(
			r.InsertBlock(
				r.FooterOffset(r.Body()),
				"## Phase Status\n\n"+markdown.FormatTableHeader(columns...)+r.AddRows(table, rows...).Text,
			),
		)
	case len(rows) == 0:
		return r.Src
	}
	return r.Splice(r.AddRows(table, rows...))
}

// EditsForPhase returns the edits that make the roadmap match view, adding missing rows.
func (r *Roadmap) EditsForPhase(view PhaseView) []markdown.Edit {
	if r.HasConflict() || r.hasDuplicateIDs(view) {
		return nil
	}
	edits := r.planEdits(view)
	if view.Status != Complete {
		view.CompletionDate = "—"
	}
	phase, listed := r.Phase(view.ID)
	if !listed {
		if len(r.tables) == 0 {
			return edits
		}
		table := r.tables[r.MilestoneIndex(view.ID)]
		edits = append(edits, r.AddRows(table, view.rowValues(table)))
		return append(edits, r.milestoneEdits(view)...)
	}
	table, cells := r.tables[phase.MilestoneIndex], map[string]string{}
	if plans := r.Cell(table, phase.row, plansColumn(table)); strings.Contains(plans, "/") {
		cells[plansColumn(table)] = view.formatProgress()
	} else if phase.PlanCount != view.PlanCount {
		cells["plans"] = strconv.Itoa(view.PlanCount)
	}
	if !isSameStatus(phase.Status, view.Status) {
		if cells["status"] = view.Status; view.Status == Complete || phase.IsComplete() {
			cells["completed"] = view.CompletionDate
		}
	}
	return slices.Concat(edits, r.SetCells(table, phase.row, cells), r.milestoneEdits(view))
}

// hasDuplicateIDs reports whether two phases or plans share an id, which makes their rows ambiguous.
func (r *Roadmap) hasDuplicateIDs(view PhaseView) bool {
	ids := map[string]bool{}
	for _, plan := range view.Plans {
		ids[mdstate.IDKey(plan.ID)] = true
	}
	milestone := r.MilestoneIndex(view.ID)
	rows := slices.DeleteFunc(
		slices.Clone(r.Phases),
		func(p RoadmapPhase) bool { return p.MilestoneIndex != milestone || !mdstate.SameID(p.ID, view.ID) },
	)
	return len(ids) < len(view.Plans) || len(rows) > 1
}

func (r *Roadmap) planEdits(view PhaseView) []markdown.Edit {
	table, hasSection := r.findPlanTable(view.ID)
	var edits []markdown.Edit
	var missing []map[string]string
	rows := map[string]int{}
	for i, row := range slices.Backward(table.Rows) {
		rows[mdstate.IDKey(strings.Trim(r.Cell(table, row, "plan"), "*`"))] = i
	}
	for _, plan := range view.Plans {
		if rowIndex, listed := rows[mdstate.IDKey(plan.ID)]; !listed {
			missing = append(missing, map[string]string{"plan": plan.ID, "name": plan.Title, "status": plan.Status})
		} else if !isSameStatus(r.Cell(table, table.Rows[rowIndex], "status"), plan.Status) {
			edits = append(edits, r.SetCell(table, table.Rows[rowIndex], "status", plan.Status)...)
		}
	}
	details, hasDetails := r.Heading("phase details")
	switch {
	case len(missing) == 0:
	case table.HasColumn("plan"):
		edits = append(edits, r.AddRows(table, missing...))
	case !hasSection && hasDetails:
		columns := []string{"Plan", "Name", "Status"}
		section := fmt.Sprintf(
			"### Phase %s: %s\n\n%s%s",
			view.ID,
			markdown.Escape(view.Name),
			markdown.FormatTableHeader(columns...),
			r.AddRows(markdown.NewTable(columns), missing...).Text,
		)
		edits = append(edits, r.InsertBlock(r.FooterOffset(r.SpanUnderHeading(details)), section))
	}
	return edits
}

// milestoneEdits returns the edits that update "Phases: 1 of 2 complete" for the milestone with the highest phase.
func (r *Roadmap) milestoneEdits(view PhaseView) []markdown.Edit {
	h, ok := r.Heading("current milestone")
	if !ok || r.MilestoneIndex(view.ID) != r.MilestoneIndex("") {
		return nil
	}
	complete, total := 0, 1
	if view.Status == Complete {
		complete++
	}
	milestone := r.MilestoneIndex(view.ID)
	for _, phase := range r.Phases {
		if phase.MilestoneIndex == milestone && !mdstate.SameID(phase.ID, view.ID) {
			if total++; phase.IsComplete() {
				complete++
			}
		}
	}
	count, ok := r.Field(r.SpanUnderHeading(h), "phases")
	expected := fmt.Sprintf("%d of %d complete", complete, total)
	if !ok || !strings.HasSuffix(r.Text(count), " complete") || r.Text(count) == expected {
		return nil
	}
	edits := []markdown.Edit{{Span: count, Text: expected}}
	expectedStatus := InProgress
	if complete == total {
		expectedStatus = Complete
	}
	if status, ok := r.Field(r.SpanUnderHeading(h), "status"); ok &&
		markdown.NormalizeKey(r.Text(status)) != markdown.NormalizeKey(expectedStatus) {
		edits = append(edits, r.SetField(status, expectedStatus))
	}
	return edits
}
