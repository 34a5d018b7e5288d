// Package markdown parses Markdown documents and edits them in place.
//
// Parsing records byte offsets and edits splice bytes, so content that teddy does not manage is preserved.
package markdown

import (
	"bytes"
	"sort"
	"strings"
)

const byteOrderMark = "\xef\xbb\xbf"

// Span is a range of bytes in a document.
type Span struct{ Start, End int }

// Contains reports whether the byte at offset lies in the span.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset < s.End }

// Doc is a parsed Markdown file.
type Doc struct {
	Path        string
	Src         []byte
	FrontMatter FrontMatter
	Headings    []Heading
	Tags        []Tag // the tags that start a line, outside tasks
	Fences      []Span
	Problems    []Diagnostic

	BodyStart       int    // offset of the text after the front matter
	opaqueSpans     []Span // fences, comments and tasks, whose content is not parsed as Markdown
	TaskBlocks      []taskBlock
	conflictOffsets []int  // start offsets of merge conflicts
	problemCounts   [2]int // number of errors and of warnings
	index           locationIndex
}

// Heading is a Markdown heading. Its Span covers its lines, including the line endings.
type Heading struct {
	Span
	Level int
	Text  string
	Key   string // NormalizeKey(Text)
}

func newHeading(span Span, level int, text string) Heading {
	return Heading{span, level, text, NormalizeKey(text)}
}

// Parse parses src. Syntax errors are reported in Problems.
func Parse(path string, src []byte) *Doc {
	d := &Doc{Path: path, Src: src}
	if !d.checkLimits() {
		d.BodyStart = len(src)
		return d
	}
	d.ReadFrontMatter()
	d.readBlocks()
	d.reportConflicts()
	return d
}

// Text returns the text of a span with "\n" for line breaks.
func (d *Doc) Text(s Span) string {
	return strings.ReplaceAll(string(d.Src[s.Start:s.End]), "\r\n", "\n")
}

// OffsetAfterBOM returns the offset after the byte order mark, or 0 if there is none.
func (d *Doc) OffsetAfterBOM() int {
	return len(d.Src) - len(bytes.TrimPrefix(d.Src, []byte(byteOrderMark)))
}

// Body is everything after the front matter.
func (d *Doc) Body() Span { return Span{d.BodyStart, len(d.Src)} }

// SearchSpans returns the index of the first span that ends after offset. spans must be sorted.
func SearchSpans(spans []Span, offset int) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].End > offset })
}

// TrimSpan returns s without leading and trailing white space.
func (d *Doc) TrimSpan(s Span) Span {
	start := skipSpace(d.Src[:s.End], s.Start)
	return Span{start, start + len(bytes.TrimRight(d.Src[start:s.End], " \t\r\n"))}
}
