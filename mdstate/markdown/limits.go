package markdown

import (
	"bytes"
	"unicode/utf8"
)

// Limits on a document. Within them, parsing takes linear time.
const (
	MaxFileSize        = 4 << 20
	MaxNesting         = 32 // list and quote markers on one line
	MaxIndent          = 256
	MaxTableColumns    = 64
	MaxFrontMatterSize = 256 << 10
	MaxMappingKeys     = 128 // in one mapping of the front matter
	MaxCommandLength   = 64 << 10
	MaxProblems        = 100 // diagnostics of each severity per file
)

func (d *Doc) checkLimits() bool {
	switch {
	case len(d.Src) > MaxFileSize:
		d.AddProblem(NewTooLargeDiagnostic(d.Path))
		return false
	case bytes.IndexByte(d.Src, 0) >= 0:
		d.AddProblem(d.Errorf(0, "encoding", "the file holds NUL bytes, as UTF-16 does").WithFix("save it as UTF-8"))
		return false
	case bytes.Count(d.Src, []byte("\r")) > 2*bytes.Count(d.Src, []byte("\n"))+1:
		d.AddProblem(d.Errorf(0, "encoding", "lines end in a lone CR").WithFix("save it with LF or CRLF line endings"))
		return false
	}
	offset, validUTF8, conflictOffset := 0, utf8.Valid(d.Src), -1
	for line := range bytes.Lines(d.Src) {
		switch {
		case exceedsNestingLimit(line):
			d.AddProblem(
				d.Errorf(offset, "too-deep",
					"the line nests more than %d lists or quotes, or indents one by more than %d columns", MaxNesting, MaxIndent).
					WithFix("flatten it"),
			)
			return false
		case len(line) > 2*MaxTableColumns && IsTableDelimiterRow(string(line)) &&
			bytes.Count(bytes.Trim(line, "| \t\r\n"), []byte("|")) >= MaxTableColumns:
			d.AddProblem(d.Errorf(offset, "too-wide", "the table has more than %d columns", MaxTableColumns).WithFix("split it"))
			return false
		case !validUTF8 && !utf8.Valid(line):
			d.AddProblem(d.Errorf(offset, "encoding", "this line is not UTF-8").WithFix("save the file as UTF-8"))
			validUTF8 = true
		case hasPrefixAt(line, 0, ConflictStart):
			conflictOffset = offset
		case hasPrefixAt(line, 0, ConflictEnd) && conflictOffset >= 0:
			d.conflictOffsets, conflictOffset = append(d.conflictOffsets, conflictOffset), -1
		}
		offset += len(line)
	}
	return true
}

// NewTooLargeDiagnostic returns the diagnostic for a file that exceeds MaxFileSize.
func NewTooLargeDiagnostic(path string) Diagnostic {
	return Diagnostic{
		SourceLocation: StartOfFile(path),
		Severity:       Error,
		Code:           "too-large",
		Message:        "the file is larger than 4 MiB",
		Fix:            "split it",
	}
}

func exceedsNestingLimit(line []byte) bool {
	markerCount := 0
	for i, c := range line {
		switch {
		case c == '>',
			(c == '-' || c == '*' || c == '+' || c == '.' || c == ')') && i+1 < len(line) &&
				(line[i+1] == ' ' || line[i+1] == '\t'):
			if markerCount++; markerCount > MaxNesting || i > MaxIndent {
				return !IsThematicBreak(line)
			}
		case c != ' ' && c != '\t' && (c < '0' || c > '9'):
			return false
		}
	}
	return false
}

// IsThematicBreak reports whether line is a thematic break such as "- - -" rather than a list item.
func IsThematicBreak(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) >= 3 && (len(bytes.Trim(line, "- \t")) == 0 || len(bytes.Trim(line, "* \t")) == 0)
}
