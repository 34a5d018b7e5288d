package markdown

import (
	"bytes"
	"strings"
)

const (
	// CommentOpen starts an HTML comment.
	CommentOpen = "<!--"
	// CommentClose ends an HTML comment.
	CommentClose = "-->"
	// MaxTagLength is the maximum length of a tag in bytes.
	MaxTagLength = 1024
	maxAttrs     = 16
)

// Tag is an opening or closing tag. Plans only look like XML: the text between
// tags is raw, and may hold < and &.
type Tag struct {
	Span
	Name        string // in lower case
	Closing     bool
	Attrs       []Attr
	selfClosing bool // written as <name/>
}

// Attr is an attribute of a tag. Its offset is that of its value.
type Attr struct {
	Name string
	LocatedText
}

// LocatedText is a string value with its byte offset in the source.
type LocatedText struct {
	Value  string
	Offset int
}

// TextValues returns the values of texts, without their offsets.
func TextValues(texts []LocatedText) []string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = text.Value
	}
	return values
}

// Attr returns the value of the attribute name. A missing attribute has an empty value and the tag's offset.
func (t Tag) Attr(name string) LocatedText {
	for _, attr := range t.Attrs {
		if attr.Name == name {
			return attr.LocatedText
		}
	}
	return LocatedText{Offset: t.Start}
}

// ReadTag parses the tag at the offset start, and reports whether there is one.
func ReadTag(src []byte, start int) (Tag, bool) {
	if start >= len(src) || src[start] != '<' {
		return Tag{}, false
	}
	src = src[:min(len(src), start+MaxTagLength)]
	offset, tag := start+1, Tag{}
	if tag.Closing = hasPrefixAt(src, offset, "/"); tag.Closing {
		offset++
	}
	if tag.Name, offset = readName(src, offset); tag.Name == "" {
		return Tag{}, false
	}
	for {
		offset = skipSpace(src, offset)
		if tag.selfClosing = hasPrefixAt(src, offset, "/>"); tag.selfClosing {
			offset++
		}
		if hasPrefixAt(src, offset, ">") {
			tag.Span = Span{start, offset + 1}
			return tag, true
		}
		var attr Attr
		attr.Name, offset = readName(src, offset)
		if offset = skipSpace(src, offset); attr.Name == "" || len(tag.Attrs) == maxAttrs || !hasPrefixAt(src, offset, "=") {
			return Tag{}, false
		}
		attr.LocatedText, offset = readAttrValue(src, skipSpace(src, offset+1))
		tag.Attrs = append(tag.Attrs, attr)
	}
}

func readName(src []byte, start int) (string, int) {
	offset := start
	for offset < len(src) &&
		(IsLetter(src[offset]) || offset > start && (IsDigit(src[offset]) || src[offset] == '_' || src[offset] == '-')) {
		offset++
	}
	return strings.ToLower(string(src[start:offset])), offset
}

func readAttrValue(src []byte, offset int) (LocatedText, int) {
	for _, quotes := range [][2]string{{`"`, `"`}, {`'`, `'`}, {"“", "”"}, {"‘", "’"}} {
		if hasPrefixAt(src, offset, quotes[0]) {
			offset += len(quotes[0])
			value, _, _ := bytes.Cut(src[offset:], []byte(quotes[1]))
			if bytes.Contains(value, []byte(">\n")) || bytes.Contains(value, []byte(">\r")) {
				return LocatedText{Offset: offset}, len(src) // the quote is not closed inside the tag
			}
			return LocatedText{
				strings.TrimSpace(string(value)),
				offset + IndentAt(value, 0),
			}, min(
				len(src),
				offset+len(value)+len(quotes[1]),
			)
		}
	}
	length := max(0, bytes.IndexAny(src[offset:], " \t\r\n<>"))
	return LocatedText{string(src[offset : offset+length]), offset}, offset + length
}

// readTagLine records the consecutive tags, comments and tasks from start, and returns the end offset of the last, or
// start if there are none.
func (d *Doc) readTagLine(start int) int {
	end := start
	for offset := start; ; offset = end + IndentAt(d.Src, end) {
		tag, ok := ReadTag(d.Src, offset)
		switch {
		case hasPrefixAt(d.Src, offset, CommentOpen):
			end = d.skipComment(offset)
			d.opaqueSpans = append(d.opaqueSpans, Span{offset, end})
		case !ok:
			return end
		case tag.Name == "task" && !tag.Closing:
			block := d.readTaskBlock(tag)
			d.TaskBlocks = append(d.TaskBlocks, block)
			d.opaqueSpans = append(d.opaqueSpans, block.Span)
			end = block.End
		default:
			d.Tags = append(d.Tags, tag)
			end = tag.End
		}
	}
}

func (d *Doc) skipComment(start int) int {
	length := bytes.Index(d.Src[start:], []byte(CommentClose))
	if length < 0 {
		d.AddProblem(
			d.Errorf(start, "unclosed-comment", "this comment is never closed, so it hides the rest of the file").
				WithFix("end it with -->"),
		)
		return len(d.Src)
	}
	// An unclosed comment ends at the next comment's "-->", which hides the text between them.
	hidden, _, nested := bytes.Cut(d.Src[start+1:start+length], []byte(CommentOpen))
	if nested && bytes.Count(hidden, []byte("\n")) > 1 {
		d.AddProblem(
			d.Errorf(start, "unclosed-comment", "this comment runs on into the next one, and hides what lies between").
				WithFix("end it with -->"),
		)
	}
	return start + length + len(CommentClose)
}
