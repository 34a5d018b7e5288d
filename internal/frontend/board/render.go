package board

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"regexp"
	"sync"

	"teddy/internal/frontend/terminal"
	"teddy/phases"
)

//go:embed assets
var assets embed.FS

// html/template escapes a plan's text: no value is passed to the template as template.HTML.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"pluralize":    phases.Pluralize,
		"formatCost":   formatCost,
		"formatTokens": formatTokens,
		"percent":      computePercent,
		"abbreviate":   abbreviateCommand,
	}).ParseFS(assets, "assets/*.html"))
})

func (pg *page) render() ([]byte, error) {
	var html bytes.Buffer
	err := pageTemplate().Execute(&html, pg)
	return []byte(terminal.Sanitize(html.String())), err // a bidirectional control character could disguise a command
}

var longPathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(teddy -C|git -C|cd) /[\w./-]{20,}(/[\w.-]+/[\w.-]+)`)
})

// abbreviateCommand elides the start of a long worktree path in command, so that the rest of the command stays visible.
func abbreviateCommand(command string) string {
	return longPathPattern().ReplaceAllString(command, "$1 …$2")
}

func formatCost(dollars float64) string {
	if 0 < dollars && dollars < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", dollars)
}

func formatTokens(u phases.Usage) string {
	switch n := float64(u.TokensIn + u.TokensOut); {
	case n >= 999_500:
		return fmt.Sprintf("%.1fM", n/1e6)
	case n >= 1e3:
		return fmt.Sprintf("%.0fk", n/1e3)
	default:
		return fmt.Sprint(n)
	}
}

func computePercent(part, total int) int { return 100 * part / max(total, 1) }
