package lsp

import (
	"bytes"
	"sort"
	"unicode/utf16"
	"unicode/utf8"

	"teddy/mdstate/markdown"
)

const byteOrderMark = "\ufeff"

// sourceText converts between byte offsets and the protocol's positions.
type sourceText struct {
	src        []byte
	lineStarts []int // byte offsets; in the protocol a lone CR also ends a line
}

func newSourceText(src []byte) sourceText {
	t := sourceText{src, []int{0}}
	for i, c := range src {
		if c == '\n' || c == '\r' && !bytes.HasPrefix(src[i+1:], []byte("\n")) {
			t.lineStarts = append(t.lineStarts, i+1)
		}
	}
	return t
}

func (t sourceText) lineIndexAt(offset int) int { return sort.SearchInts(t.lineStarts, offset+1) - 1 }

// lineSpanAt returns the span of the line that contains offset, without its line ending.
func (t sourceText) lineSpanAt(offset int) markdown.Span {
	start := t.lineStarts[t.lineIndexAt(offset)]
	if length := bytes.IndexAny(t.src[start:], "\r\n"); length >= 0 {
		return markdown.Span{Start: start, End: start + length}
	}
	return markdown.Span{Start: start, End: len(t.src)}
}

func (t sourceText) offsetToPosition(offset int) position {
	cursor := position{Line: t.lineIndexAt(offset)}
	for _, r := range string(t.src[t.lineStarts[cursor.Line]:offset]) {
		cursor.Character += utf16.RuneLen(r)
	}
	return cursor
}

// positionToOffset is the inverse of offsetToPosition. It clamps a position past the end of a line or of the text.
func (t sourceText) positionToOffset(cursor position) int {
	if cursor.Line >= len(t.lineStarts) {
		return len(t.src)
	}
	line := t.lineSpanAt(t.lineStarts[max(cursor.Line, 0)])
	for units := 0; units < cursor.Character && line.Start < line.End; {
		r, size := utf8.DecodeRune(t.src[line.Start:])
		units, line.Start = units+utf16.RuneLen(r), line.Start+size
	}
	return line.Start
}

func (t sourceText) spanToRange(s markdown.Span) textRange {
	return textRange{t.offsetToPosition(s.Start), t.offsetToPosition(s.End)}
}

func (t sourceText) slice(s markdown.Span) string { return string(t.src[s.Start:s.End]) }

// computeEdit returns one edit that transforms the text into src. It excludes their common prefix and suffix.
func (t sourceText) computeEdit(src []byte) textEdit {
	splitsCharacter := func(text []byte, offset int) bool {
		return offset > 0 && offset < len(text) && (!utf8.RuneStart(text[offset]) || text[offset-1] == '\r')
	}
	prefixLength, suffixLength, minLength := 0, 0, min(len(src), len(t.src))
	for prefixLength < minLength && src[prefixLength] == t.src[prefixLength] {
		prefixLength++
	}
	for splitsCharacter(t.src, prefixLength) {
		prefixLength--
	}
	for prefixLength+suffixLength < minLength && src[len(src)-1-suffixLength] == t.src[len(t.src)-1-suffixLength] {
		suffixLength++
	}
	for splitsCharacter(t.src, len(t.src)-suffixLength) {
		suffixLength--
	}
	return textEdit{
		t.spanToRange(markdown.Span{Start: prefixLength, End: len(t.src) - suffixLength}),
		string(src[prefixLength : len(src)-suffixLength]),
	}
}
