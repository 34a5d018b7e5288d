package markdown

import (
	"fmt"
	"slices"

	"cmp"
	"strings"
)

// SourceLocation is a position in a file; lines and columns count from 1.
type SourceLocation struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Col  int    `json:"col"`
}

// StartOfFile returns the location of the first character of file.
func StartOfFile(file string) SourceLocation { return SourceLocation{File: file, Line: 1, Col: 1} }

// String formats the location as file:line:column.
func (p SourceLocation) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col) }

// Severity distinguishes errors from warnings.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one finding about a file. Its code never changes between releases.
type Diagnostic struct {
	SourceLocation
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix,omitempty"`
	Edits    []Edit   `json:"-"` // edits that apply Fix, if it can be automated
}

// WithFix returns the diagnostic with Fix set to advice, and with the edits that apply it, if any.
func (d Diagnostic) WithFix(advice string, edits ...Edit) Diagnostic {
	d.Fix, d.Edits = advice, edits
	return d
}

// Error formats the diagnostic on one line, without its Fix.
func (d Diagnostic) Error() string {
	return fmt.Sprintf("%s: %s[%s]: %s", d.SourceLocation, d.Severity, d.Code, d.Message)
}

// FilterErrors returns the diagnostics that are errors.
func FilterErrors(diagnostics []Diagnostic) []Diagnostic {
	return slices.DeleteFunc(slices.Clone(diagnostics), func(d Diagnostic) bool { return d.Severity != Error })
}

// Errorf returns an error diagnostic at a byte offset.
func (d *Doc) Errorf(offset int, code, format string, args ...any) Diagnostic {
	return Diagnostic{SourceLocation: d.Locate(offset), Severity: Error, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a warning at a byte offset.
func (d *Doc) Warnf(offset int, code, format string, args ...any) Diagnostic {
	return Diagnostic{
		SourceLocation: d.Locate(offset),
		Severity:       Warning,
		Code:           code,
		Message:        fmt.Sprintf(format, args...),
	}
}

// AddProblem appends problem to Problems, unless MaxProblems of its severity have already been added.
func (d *Doc) AddProblem(problem Diagnostic) {
	count := &d.problemCounts[0]
	if problem.Severity != Error {
		count = &d.problemCounts[1]
	}
	if *count++; *count <= MaxProblems {
		d.Problems = append(d.Problems, problem)
	}
}

// SortDiagnostics sorts diagnostics by file, line and column.
func SortDiagnostics(diagnostics []Diagnostic) {
	slices.SortStableFunc(diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Col-b.Col)
	})
}
