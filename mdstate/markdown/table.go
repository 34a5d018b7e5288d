package markdown

import (
	"slices"
	"strings"
)

// Table is a pipe table.
type Table struct {
	Span
	Columns []string // NormalizeKey of each header cell
	Rows    []Row
}

// Row is a body row of a table; a short row has fewer cells than the header.
type Row struct {
	Line  Line
	Cells []Span
}

// Tables returns the tables in a span.
func (d *Doc) Tables(s Span) []Table {
	var tables []Table
	var previous Line
	for line := range d.Lines(s) {
		last := len(tables) - 1
		switch {
		case !strings.Contains(line.Text, "|"):
		case last >= 0 && tables[last].End == line.Start:
			tables[last].Rows = append(tables[last].Rows, Row{line, d.splitCells(line)})
			tables[last].End = line.Next
		case previous.Next == line.Start && strings.Contains(previous.Text, "|") && IsTableDelimiterRow(line.Text):
			table := Table{Span: Span{previous.Start, line.Next}}
			for _, cell := range d.splitCells(previous) {
				table.Columns = append(table.Columns, NormalizeKey(d.Text(cell)))
			}
			if len(table.Columns) > 0 && len(table.Columns) <= MaxTableColumns {
				tables = append(tables, table)
			}
		}
		previous = line
	}
	return tables
}

// IsTableDelimiterRow reports whether line is the delimiter row of a table, such as "|---|---|".
func IsTableDelimiterRow(line string) bool {
	return strings.Trim(line, "|:- \t\r\n") == "" && strings.Contains(line, "-") && strings.Contains(line, "|")
}

func (d *Doc) splitCells(line Line) []Span {
	row := d.TrimSpan(line.Span)
	if d.Src[row.Start] == '|' {
		row.Start++
	}
	var cells []Span
	start := row.Start
	for offset := start; offset < row.End; offset++ {
		if d.Src[offset] == '|' && d.Src[offset-1] != '\\' {
			cells, start = append(cells, d.TrimSpan(Span{start, offset})), offset+1
		}
	}
	if start < row.End {
		cells = append(cells, d.TrimSpan(Span{start, row.End}))
	}
	return cells
}

// HasColumn reports whether the table has a column with the normalized name column.
func (t Table) HasColumn(column string) bool { return slices.Contains(t.Columns, column) }

// CellSpan returns the span of row's cell in column, or the zero Span if there is none.
func (t Table) CellSpan(row Row, column string) Span {
	if i := slices.Index(t.Columns, column); i >= 0 && i < len(row.Cells) {
		return row.Cells[i]
	}
	return Span{}
}

// Cell returns the text of a row under a column, or "" if there is none.
func (d *Doc) Cell(t Table, row Row, column string) string {
	return Unescape(strings.ReplaceAll(d.Text(t.CellSpan(row, column)), `\|`, "|"))
}

// SetCell is SetCells for one cell.
func (d *Doc) SetCell(t Table, row Row, column, text string) []Edit {
	return d.SetCells(t, row, map[string]string{column: text})
}

// SetCells returns the edits that set row's cells to texts, which is keyed by normalized column name. Unchanged cells
// produce no edit. A short row is extended with the missing cells.
func (d *Doc) SetCells(t Table, row Row, texts map[string]string) []Edit {
	var edits []Edit
	added, emptyCells := "", ""
	for i, column := range t.Columns {
		text, isSet := texts[column]
		isChanged := isSet && i == slices.Index(t.Columns, column) && d.Cell(t, row, column) != text
		switch {
		case i >= len(row.Cells) && isChanged:
			added, emptyCells = added+emptyCells+" "+EscapeCell(text)+" |", ""
		case i >= len(row.Cells):
			emptyCells += " |"
		case isChanged:
			edits = append(edits, d.replaceCell(row.Cells[i], text))
		}
	}
	if added == "" || len(row.Cells) == 0 {
		return edits
	}
	end := d.TrimSpan(row.Line.Span).End
	if row.Cells[len(row.Cells)-1].End == end { // the row has no trailing pipe
		added = " |" + strings.TrimSuffix(added, " |")
	}
	return append(edits, Insert(end, added))
}

func (d *Doc) replaceCell(cell Span, text string) Edit {
	if cell.Start == cell.End || strings.HasSuffix(text, `\`) && hasPrefixAt(d.Src, cell.End, "|") {
		return Edit{cell, EscapeCell(text) + " "}
	}
	return Edit{cell, EscapeCell(text)}
}

// AddRows returns the edit that appends rows, each keyed by normalized column name. They replace a lone placeholder row
// such as "[None]".
func (d *Doc) AddRows(t Table, rows ...map[string]string) Edit {
	var lines strings.Builder
	for _, values := range rows {
		for _, column := range t.Columns {
			lines.WriteString(strings.TrimRight("| "+EscapeCell(values[column]), " ") + " ")
		}
		lines.WriteString("|\n")
	}
	if len(t.Rows) == 1 && d.IsPlaceholder(t.Rows[0]) {
		return Edit{t.Rows[0].Line.Span, strings.TrimSuffix(lines.String(), "\n")}
	}
	return d.InsertLines(t.End, lines.String())
}

// IsPlaceholder reports whether row only marks the table as empty.
func (d *Doc) IsPlaceholder(row Row) bool { return IsEmptyPlaceholder(row.Line.Text) }

// NewTable returns a Table with columns and no source position, for formatting the rows of a new table.
func NewTable(columns []string) Table {
	var table Table
	for _, column := range columns {
		table.Columns = append(table.Columns, NormalizeKey(column))
	}
	return table
}

// FormatTableHeader formats the header row and the delimiter row for columns.
func FormatTableHeader(columns ...string) string {
	var delimiterRow strings.Builder
	for _, column := range columns {
		delimiterRow.WriteString("|" + strings.Repeat("-", len(column)+2))
	}
	return "| " + strings.Join(columns, " | ") + " |\n" + delimiterRow.String() + "|\n"
}
