package markdown

import (
	"bytes"
	"slices"
	"sort"
	"sync"
	"unicode/utf8"
)

// indexStep is the distance in bytes between the entries of locationIndex.characterCounts.
const indexStep = 256

// locationIndex converts offsets to source locations in time independent of the line length. Both slices are built
// lazily.
type locationIndex struct {
	linesOnce, charactersOnce sync.Once

	lineStarts      []int
	characterCounts []int // characters before each multiple of indexStep
}

func (d *Doc) lineStarts() []int {
	index := &d.index
	index.linesOnce.Do(func() {
		index.lineStarts = append(make([]int, 0, bytes.Count(d.Src, []byte("\n"))+1), d.OffsetAfterBOM())
		offset := 0
		for line := range bytes.Lines(d.Src) {
			if offset += len(line); line[len(line)-1] == '\n' {
				index.lineStarts = append(index.lineStarts, offset)
			}
		}
	})
	return index.lineStarts
}

func countCharacters(text []byte) int {
	n := 0
	for _, c := range text {
		if utf8.RuneStart(c) {
			n++
		}
	}
	return n
}

func (d *Doc) countCharactersIn(s Span) int {
	if s.End-s.Start <= indexStep {
		return countCharacters(d.Src[s.Start:s.End])
	}
	index := &d.index
	index.charactersOnce.Do(func() {
		index.characterCounts = []int{0}
		for chunk := range slices.Chunk(d.Src, indexStep) {
			index.characterCounts = append(
				index.characterCounts,
				index.characterCounts[len(index.characterCounts)-1]+countCharacters(chunk),
			)
		}
	})
	countBefore := func(offset int) int {
		return index.characterCounts[offset/indexStep] + countCharacters(d.Src[offset-offset%indexStep:offset])
	}
	return countBefore(s.End) - countBefore(s.Start)
}

// Locate returns the line and column of a byte offset; columns count characters.
func (d *Doc) Locate(offset int) SourceLocation {
	starts := d.lineStarts()
	offset = min(max(offset, starts[0]), len(d.Src))
	line, found := slices.BinarySearch(starts, offset)
	if !found {
		line--
	}
	return SourceLocation{File: d.Path, Line: line + 1, Col: d.countCharactersIn(Span{starts[line], offset}) + 1}
}

// Offset is the inverse of Locate. A position past the end of a line or of the file is clamped.
func (d *Doc) Offset(line, col int) int {
	starts := d.lineStarts()
	if line = max(line, 1); line > len(starts) {
		return len(d.Src)
	}
	start, end := starts[line-1], len(d.Src)
	if line < len(starts) {
		end = starts[line] - 1
	}
	return start + sort.Search(
		end-start,
		func(n int) bool { return d.countCharactersIn(Span{start, start + n + 1}) >= col },
	)
}
