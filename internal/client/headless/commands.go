package headless

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"teddy/internal/adapter/jsoncodec"
	"teddy/internal/adapter/shell"
)

// expandSubcommands returns each command and the simple commands inside it, as written: clients split `a && b | c` and
// require a rule for each of a, b and c.
func expandSubcommands(commands []string) []string {
	var expanded []string
	add := func(command string) {
		if command = strings.TrimSpace(command); command != "" && !slices.Contains(expanded, command) {
			expanded = append(expanded, command)
		}
	}
	for _, command := range commands {
		add(command)
		file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil {
			continue
		}
		for node := range syntax.Preorder(file) {
			if stmt, ok := node.(*syntax.Stmt); ok && isSimpleCommand(stmt.Cmd) {
				start, end := stmt.Cmd.Pos().Offset(), stmt.Cmd.End().Offset()
				add(command[start:end])
				for _, redirect := range stmt.Redirs {
					start, end = min(start, redirect.Pos().Offset()), max(end, redirect.End().Offset())
				}
				add(command[start:end])
			}
		}
	}
	return expanded
}

func isSimpleCommand(command syntax.Command) bool {
	switch command.(type) {
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.TestClause:
		return true
	}
	return false
}

// buildAllowHook returns a shell command for a client's pre-tool hook. It prints decision for exactly these commands,
// and nothing for any other.
func buildAllowHook(commands []string, files *scratchWriter, decision string) string {
	if len(commands) == 0 {
		return "true"
	}
	var fields strings.Builder
	for _, command := range commands {
		fields.WriteString(formatCommandField(command) + "\n")
	}
	patternFile := shell.Quote(files.write("commands.txt", fields.String()))
	return "if grep -F -f " + patternFile + " >/dev/null; then echo " + shell.Quote(decision) + "; fi"
}

// formatCommandField returns command as it appears in a tool call's JSON. Quotes inside JSON strings are escaped, so
// the result cannot occur inside another command's text.
func formatCommandField(command string) string { return `"command":` + jsoncodec.Format(command) }

// prependAllowedCommands prepends the set of allowed commands to the JavaScript source module.
func prependAllowedCommands(module string, commands []string) string {
	return "const commands = new Set(" + jsoncodec.Format(commands) + ");\n" + module
}
