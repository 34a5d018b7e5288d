package markdown

import (
	"strings"
	"unicode/utf8"
)

// Item is a list item, with its wrapped lines joined.
type Item struct {
	LocatedText
	Line        Line // its first line
	Indent      int
	HasCheckbox bool
	Checked     bool
	End         int // end offset of its last line
}

// Items returns the list items of a span, at any depth.
func (d *Doc) Items(s Span) []Item {
	var items []Item
	var continuationLines []string
	continuationOffset := -1
	flush := func() {
		if len(continuationLines) > 0 {
			items[len(items)-1].Value += " " + strings.Join(continuationLines, " ")
			continuationLines = nil
		}
	}
	for line := range d.Lines(s) {
		text := strings.TrimSpace(line.Text)
		if item, ok := ReadItem(line); ok {
			flush()
			items, continuationOffset = append(items, item), line.Next
		} else if line.Start == continuationOffset && text != "" && !strings.HasPrefix(line.Text, text) &&
			text[0] != '<' && text[0] != '#' {
			continuationLines, continuationOffset = append(continuationLines, text), line.Next
			items[len(items)-1].End = line.Next
		}
	}
	flush()
	return items
}

// ReadItem parses line as a list item, and reports whether it is one.
func ReadItem(line Line) (Item, bool) {
	rest := line.Text[IndentAt(line.Text, 0):]
	item := Item{Line: line, Indent: len(line.Text) - len(rest), End: line.Next}
	digitCount := CountLeadingDigits(rest)
	markers := "-*+•–" // word processors insert the last two
	if digitCount > 0 {
		markers = ".)"
	}
	marker, size := utf8.DecodeRuneInString(rest[digitCount:])
	if !strings.ContainsRune(markers, marker) {
		return Item{}, false
	}
	after := rest[digitCount+size:]
	if rest = strings.TrimLeft(after, " \t\u00a0"); rest == after && !strings.HasPrefix(strings.ToLower(after), "[x]") &&
		!strings.HasPrefix(after, "[ ]") {
		return Item{}, false
	}
	if checkbox, after, ok := strings.Cut(rest[:min(len(rest), 6)], "]"); ok && strings.HasPrefix(checkbox, "[") &&
		!strings.HasPrefix(after, "(") {
		if mark := strings.ToLower(strings.TrimSpace(checkbox[1:])); mark == "" || IsInWordList(mark, "x ✓ ✔ х") {
			item.HasCheckbox, item.Checked = true, mark != ""
			rest = strings.TrimLeft(rest[len(checkbox)+1:], " \t")
		}
	}
	item.LocatedText = LocatedText{strings.TrimSpace(rest), line.End - len(rest)}
	return item, true
}

// AddItem returns the edit that appends text to items, using the list's bullet. It replaces a lone placeholder item
// such as "None".
func (d *Doc) AddItem(items []Item, text string) Edit {
	first := items[0]
	if len(items) == 1 && IsEmptyPlaceholder(first.Value) && first.End == first.Line.Next {
		return Edit{Span{first.Offset, first.Line.End}, text}
	}
	bullet := first.Line.Text[:first.Indent+1]
	if !strings.ContainsAny(bullet, "*+") {
		bullet = bullet[:first.Indent] + "-"
	}
	return d.InsertLines(d.EndOfItem(items[len(items)-1]), bullet+" "+text+"\n")
}

// EndOfItem returns the end offset of item's continuation lines.
func (d *Doc) EndOfItem(item Item) int {
	offset := item.Line.Next
	for offset < len(d.Src) && IndentAt(d.Src, offset) > 0 && !IsBlank(d.Src[offset:LineEnd(d.Src, offset)]) {
		start := offset + IndentAt(d.Src, offset)
		if next := SearchSpans(d.opaqueSpans, start); next < len(d.opaqueSpans) && d.opaqueSpans[next].Contains(start) {
			start = d.opaqueSpans[next].End - 1
		} else if d.Src[start] == '#' || d.Src[start] == '<' {
			break
		}
		offset = LineEnd(d.Src, start)
	}
	return offset
}
