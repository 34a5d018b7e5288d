package lsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/phases/status"
)

// flatSymbol is a symbol that has not been nested yet.
type flatSymbol struct {
	markdown.Span
	name, detail string
	kind         int
}

func (d *document) buildOutline(ctx context.Context, _ documentParams) ([]symbol, error) {
	var doc *markdown.Doc
	var flatSymbols []flatSymbol
	if d.planState == nil {
		doc = markdown.Parse(d.file, d.src)
	} else {
		doc, flatSymbols = d.planState.Written.Doc, d.listPlanSymbols(ctx)
	}
	usedOffsets := map[int]bool{}
	for _, p := range flatSymbols {
		usedOffsets[p.Start] = true
	}
	for _, h := range doc.Headings {
		if !usedOffsets[h.Start] {
			flatSymbols = append(flatSymbols, flatSymbol{
				markdown.Span{Start: h.Start, End: doc.SpanUnderHeading(h).End}, h.Text, "", symbolNamespace,
			})
		}
	}
	flatSymbols = append(flatSymbols, listTagSections(doc, usedOffsets)...)
	slices.SortStableFunc(flatSymbols, func(a, b flatSymbol) int { return cmp.Compare(a.Start, b.Start) })
	symbols, _ := d.nestSymbols(flatSymbols, len(d.src))
	return symbols, nil
}

func (d *document) listPlanSymbols(ctx context.Context) []flatSymbol {
	var flatSymbols []flatSymbol
	for _, criterion := range d.planState.Written.Criteria {
		flatSymbols = append(flatSymbols, flatSymbol{
			criterion.Span, strings.TrimSuffix(criterion.ID+": "+criterion.Title, ": "), "", symbolInterface,
		})
	}
	chart := status.NewChart(ctx, d.project, d.planState)
	for _, task := range d.planState.Written.Tasks {
		detail := strings.TrimPrefix(fmt.Sprintf("%s, wave %d, %s",
			task.Role.Value, task.Wave, formatTaskStatus(chart, task.ID)), ", ")
		flatSymbols = append(flatSymbols, flatSymbol{
			task.Span, fmt.Sprintf("%d. %s", task.ID, task.Label()), detail, symbolFunction,
		})
	}
	return flatSymbols
}

// listTagSections finds the sections that are written as tags, such as <tasks>.
func listTagSections(doc *markdown.Doc, usedOffsets map[int]bool) []flatSymbol {
	var flatSymbols []flatSymbol
	open := map[string]int{}
	for _, tag := range doc.Tags {
		if start, ok := open[tag.Name]; ok && tag.Closing {
			flatSymbols = append(flatSymbols, flatSymbol{
				markdown.Span{Start: start, End: tag.End}, tag.Name, "", symbolNamespace,
			})
			delete(open, tag.Name)
		} else if !tag.Closing && !usedOffsets[tag.Start] {
			open[tag.Name] = tag.Start
		}
	}
	return flatSymbols
}

// nestSymbols builds a tree of the symbols that start before end, and returns the rest. A symbol that extends past
// its parent is truncated, because editors reject such a tree.
func (t sourceText) nestSymbols(flatSymbols []flatSymbol, end int) (symbols []symbol, rest []flatSymbol) {
	symbols = []symbol{}
	for len(flatSymbols) > 0 && flatSymbols[0].Start < end {
		p := flatSymbols[0]
		p.End = min(p.End, end)
		trimmed := markdown.Span{Start: p.Start, End: p.Start + len(strings.TrimRight(t.slice(p.Span), " \t\r\n"))}
		firstLine := markdown.Span{Start: p.Start, End: max(p.Start, min(trimmed.End, t.lineSpanAt(p.Start).End))}
		s := symbol{
			Name:      cmp.Or(markdown.ToSingleLine(p.name), "(untitled)"),
			Detail:    p.detail,
			Kind:      p.kind,
			Range:     t.spanToRange(trimmed),
			Selection: t.spanToRange(firstLine),
		}
		s.Children, flatSymbols = t.nestSymbols(flatSymbols[1:], p.End)
		symbols = append(symbols, s)
	}
	return symbols, flatSymbols
}
