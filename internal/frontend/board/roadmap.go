package board

import (
	"cmp"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/roadmapfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// maxRows bounds each list, so that a page is as small with 10,000 plans as with 100.
const maxRows = 60

// window is at most maxRows consecutive rows of a list, around the selected row.
type window[Row any] struct {
	Rows                        []Row
	OmittedBefore, OmittedAfter int // the number of rows outside Rows
	Previous, Next              Row // the omitted rows adjacent to Rows
}

func windowAround[Row any](rows []Row, centerIndex int) window[Row] {
	from := max(0, min(centerIndex-maxRows/2, len(rows)-maxRows))
	to := min(len(rows), from+maxRows)
	w := window[Row]{Rows: rows[from:to], OmittedBefore: from, OmittedAfter: len(rows) - to}
	if from > 0 {
		w.Previous = rows[from-1]
	}
	if to < len(rows) {
		w.Next = rows[to]
	}
	return w
}

type roadmapView struct {
	Phases        window[*phaseRow]
	SearchResults window[*planEntry] // the plans that match pageLocation.Search
	SelectedPath  string             // the path of the plan on the page
}

// MatchCount counts the plans that the search found.
func (r roadmapView) MatchCount() int {
	return r.SearchResults.OmittedBefore + len(r.SearchResults.Rows) + r.SearchResults.OmittedAfter
}

// planList is a window of plans, with the data that the template needs to link to them.
type planList struct {
	window[*planEntry]
	Location     pageLocation
	SelectedPath string
}

// NewPlanList returns the data of the "plans" template.
func (pg *page) NewPlanList(plans window[*planEntry]) planList {
	return planList{plans, pg.Location, pg.Roadmap.SelectedPath}
}

type phaseRow struct {
	ID, Name       string
	Unified, Total int
	RoadmapStatus  string // the status in ROADMAP.md, shown if the phase has no plan
	Active         bool
	DefaultPlanID  string             // the id of the plan that the phase links to
	Plans          window[*planEntry] // empty unless the phase is expanded

	entries []*planEntry
}

func newRoadmap(
	p *project.Project,
	entries []*planEntry,
	selected *store.PlanState,
	location pageLocation,
) (roadmapView, error) {
	var r roadmapView
	if selected != nil {
		r.SelectedPath = selected.Path
	} else if i := slices.IndexFunc(entries, func(e *planEntry) bool {
		return e.ID == location.Plan || location.Plan == "" && e.State == stateUnreadable
	}); i >= 0 {
		r.SelectedPath = entries[i].Path // the plan is unreadable, but the adjacent plans are listed
	}
	isSelected := func(e *planEntry) bool { return e.Path == r.SelectedPath }
	if location.Search != "" {
		found := searchPlans(entries, location.Search)
		r.SearchResults = windowAround(found, slices.IndexFunc(found, isSelected))
		return r, nil
	}
	src, err := p.Read(mdstate.RoadmapFile)
	rows, expandedIndex := buildPhaseRows(roadmapfile.Parse(mdstate.RoadmapFile, src), entries), 0
	for i, row := range rows {
		if planIndex := slices.IndexFunc(row.entries, isSelected); planIndex >= 0 {
			row.Plans, expandedIndex = windowAround(row.entries, planIndex), i
		}
	}
	r.Phases = windowAround(rows, expandedIndex)
	return r, err
}

// buildPhaseRows takes phase names and future phases from roadmapFile, and progress from entries.
func buildPhaseRows(roadmapFile *roadmapfile.Roadmap, entries []*planEntry) []*phaseRow {
	var rows []*phaseRow
	byID := map[string]*phaseRow{}
	getOrAddRow := func(id string) *phaseRow {
		key := mdstate.IDKey(id)
		if byID[key] == nil {
			byID[key] = &phaseRow{ID: id}
			rows = append(rows, byID[key])
		}
		return byID[key]
	}
	for _, phase := range roadmapFile.Phases {
		row := getOrAddRow(phase.ID)
		row.Name, row.RoadmapStatus, row.Total = phase.Name, phase.Status, phase.PlanCount
	}
	for _, e := range entries {
		row := getOrAddRow(cmp.Or(e.Phase(), e.DirectoryName()))
		row.Name, row.entries = cmp.Or(row.Name, e.phaseName), append(row.entries, e)
	}
	for _, row := range rows {
		row.Total = max(row.Total, len(row.entries))
		for _, e := range slices.Backward(row.entries) {
			switch {
			case e.State == phases.Unified || e.State == stateFailed:
				row.Unified++
			case e.State == phases.Cancelled:
				row.Total--
			case !row.Active:
				row.DefaultPlanID, row.Active = e.ID, e.State.IsActive()
			}
			row.DefaultPlanID = cmp.Or(row.DefaultPlanID, e.ID)
		}
	}
	slices.SortStableFunc(rows, func(a, b *phaseRow) int { return mdstate.CompareIDs(a.ID, b.ID) })
	return rows
}

// searchPlans returns the entries whose id, title, state or directory name contains every word of query.
func searchPlans(entries []*planEntry, query string) []*planEntry {
	words := strings.Fields(strings.ToLower(query))
	return slices.DeleteFunc(slices.Clone(entries), func(e *planEntry) bool {
		text := strings.ToLower(e.ID + " " + e.Title + " " + string(e.State) + " " + e.DirectoryName())
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
}
