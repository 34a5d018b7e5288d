package markdown

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// blockParser parses block structure only. Inline parsing is quadratic on some inputs, and state files do not need it.
// Indented code blocks are disabled because users indent the content of tags.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized[parser.BlockParser](rawParser{"<", (*Doc).openTag}, 100),
		util.Prioritized[parser.BlockParser](rawParser{"#", (*Doc).openHeading}, 110),
		util.Prioritized[parser.BlockParser](rawParser{"-=", (*Doc).openSetextHeading}, 120),
		util.Prioritized[parser.BlockParser](parser.NewThematicBreakParser(), 200),
		util.Prioritized[parser.BlockParser](tagTerminatedListParser{parser.NewListParser()}, 300),
		util.Prioritized[parser.BlockParser](parser.NewListItemParser(), 400),
		util.Prioritized[parser.BlockParser](fenceParser{}, 700),
		util.Prioritized[parser.BlockParser](parser.NewBlockquoteParser(), 800),
		util.Prioritized[parser.BlockParser](parser.NewParagraphParser(), 1000),
		// Fallback: goldmark stops at the first line that no parser accepts.
		util.Prioritized[parser.BlockParser](rawParser{"", func(_ *Doc, line Span) int { return line.End }}, 1100),
	))
})

var docContextKey = parser.NewContextKey()

func docFromContext(pc parser.Context) *Doc {
	d, _ := pc.Get(docContextKey).(*Doc)
	return d
}

func (d *Doc) readBlocks() {
	pc := parser.NewContext()
	pc.Set(docContextKey, d)
	blockParser().Parse(d.Src[d.BodyStart:], parser.WithContext(pc))
}

// restOfLine returns the unread part of reader's current line, without indentation.
func (d *Doc) restOfLine(reader text.Reader) Span {
	_, segment := reader.PeekLine()
	start, end := d.BodyStart+segment.Start, d.BodyStart+segment.Stop
	return Span{start + IndentAt(d.Src[:end], start), end}
}

// startsLine reports whether only indentation precedes offset on its line. After a list or quote marker, a tag or a
// heading is plain text.
func (d *Doc) startsLine(offset int) bool {
	_, isLineStart := indentBefore(d.Src[d.BodyStart:], offset-d.BodyStart)
	return isLineStart
}

// rawBlock is a sequence of lines whose content goldmark does not parse.
type rawBlock struct {
	ast.BaseBlock
	end int
}

var kindRawBlock = ast.NewNodeKind("RawLines")

func (*rawBlock) Kind() ast.NodeKind          { return kindRawBlock }
func (b *rawBlock) Dump([]byte) *ast.NodeDump { return ast.NewNodeDump(b, nil) }

// rawParser opens a rawBlock at any indentation. Its open function records the parsed element in the Doc and returns
// the block's end offset, or line.Start if the line opens no block.
type rawParser struct {
	triggers string
	open     func(d *Doc, line Span) int
}

func (p rawParser) Trigger() []byte {
	if p.triggers == "" {
		return nil
	}
	return []byte(p.triggers)
}

func (p rawParser) CanInterruptParagraph() bool               { return p.triggers != "" }
func (rawParser) CanAcceptIndentedLine() bool                 { return true }
func (rawParser) Close(ast.Node, text.Reader, parser.Context) {}

func (p rawParser) Open(_ ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line := docFromContext(pc).restOfLine(reader)
	end := p.open(docFromContext(pc), line)
	if end == line.Start {
		return nil, parser.NoChildren
	}
	reader.AdvanceToEOL()
	block := &rawBlock{end: end}
	block.Init(block)
	return block, parser.NoChildren
}

func (rawParser) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	_, segment := reader.PeekLine()
	if block, ok := node.(*rawBlock); !ok || docFromContext(pc).BodyStart+segment.Start >= block.end {
		return parser.Close
	}
	reader.AdvanceToEOL()
	return parser.Continue | parser.NoChildren
}

// openTag replaces CommonMark's HTML blocks, which end at the first blank line. Section tags are recorded in a flat
// list, so they cannot cause deep nesting.
func (d *Doc) openTag(line Span) int {
	if !d.startsLine(line.Start) {
		return line.Start
	}
	return d.readTagLine(line.Start)
}

func (d *Doc) openHeading(line Span) int {
	start := max(d.BodyStart, LineStart(d.Src, line.Start))
	h, ok := ReadHeading(d.Src, Span{start, line.End})
	// A single # indented by a tab or more than 3 spaces is a comment in indented code.
	if !ok || h.Level == 1 && (line.Start-start > 3 || d.Src[start] == '\t') {
		return line.Start
	}
	d.Headings = append(d.Headings, h)
	return line.End
}

// ReadHeading parses line as an ATX heading ("## Title"), and reports whether it is one.
func ReadHeading(src []byte, line Span) (Heading, bool) {
	text := strings.TrimSpace(string(src[line.Start:line.End]))
	title := strings.TrimLeft(text, "#")
	level := len(text) - len(title)
	// CommonMark rejects "##Title", but it is unambiguous, so accept it.
	if level == 0 || level > 6 || title == "" || level == 1 && strings.TrimSpace(title) == title {
		return Heading{}, false
	}
	if trimmed := strings.TrimRight(title, "#"); strings.HasSuffix(trimmed, " ") {
		title = trimmed
	}
	return newHeading(line, level, strings.TrimSpace(title)), true
}

// openSetextHeading parses a setext (underlined) heading. It accepts only a short title on its own line, because users
// also write a horizontal rule directly below a sentence.
func (d *Doc) openSetextHeading(line Span) int {
	underline := bytes.TrimSpace(d.Src[line.Start:line.End])
	if len(underline) < 3 || len(bytes.Trim(underline, string(underline[:1]))) > 0 || line.Start == d.BodyStart ||
		d.Src[line.Start-1] != '\n' {
		return line.Start
	}
	start := max(d.BodyStart, LineStart(d.Src, line.Start-1))
	title := strings.TrimSpace(string(d.Src[start:line.Start]))
	if title == "" || strings.ContainsAny(title[:1], "#<>|-+*`~") ||
		start > d.BodyStart && !d.followsBlankLineOrTag(start) ||
		underline[0] == '-' && (strings.ContainsAny(title, ":.") || strings.Count(title, " ") > 4) {
		return line.Start
	}
	level := 2
	if underline[0] == '=' {
		level = 1
	}
	d.Headings = append(d.Headings, newHeading(Span{start, line.End}, level, title))
	return line.End
}

// followsBlankLineOrTag reports whether the line before the one that starts at offset is blank or a tag.
func (d *Doc) followsBlankLineOrTag(offset int) bool {
	previousLine := bytes.TrimSpace(d.Src[LineStart(d.Src, offset-1):offset])
	return len(previousLine) == 0 || previousLine[0] == '<'
}

// tagTerminatedListParser wraps the list parser to close a list at a tag line with any indentation.
type tagTerminatedListParser struct{ parser.BlockParser }

func (p tagTerminatedListParser) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	d := docFromContext(pc)
	if _, fenced := pc.LastOpenedBlock().Node.(*fenceBlock); !fenced {
		offset := d.restOfLine(reader).Start
		if _, ok := ReadTag(d.Src, offset); ok || hasPrefixAt(d.Src, offset, CommentOpen) {
			return parser.Close
		}
	}
	return p.BlockParser.Continue(node, reader, pc)
}
