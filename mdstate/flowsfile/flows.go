// Package flowsfile parses and edits FLOWS.md, which maps types of work to skills.
package flowsfile

import (
	"slices"

	"teddy/mdstate/markdown"
)

// Flows is a parsed FLOWS.md: the skills that a project uses, and their triggers.
type Flows struct{ *markdown.Doc }

// Parse reads FLOWS.md.
func Parse(file string, src []byte) Flows { return Flows{markdown.Parse(file, src)} }

// FlowTable is the heading of one of the file's tables.
type FlowTable string

// The tables of FLOWS.md.
const (
	DiscoveredSkills    FlowTable = "Discovered Skills"
	ProjectMappings     FlowTable = "Project Mappings"
	RejectedSuggestions FlowTable = "Rejected Suggestions"
	PhaseOverrides      FlowTable = "Phase Overrides"
	AmendmentHistory    FlowTable = "Amendment History"
)

func (t FlowTable) columns() []string {
	switch t {
	case DiscoveredSkills:
		return []string{"Skill", "Description", "Source"}
	case ProjectMappings:
		return []string{"Work Type", "Skill", "Priority", "Trigger", "Confirmed"}
	case RejectedSuggestions:
		return []string{"Skill", "Reason Rejected", "Date"}
	case PhaseOverrides:
		return []string{"Phase", "Additional Skills", "Notes"}
	default:
		return []string{"Date", "Change", "Reason"}
	}
}

// FlowRow maps normalized column names to the cell texts of a row.
type FlowRow = map[string]string

// LocatedRow is a row with the byte offset at which it starts.
type LocatedRow struct {
	Cells  FlowRow
	Offset int
}

func (f Flows) findTables(name FlowTable) []markdown.Table {
	if h, ok := f.Heading(markdown.NormalizeKey(string(name))); ok {
		return f.Tables(f.SpanUnderHeading(h))
	}
	return nil
}

// Rows returns the rows under a heading, without placeholders.
func (f Flows) Rows(name FlowTable) []LocatedRow {
	var rows []LocatedRow
	for _, table := range f.findTables(name) {
		for _, row := range table.Rows {
			if !f.IsPlaceholder(row) {
				rows = append(rows, LocatedRow{f.rowValues(table, row), row.Line.Start})
			}
		}
	}
	return rows
}

func (f Flows) rowValues(table markdown.Table, row markdown.Row) FlowRow {
	values := FlowRow{}
	for _, column := range table.Columns {
		values[column] = f.Cell(table, row, column)
	}
	return values
}

// AppendRows returns the file with rows appended to the table name. It creates the table and its heading if they are
// missing.
func (f Flows) AppendRows(name FlowTable, rows ...FlowRow) Flows {
	if len(rows) == 0 {
		return f
	}
	if tables := f.findTables(name); len(tables) > 0 {
		return f.withEdits(f.AddRows(tables[len(tables)-1], rows...))
	}
	offset, heading := len(f.Src), "## "+string(name)+"\n\n"
	if h, ok := f.Heading(markdown.NormalizeKey(string(name))); ok {
		offset, heading = f.FooterOffset(f.SpanUnderHeading(h)), ""
	} else if last, ok := f.Heading(markdown.NormalizeKey(string(AmendmentHistory))); ok {
		offset = last.Start
	}
	return f.withEdits(
		f.InsertBlock(
			offset,
			heading+markdown.FormatTableHeader(name.columns()...)+f.AddRows(markdown.NewTable(name.columns()), rows...).Text,
		),
	)
}

// UpdateRows calls update for each row of the table name. update may modify the cells, or return false to delete the
// row. All other bytes are preserved.
func (f Flows) UpdateRows(name FlowTable, update func(FlowRow) (keep bool)) Flows {
	var edits []markdown.Edit
	for _, table := range f.findTables(name) {
		for _, row := range slices.DeleteFunc(table.Rows, f.IsPlaceholder) {
			values := f.rowValues(table, row)
			if !update(values) {
				edits = append(edits, markdown.Edit{Start: row.Line.Start, End: row.Line.Next})
				continue
			}
			edits = append(edits, f.SetCells(table, row, values)...)
		}
	}
	return f.withEdits(edits...)
}

// SetLabelValue returns the file with text as the value of its "Label: value" line, if that line exists.
func (f Flows) SetLabelValue(label, text string) Flows {
	if value, ok := f.Field(f.Body(), label); ok {
		return f.withEdits(f.SetField(value, markdown.Escape(text)))
	}
	return f
}

func (f Flows) withEdits(edits ...markdown.Edit) Flows { return Parse(f.Path, f.Splice(edits...)) }
