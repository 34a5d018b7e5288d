package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// ToSingleLine joins text into one line, without control characters.
func ToSingleLine(text string) string {
	return strings.Join(
		strings.FieldsFunc(
			strings.ToValidUTF8(text, "\ufffd"),
			func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) },
		),
		" ",
	)
}

// Escape joins text into one line and escapes "<", so that it cannot open a tag or a comment.
func Escape(text string) string { return strings.ReplaceAll(ToSingleLine(text), "<", `\<`) }

// Unescape undoes Escape.
func Unescape(text string) string { return strings.ReplaceAll(text, `\<`, "<") }

// EscapeHeading makes text safe at the end of a heading, where Markdown drops a final #.
func EscapeHeading(text string) string {
	if text = Escape(text); strings.HasSuffix(text, "#") {
		return text + " #"
	}
	return text
}

// EscapeCell makes text safe in a table cell.
func EscapeCell(text string) string { return strings.ReplaceAll(Escape(text), "|", `\|`) }

// EscapeItem escapes text for use as a list item, so that it cannot open a checkbox, list, heading, quote or fence.
func EscapeItem(text string) string {
	text = Escape(text)
	if digitCount := CountLeadingDigits(text); startsBlock(text[digitCount:], digitCount > 0) {
		return text[:digitCount] + `\` + text[digitCount:]
	}
	return text
}

// UnescapeItem is the inverse of EscapeItem.
func UnescapeItem(text string) string {
	digitCount := CountLeadingDigits(text)
	if rest, escaped := strings.CutPrefix(text[digitCount:], `\`); escaped && startsBlock(rest, digitCount > 0) {
		text = text[:digitCount] + rest
	}
	return Unescape(text)
}

func startsBlock(text string, afterDigits bool) bool {
	text = strings.TrimLeft(text, `\`) + "   "
	if afterDigits {
		return (text[0] == '.' || text[0] == ')') && text[1] == ' '
	}
	return strings.ContainsAny(text[:1], "-+#>") || strings.HasPrefix(text, "* ") ||
		IsInWordList(text[:3], "``` ~~~ *** ___") ||
		text[0] == '[' && (strings.Contains(text[:min(len(text), 6)], "]") || strings.Contains(text, "]:"))
}

// FormatCodeSpan formats text as one code span, even if it contains backticks.
func FormatCodeSpan(text string) string {
	text = ToSingleLine(text)
	longestRun := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longestRun = max(longestRun, len(run))
	}
	fence := strings.Repeat("`", longestRun+1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Truncate shortens text to at most limit characters.
func Truncate(text string, limit int) string {
	if utf8.RuneCountInString(text) > limit {
		return strings.TrimSpace(string([]rune(text)[:limit-1])) + "…"
	}
	return text
}

// CutCodeSpan finds the first code span in text.
func CutCodeSpan(text string) (before, code, after string, found bool) {
	start := strings.IndexByte(text, '`')
	if start < 0 {
		return text, "", "", false
	}
	rest := strings.TrimLeft(text[start:], "`")
	code, after, found = strings.Cut(rest, text[start:len(text)-len(rest)])
	if !found {
		return text, "", "", false
	}
	return text[:start], strings.TrimSpace(code), after, true
}

// SplitCodeSpans separates the code spans of text from its prose.
func SplitCodeSpans(text string) (prose string, spans []string) {
	var builder strings.Builder
	for {
		before, code, after, found := CutCodeSpan(text)
		builder.WriteString(before + " ")
		if !found {
			return builder.String(), spans
		}
		spans, text = append(spans, code), after
	}
}

// FormatCodeFence formats untrusted text as a fenced code block, so that none of it parses as a heading, tag or
// checkbox.
func FormatCodeFence(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(strings.ToValidUTF8(text, "\uFFFD"))
	var block strings.Builder
	longestRun, run := 2, 0
	for line := range strings.Lines(strings.TrimRight(text, " \t\n") + "\n") {
		if exceedsNestingLimit([]byte(line)) {
			block.WriteByte('\\')
		}
		block.WriteString(line)
		for _, c := range []byte(line) {
			if run++; c != '`' {
				run = 0
			}
			longestRun = max(longestRun, run)
		}
	}
	fence := strings.Repeat("`", longestRun+1)
	return fence + "text\n" + block.String() + fence + "\n"
}
