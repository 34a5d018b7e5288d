package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// fenceBlock is the AST node of a code fence that is being parsed.
type fenceBlock struct {
	rawBlock
	marker []byte
	indent int
	closed bool
}

// fenceParser parses code fences at any indentation and records their spans, which goldmark's own nodes omit.
type fenceParser struct{}

func (fenceParser) Trigger() []byte             { return []byte("`~") }
func (fenceParser) CanInterruptParagraph() bool { return true }
func (fenceParser) CanAcceptIndentedLine() bool { return true }

// FenceMarker returns the run of backticks or tildes with which a line opens a fence, or nil.
func FenceMarker(line []byte) []byte {
	if len(line) < 3 || line[0] != '`' && line[0] != '~' {
		return nil
	}
	info := bytes.TrimLeft(line, string(line[:1]))
	if marker := line[:len(line)-len(info)]; len(marker) >= 3 && (line[0] == '~' || bytes.IndexByte(info, '`') < 0) {
		return marker
	}
	return nil
}

// ClosesFence reports whether line closes the code fence that marker opened.
func ClosesFence(line, marker []byte) bool {
	return bytes.HasPrefix(line, marker) && IsBlank(bytes.TrimLeft(line, string(marker[:1])))
}

func (fenceParser) Open(_ ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	d := docFromContext(pc)
	line := d.restOfLine(reader)
	marker := FenceMarker(d.Src[line.Start:line.End])
	if marker == nil {
		return nil, parser.NoChildren
	}
	d.Fences, d.opaqueSpans = append(d.Fences, line), append(d.opaqueSpans, line)
	reader.AdvanceToEOL()
	fence := &fenceBlock{marker: marker, indent: line.Start - LineStart(d.Src, line.Start)}
	fence.Init(fence)
	return fence, parser.NoChildren
}

func (fenceParser) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	d := docFromContext(pc)
	fence, _ := node.(*fenceBlock)
	line := d.restOfLine(reader)
	d.Fences[len(d.Fences)-1].End, d.opaqueSpans[len(d.opaqueSpans)-1].End, fence.end = line.End, line.End, line.End
	reader.AdvanceToEOL()
	if fence.closed = ClosesFence(d.Src[line.Start:line.End], fence.marker) &&
		line.Start-LineStart(d.Src, line.Start) < fence.indent+4; fence.closed {
		return parser.Close
	}
	return parser.Continue | parser.NoChildren
}

func (fenceParser) Close(node ast.Node, _ text.Reader, pc parser.Context) {
	d := docFromContext(pc)
	fence, _ := node.(*fenceBlock)
	last := d.Fences[len(d.Fences)-1]
	if !fence.closed && last.End == len(d.Src) && (fence.end == len(d.Src) || fence.end == 0) {
		d.AddProblem(
			d.Errorf(last.Start, "unclosed-fence", "this code fence is never closed, so it hides the rest of the file").
				WithFix("close it; a fence that holds another needs more backticks than the inner one"),
		)
	}
}
