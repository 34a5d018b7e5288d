package workflowfile

import (
	"strings"

	"teddy/mdstate/markdown"
)

// StageRow is a row of the ticket lifecycle's table.
type StageRow struct {
	From, To markdown.LocatedText
	Gates    []StageGate
}

// StageGate is a built-in gate's name, or a command.
type StageGate struct {
	markdown.LocatedText
	IsCommand bool
}

// String formats the gate as it is written in the table.
func (g StageGate) String() string {
	if g.IsCommand {
		return markdown.FormatCodeSpan(g.Value)
	}
	return g.Value
}

// ParseStageRows parses the first table of d that has From, To and Gate columns. It returns nil if there is none.
func ParseStageRows(d *markdown.Doc) []StageRow {
	for _, table := range d.Tables(d.Body()) {
		gateColumn := "gate"
		if !table.HasColumn(gateColumn) {
			gateColumn = "gates"
		}
		if !table.HasColumn("from") || !table.HasColumn("to") || !table.HasColumn(gateColumn) {
			continue
		}
		var rows []StageRow
		for _, row := range table.Rows {
			cellText := func(column string) markdown.LocatedText {
				span := table.CellSpan(row, column)
				return markdown.LocatedText{Value: d.Cell(table, row, column), Offset: max(span.Start, row.Line.Start)}
			}
			from, to := cellText("from"), cellText("to")
			from.Value, to.Value = NormalizeStageName(from.Value), NormalizeStageName(to.Value)
			if len(row.Cells) > len(table.Columns) {
				d.AddProblem(
					d.Errorf(row.Line.Start, "stray-pipe", "the row has more cells than the table has columns").
						WithFix(`write a | inside a command as \|`),
				)
				continue
			}
			rows = append(rows, StageRow{from, to, readGates(cellText(gateColumn))})
		}
		return rows
	}
	return nil
}

// NormalizeStageName normalizes a stage name: "Security Review" becomes "security-review".
func NormalizeStageName(cellText string) string {
	return strings.ReplaceAll(markdown.NormalizeKey(cellText), " ", "-")
}

func readGates(cell markdown.LocatedText) []StageGate {
	var gates []StageGate
	for rest, more := cell.Value, true; more; {
		var names, command string
		names, command, rest, more = markdown.CutCodeSpan(rest)
		for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return strings.ContainsRune(",;+", r) }) {
			if name = strings.ToLower(strings.Trim(name, " \t*")); markdown.NormalizeKey(name) != "" && name != "none" {
				gates = append(gates, StageGate{Value: name, Offset: cell.Offset})
			}
		}
		if command != "" {
			gates = append(gates, StageGate{markdown.LocatedText{Value: command, Offset: cell.Offset}, true})
		}
	}
	return gates
}
