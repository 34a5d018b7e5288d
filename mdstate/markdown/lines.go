package markdown

import (
	"bytes"
	"strings"
)

// LineStart returns the start offset of the line that contains offset.
func LineStart(src []byte, offset int) int { return bytes.LastIndexByte(src[:offset], '\n') + 1 }

// LineEnd returns the offset just past the line's ending.
func LineEnd(src []byte, offset int) int {
	if n := bytes.IndexByte(src[offset:], '\n'); n >= 0 {
		return offset + n + 1
	}
	return len(src)
}

// IsBlank reports whether b contains only white space.
func IsBlank(b []byte) bool { return len(bytes.TrimSpace(b)) == 0 }

func hasPrefixAt(src []byte, offset int, prefix string) bool {
	return len(src)-offset >= len(prefix) && string(src[offset:offset+len(prefix)]) == prefix
}

func skipSpace(src []byte, offset int) int {
	for offset < len(src) && (src[offset] == ' ' || src[offset] == '\n' || src[offset] == '\t' || src[offset] == '\r') {
		offset++
	}
	return offset
}

// IndentAt counts the spaces and tabs that start at an offset.
func IndentAt[S string | []byte](text S, offset int) int {
	end := offset
	for end < len(text) && (text[end] == ' ' || text[end] == '\t') {
		end++
	}
	return end - offset
}

// CountLeadingDigits counts the digits that start text.
func CountLeadingDigits(text string) int {
	n := 0
	for n < len(text) && IsDigit(text[n]) {
		n++
	}
	return n
}

// indentBefore counts the spaces and tabs before offset, and reports whether they reach the start of the line.
func indentBefore(src []byte, offset int) (int, bool) {
	before := bytes.TrimRight(src[:offset], " \t")
	return offset - len(before), len(before) == 0 || before[len(before)-1] == '\n'
}

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// Dedent trims text and removes the indentation that its lines share.
func Dedent(text string) string {
	if !strings.Contains(text, "\n") {
		return strings.TrimSpace(text)
	}
	first, rest, _ := strings.Cut(strings.TrimRight(text, " \t\n"), "\n")
	commonIndent := len(text)
	for line := range strings.SplitSeq(rest, "\n") {
		if indent := IndentAt(line, 0); indent < len(line) {
			commonIndent = min(commonIndent, indent)
		}
	}
	var out strings.Builder
	out.Grow(len(text))
	out.WriteString(first)
	for line := range strings.SplitSeq(rest, "\n") {
		out.WriteByte('\n')
		out.WriteString(line[min(commonIndent, len(line)):])
	}
	return strings.TrimSpace(out.String())
}
