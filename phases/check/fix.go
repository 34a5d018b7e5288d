package check

import (
	"context"

	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/service"
)

// FixRequest applies the edits of the diagnostics of File, and returns those diagnostics.
type FixRequest struct {
	service.NoPreview
	File string
}

// Describe implements service.Request.
func (r FixRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpCheck.Action(r.File).WithSwitch("fix"), markdown.StartOfFile(r.File)
}

// Execute implements service.Request.
func (r FixRequest) Execute(ctx context.Context, call service.Call) (fixed []markdown.Diagnostic, err error) {
	p := call.Project()
	unlock, err := p.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	err = p.Update(r.File, func(src []byte) (out []byte, err error) {
		out, fixed, err = FixText(
			src,
			func(src []byte) ([]markdown.Diagnostic, error) { return LintFile(ctx, p, r.File, src) },
		)
		return out, err
	})
	return fixed, err
}

// FixText applies the edits that lint returns, for up to 4 rounds, since one fix may expose another problem.
func FixText(src []byte, lint func([]byte) ([]markdown.Diagnostic, error)) ([]byte, []markdown.Diagnostic, error) {
	var fixed []markdown.Diagnostic
	for range 4 {
		diagnostics, err := lint(src)
		if err != nil {
			return nil, nil, err
		}
		var edits []markdown.Edit
		for _, diagnostic := range diagnostics {
			if len(diagnostic.Edits) > 0 {
				edits, fixed = append(edits, diagnostic.Edits...), append(fixed, diagnostic)
			}
		}
		if len(edits) == 0 {
			break
		}
		src = (&markdown.Doc{Src: src}).Splice(edits...)
	}
	return src, fixed, nil
}
