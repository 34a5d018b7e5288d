package markdown

import (
	"strings"
)

// Entry is one checkbox item of a Checklist.
type Entry struct {
	Key     string // "approved" for "Approved", "2" for "2. Add the route"
	Label   string
	Nested  bool
	Checked bool
	Stamp   string
	Details []Detail

	// Note and Reason are typed by a user after the stamp. Refused is why teddy reverted a checked box.
	Note, Reason, RefusalReason string

	Offset      int
	sourceLine  string   // source text of the entry
	userLines   []string // following lines that teddy does not manage
	detailLines []string // source text of Details
}

// Detail is a "key: value" item that teddy writes below an entry.
type Detail struct{ Key, Value string }

const (
	// Dash separates the label, the stamp and the annotations of an entry.
	Dash               = " — "
	detailKeys         = "work attempt noted handover deviation answer override finding pull plans"
	stampPrefixes      = "verified attested running waiting: blocked: cancelled"
	annotationPrefixes = "note: reason: refused:"
)

// CutDash splits text at the first dash that is followed by one of the space-separated words, or at the first dash if
// words is empty. "-" and "--" also count as a dash.
func CutDash(text, words string) (before, after string, found bool) {
	for offset := strings.IndexByte(text, ' '); offset >= 0; {
		separator, rest, _ := strings.Cut(text[offset+1:], " ")
		if separator == "—" || separator == "–" || separator == "-" || separator == "--" {
			rest = strings.TrimLeft(rest, " ")
			if words == "" || hasAnyPrefix(strings.ToLower(rest[:min(len(rest), 12)]), words) {
				return strings.TrimSpace(text[:offset]), rest, true
			}
		}
		if offset += 1 + len(separator); offset >= len(text) {
			break
		}
	}
	return text, "", false
}

// EscapeStampMarkers replaces the dashes that would make text parse as a stamp or an annotation, at any position in a
// line.
func EscapeStampMarkers(text string) string {
	var escaped strings.Builder
	for text = " " + text; ; {
		before, after, found := CutDash(text, stampPrefixes+" "+annotationPrefixes)
		if escaped.WriteString(strings.TrimRight(before, " -–—")); !found {
			return strings.TrimSpace(escaped.String() + before[len(strings.TrimRight(before, " -–—")):])
		}
		if escaped.Len() > 0 {
			escaped.WriteString(", ")
		}
		text = after
	}
}

// SanitizeStampText converts text for use in a stamp: at most 400 characters, on one line, and unchanged by parsing.
func SanitizeStampText(text string) string {
	return EscapeStampMarkers(Truncate(ToSingleLine(text), 400))
}

// EntryKey returns the Key of an entry with this label.
func EntryKey(label string) string {
	if number, _, found := strings.Cut(label, "."); found && number != "" && CountLeadingDigits(number) == len(number) {
		return number
	}
	return NormalizeKey(label)
}

func readEntry(item Item) Entry {
	entry := Entry{Checked: item.Checked, Offset: item.Offset}
	text, annotations, _ := CutDash(ToSingleLine(item.Value), annotationPrefixes)
	for annotations != "" {
		var annotation string
		annotation, annotations, _ = CutDash(annotations, annotationPrefixes)
		key, value, _ := strings.Cut(annotation, ":")
		switch value = Unescape(strings.TrimSpace(value)); NormalizeKey(key) {
		case "note":
			entry.Note = value
		case "reason":
			entry.Reason = value
		default:
			entry.RefusalReason = value
		}
	}
	prefixes := ""
	if entry.Nested = text != "" && IsDigit(text[0]); entry.Nested {
		prefixes = stampPrefixes
	}
	label, stamp, _ := CutDash(text, prefixes)
	entry.Label, entry.Stamp = Unescape(label), Unescape(stamp)
	entry.Key = EntryKey(strings.Replace(label, `\.`, ".", 1))
	return entry
}

func (e Entry) render() string {
	line := "- [ ] "
	if e.Checked {
		line = "- [x] "
	}
	if e.Nested {
		line = "  " + line
	}
	line += Escape(e.Label)
	for _, part := range []Detail{
		{"", e.Stamp}, {"note: ", e.Note}, {"reason: ", e.Reason}, {"refused: ", e.RefusalReason},
	} {
		if part.Value != "" {
			line += Dash + part.Key + EscapeStampMarkers(Escape(part.Value))
		}
	}
	return line
}

func (e Entry) renderDetails() []string {
	indent := "  "
	if e.Nested {
		indent = "    "
	}
	lines := make([]string, len(e.Details))
	for i, detail := range e.Details {
		lines[i] = indent + "- " + detail.Key + ": " + Escape(detail.Value)
	}
	return lines
}

// BlockReason returns the text after "blocked:" in the stamp, whether teddy or a user wrote it.
func (e Entry) BlockReason() (string, bool) {
	_, blocked, found := CutDash(Dash+e.Stamp, "blocked:")
	_, reason, _ := strings.Cut(blocked, ":")
	return strings.TrimSpace(reason), found
}

// NewDetails returns a Detail with key for each value that is not blank.
func NewDetails(key string, values ...string) []Detail {
	var details []Detail
	for _, value := range values {
		if ToSingleLine(value) != "" {
			details = append(details, Detail{key, value})
		}
	}
	return details
}

// DetailValues returns the values of the entry's details with key.
func (e Entry) DetailValues(key string) []string {
	var values []string
	for _, detail := range e.Details {
		if detail.Key == key {
			values = append(values, detail.Value)
		}
	}
	return values
}
