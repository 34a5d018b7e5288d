package lsp

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/check"
)

// collectFindings lints the buffer. A lint error or panic becomes a finding, so that an unchecked file never
// appears valid.
func (d *document) collectFindings(ctx context.Context) []markdown.Diagnostic {
	found, err := func() (found []markdown.Diagnostic, err error) {
		defer recoverPanic(&err)
		return d.lint(ctx, d.src)
	}()
	if finding, ok := errors.AsType[markdown.Diagnostic](err); ok {
		return append(found, finding)
	} else if err != nil {
		return append(found, markdown.Diagnostic{
			SourceLocation: markdown.StartOfFile(d.file),
			Severity:       markdown.Error,
			Code:           "failed",
			Message:        "the file cannot be checked: " + err.Error(),
		})
	}
	return found
}

func (d *document) computeDiagnostics(ctx context.Context) []diagnostic {
	return d.convertFindings(d.collectFindings(ctx))
}

func (d *document) convertFindings(findings []markdown.Diagnostic) []diagnostic {
	diagnostics, doc := make([]diagnostic, len(findings)), &markdown.Doc{Src: d.src}
	for i, f := range findings {
		if f.File != d.file {
			f.SourceLocation, f.Message = markdown.StartOfFile(d.file), f.String()+": "+f.Message
		}
		if f.Line == 1 && bytes.HasPrefix(d.src, []byte(byteOrderMark)) {
			f.Col++
		}
		diagnostics[i] = diagnostic{
			d.spanToRange(d.findUnderlineSpan(doc.Offset(f.Line, f.Col))),
			severityWarning,
			f.Code,
			"teddy",
			strings.TrimSuffix(f.Message+"; "+f.Fix, "; "),
		}
		if f.Severity == markdown.Error {
			diagnostics[i].Severity = severityError
		}
	}
	return diagnostics
}

// findUnderlineSpan returns the span to underline for a finding, which has only a start offset: the quoted value,
// list entry, tag or field that starts at offset, or else the rest of the line.
func (t sourceText) findUnderlineSpan(offset int) markdown.Span {
	line := t.lineSpanAt(offset)
	before, rest := string(t.src[line.Start:offset]), string(t.src[offset:max(offset, line.End)])
	terminators := []string{"</"}
	switch {
	case strings.HasSuffix(before, `="`):
		terminators = []string{`"`}
	case strings.Contains(before, "<files>"):
		terminators = append(terminators, ",")
	case strings.Contains(before, ": ["):
		terminators = []string{",", "]"}
	}
	for _, terminator := range terminators {
		if length := strings.Index(rest, terminator); length > 0 {
			rest = rest[:length]
		}
	}
	return markdown.Span{Start: offset, End: offset + len(strings.TrimRight(rest, " \t"))}
}

// listCodeActions returns the fixes of `check --fix`: a quick fix for each finding in params.Range, and a fix-all
// action.
func (d *document) listCodeActions(ctx context.Context, params documentParams) ([]codeAction, error) {
	isRequested := func(kind string) bool {
		only := params.Context.Only
		return len(only) == 0 ||
			slices.ContainsFunc(only, func(prefix string) bool { return strings.HasPrefix(kind+".", prefix+".") })
	}
	newWorkspaceEdit := func(src []byte) workspaceEdit {
		return workspaceEdit{map[string][]textEdit{d.uri: {d.computeEdit(src)}}}
	}
	actions := []codeAction{}
	fixable := slices.DeleteFunc(d.collectFindings(ctx), func(f markdown.Diagnostic) bool {
		return len(f.Edits) == 0 || f.File != d.file
	})
	for i, converted := range d.convertFindings(fixable) {
		line := converted.Range.Start.Line
		if isRequested(kindQuickFix) && params.Range.Start.Line <= line && line <= params.Range.End.Line {
			fixed := (&markdown.Doc{Src: d.src}).Splice(fixable[i].Edits...)
			actions = append(actions, codeAction{
				formatFixTitle(fixable[i]), kindQuickFix, []diagnostic{converted}, true, newWorkspaceEdit(fixed),
			})
		}
	}
	if len(fixable) > len(actions) && isRequested(kindFixAll) {
		src, fixed, err := check.FixText(d.src, func(src []byte) ([]markdown.Diagnostic, error) { return d.lint(ctx, src) })
		if err != nil {
			return nil, err
		}
		actions = append(actions, codeAction{
			Title: "Fix " + phases.Pluralize(len(fixed), "problem") + " in this file",
			Kind:  kindFixAll,
			Edit:  newWorkspaceEdit(src),
		})
	}
	return actions, nil
}

// formatFixTitle returns f.Fix without its reference to `teddy check --fix`, which the code action replaces.
func formatFixTitle(f markdown.Diagnostic) string {
	advice, _, _ := strings.Cut(f.Fix, "`teddy check --fix`")
	if advice = strings.TrimRight(advice, "; "); advice == "" {
		return "Repair: " + f.Message
	}
	letters := []rune(advice)
	return strings.ToUpper(string(letters[:1])) + string(letters[1:])
}
