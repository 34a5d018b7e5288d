// Package terminal prints human-readable output: with colour and status lines on a terminal, as plain lines in a pipe.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"teddy/phases"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Printer writes to one stream.
type Printer struct {
	writer   io.Writer
	terminal *os.File // nil in a pipe
	colour   bool
}

// NewPrinter returns a Printer that uses colour on a terminal, unless NO_COLOR is set.
func NewPrinter(w io.Writer) *Printer {
	p := &Printer{writer: w}
	if file, ok := w.(*os.File); ok && IsTerminal(file) && os.Getenv("TERM") != "dumb" {
		p.terminal, p.colour = file, os.Getenv("NO_COLOR") == ""
	}
	return p
}

// IsTerminal reports whether a file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// StyledText is text that is safe to print, with the style to print it in.
type StyledText struct {
	text  string
	style ansi.Style
}

func newStyled(text string, style ansi.Style) StyledText { return StyledText{Sanitize(text), style} }

// Plain returns text without a style.
func Plain(text string) StyledText { return newStyled(text, nil) }

// Bold returns text in bold, for headings and identifiers.
func Bold(text string) StyledText { return newStyled(text, ansi.Style{}.Bold()) }

// Dim returns faint text, for secondary information.
func Dim(text string) StyledText { return newStyled(text, ansi.Style{}.Faint()) }

// Green returns green text, for success.
func Green(text string) StyledText { return newStyled(text, ansi.Style{}.ForegroundColor(ansi.Green)) }

// Red returns red text, for errors.
func Red(text string) StyledText { return newStyled(text, ansi.Style{}.ForegroundColor(ansi.Red)) }

// Yellow returns yellow text, for warnings.
func Yellow(text string) StyledText {
	return newStyled(text, ansi.Style{}.ForegroundColor(ansi.Yellow))
}

// Cyan returns cyan text, for commands and work in progress.
func Cyan(text string) StyledText { return newStyled(text, ansi.Style{}.ForegroundColor(ansi.Cyan)) }

// Sanitize replaces the control characters in text, except newline and tab, with U+FFFD, so that a file's content can
// neither move the cursor nor hide part of a command that is shown for approval.
func Sanitize(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (p *Printer) render(s StyledText) string {
	if p.colour && len(s.style) > 0 && s.text != "" {
		return s.style.Styled(s.text)
	}
	return s.text
}

// PrintLinef prints a line. It sanitizes the strings in args, and renders Styled values with their style.
func (p *Printer) PrintLinef(format string, args ...any) {
	p.PrintRaw(p.sprintf(format, args...) + "\n")
}

func (p *Printer) sprintf(format string, args ...any) string {
	rendered := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case StyledText:
			rendered[i] = p.render(arg)
		case string:
			rendered[i] = Sanitize(arg)
		case fmt.Stringer:
			rendered[i] = Sanitize(arg.String())
		default:
			rendered[i] = arg
		}
	}
	return fmt.Sprintf(format, rendered...)
}

// PrintBlankLine prints an empty line.
func (p *Printer) PrintBlankLine() { p.PrintRaw("\n") }

// PrintRaw prints text without sanitizing it.
func (p *Printer) PrintRaw(text string) { _, _ = io.WriteString(p.writer, text) }

// PrintVerbatim prints text that a program may parse: unchanged in a pipe, sanitized on a terminal.
func (p *Printer) PrintVerbatim(text string) {
	if p.terminal != nil {
		text = Sanitize(strings.ReplaceAll(ansi.Strip(text), "\r\n", "\n"))
	}
	p.PrintRaw(text)
}

// PrintQuoted prints a command's output with each line prefixed by "│".
func (p *Printer) PrintQuoted(output string) {
	for line := range strings.Lines(ansi.Strip(output)) {
		line = strings.TrimRight(line, "\r\n")
		p.PrintLinef("  %s %s", Dim("│"), line[strings.LastIndexByte(line, '\r')+1:])
	}
}

// PrintDiff prints a patch in colour.
func (p *Printer) PrintDiff(patch string) {
	if p.terminal == nil {
		p.PrintRaw(patch)
		return
	}
	for line := range strings.Lines(patch) {
		style := Plain
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			style = Bold
		case line[0] == '@':
			style = Cyan
		case line[0] == '+':
			style = Green
		case line[0] == '-':
			style = Red
		}
		p.PrintLinef("%s", style(strings.TrimRight(line, "\r\n")))
	}
}

// PrintTable prints rows in aligned columns, indented by two spaces. A row of one cell is a heading. No cell is
// truncated; the continuation lines of a multi-line last cell are aligned with its column.
func (p *Printer) PrintTable(rows [][]StyledText) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell.text))
		}
	}
	for _, row := range rows {
		if len(row) == 1 {
			p.PrintLinef("%s", row[0])
			continue
		}
		line := "  "
		for i, cell := range row[:len(row)-1] {
			if widths[i] > 0 {
				line += p.render(cell) + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell.text)+2)
			}
		}
		last := strings.ReplaceAll(p.render(row[len(row)-1]), "\n", "\n"+strings.Repeat(" ", ansi.StringWidth(line)))
		p.PrintRaw(strings.TrimRight(line+last, " ") + "\n")
	}
}

// PrintNextAction prints the "Next:" line that ends the output of every command.
func (p *Printer) PrintNextAction(action phases.Action) {
	p.PrintLinef("%s %s", Bold("Next:"), Cyan(action.String()))
}

func (p *Printer) terminalWidth() int {
	if width, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}
