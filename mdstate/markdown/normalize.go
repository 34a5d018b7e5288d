package markdown

import "strings"

// NormalizeEntries gives the stamp and the details of each entry the form that they have when
// the list is written and read back, so that they compare equal to those of the file.
func NormalizeEntries(entries []Entry) []Entry {
	for i := range entries {
		entry := &entries[i]
		entry.Stamp = EscapeStampMarkers(ToSingleLine(entry.Stamp))
		for j := range entry.Details {
			entry.Details[j].Value = ToSingleLine(entry.Details[j].Value)
		}
	}
	return entries
}

// IndentedCode makes text a code block, whatever fences it holds.
func IndentedCode(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }
