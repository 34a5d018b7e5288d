package markdown

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// Edit replaces the bytes of a span. Its text uses "\n" for line breaks.
type Edit struct {
	Span
	Text string
}

// Insert returns the edit that inserts text at offset.
func Insert(offset int, text string) Edit { return Edit{Span{offset, offset}, text} }

// Splice returns the source with edits applied, using the document's line endings. Of overlapping edits, only the first
// is applied.
func (d *Doc) Splice(edits ...Edit) []byte {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	crlf := bytes.HasSuffix(d.Src[:LineEnd(d.Src, 0)], []byte("\r\n"))
	out := make([]byte, 0, len(d.Src)+256)
	offset := 0
	for _, e := range edits {
		if e.Start >= offset {
			out = appendLines(append(out, d.Src[offset:e.Start]...), e.Text, d.Src[e.Start:e.End], crlf)
			offset = e.End
		}
	}
	return append(out, d.Src[offset:]...)
}

// appendLines appends text to out. A line that also occurs in replaced keeps its line ending; other lines end in CRLF
// if crlf is set.
func appendLines(out []byte, text string, replaced []byte, crlf bool) []byte {
	endings := map[string][]string{}
	for line := range strings.Lines(string(replaced)) {
		if content, ending := cutLineEnding(line); ending != "" {
			endings[content] = append(endings[content], ending)
		}
	}
	for line := range strings.Lines(text) {
		content, ending := cutLineEnding(line)
		switch old := endings[content]; {
		case ending == "":
		case len(old) > 0:
			ending, endings[content] = old[0], old[1:]
		case crlf:
			ending = "\r\n"
		}
		out = append(append(out, content...), ending...)
	}
	return out
}

func cutLineEnding(line string) (content, ending string) {
	content, hasNewline := strings.CutSuffix(line, "\n")
	if hasNewline {
		content = strings.TrimSuffix(content, "\r")
	}
	return content, line[len(content):]
}

// DiffEdit returns a single edit that transforms the document into text.
func (d *Doc) DiffEdit(text []byte) Edit {
	start, suffixLength := 0, 0
	for start < min(len(text), len(d.Src)) && text[start] == d.Src[start] {
		start++
	}
	start = LineStart(d.Src, start)
	for start+suffixLength < min(len(text), len(d.Src)) &&
		text[len(text)-1-suffixLength] == d.Src[len(d.Src)-1-suffixLength] {
		suffixLength++
	}
	suffixLength = len(d.Src) - LineEnd(d.Src, len(d.Src)-suffixLength)
	return Edit{Span{start, len(d.Src) - suffixLength}, string(text[start : len(text)-suffixLength])}
}

// InsertLines returns the edit that inserts lines at offset, which is the start of a line or the end of the file. The
// file may lack a final newline.
func (d *Doc) InsertLines(offset int, lines string) Edit {
	if offset > 0 && d.Src[offset-1] != '\n' && string(d.Src[:min(offset, 4)]) != byteOrderMark {
		return Insert(offset, "\n"+strings.TrimSuffix(lines, "\n"))
	}
	return Insert(offset, lines)
}

// InsertBlock is like InsertLines, but ensures a blank line before and after lines.
func (d *Doc) InsertBlock(offset int, lines string) Edit {
	if offset > 0 && !IsBlank(d.Src[LineStart(d.Src, offset-1):offset]) {
		lines = "\n" + lines
	}
	if offset < len(d.Src) && !IsBlank(d.Src[offset:LineEnd(d.Src, offset)]) {
		lines += "\n"
	}
	return d.InsertLines(offset, lines)
}
