package terminal

import (
	"teddy/mdstate/markdown"
	"teddy/phases"
)

// PrintDiagnostics prints each diagnostic as "location: severity[code]: message", followed by its fix.
func (p *Printer) PrintDiagnostics(diagnostics []markdown.Diagnostic) {
	for _, d := range diagnostics {
		label := Yellow
		if d.Severity == markdown.Error {
			label = Red
		}
		p.PrintLinef("%s %s %s", Bold(d.SourceLocation.String()+":"), label(string(d.Severity)+"["+d.Code+"]:"), d.Message)
		if d.Fix != "" {
			p.PrintLinef("  %s %s", Dim("fix:"), d.Fix)
		}
	}
}

// PrintRefusal prints the location, code and message of r, and the command to run next.
func (p *Printer) PrintRefusal(r *phases.Refusal) {
	p.PrintDiagnostics(r.Diagnostics)
	location := "teddy:"
	if r.File != "" && len(r.Diagnostics) == 0 {
		location = r.SourceLocation.String() + ":"
	}
	p.PrintLinef("%s %s %s", Bold(location), Red("error["+string(r.Code)+"]:"), r.Message)
	p.PrintQuoted(r.Output)
	if !r.Next.IsZero() {
		p.PrintNextAction(r.Next)
	}
}
