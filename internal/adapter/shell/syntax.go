// Package shell quotes shell words and builds the argv that runs a script in bash.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func parseScript(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

// Quote returns text as one shell word, quoted only if necessary.
func Quote(text string) string {
	quoted, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash)
	return quoted
}

// ScriptArgv returns the argv that runs text in bash unmodified.
func ScriptArgv(text string) []string { return []string{"bash", "-c", text} }
