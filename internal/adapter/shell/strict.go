package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// strictPrelude makes -e apply inside $(…), and lets a failed substitution fail the whole script.
const strictPrelude = "shopt -s inherit_errexit 2>/dev/null || :; trap 'echo a command substitution failed >&2; exit " +
	"1' USR1; "

// StrictArgv returns the argv that runs script so that a failure anywhere in it fails it. Bash's -e and pipefail do
// most of that, and script is rewritten to cover their gaps: they ignore a failed "a && b" or "! a", ignore a failed
// substitution in an argument, and treat a writer that head terminated with SIGPIPE as failed.
func StrictArgv(script string) []string {
	if file, err := parseScript(script); err == nil {
		var text strings.Builder
		if rewriteStrict(file) && syntax.NewPrinter().Print(&text, file) == nil {
			script = text.String()
		}
	}
	if strings.Contains(script, "$(") {
		script = strictPrelude + script
	}
	return []string{"bash", "-e", "-o", "pipefail", "-c", script}
}

// rewriteStrict rewrites file to propagate failures, and reports whether it changed anything.
func rewriteStrict(file *syntax.File) bool {
	var edits []func() // applied after the walk, so that it does not visit inserted nodes
	addExitChecks := func(list *[]*syntax.Stmt) {
		if checked := insertExitChecks(*list, list == &file.Stmts); len(checked) > len(*list) {
			edits = append(edits, func() { *list = checked })
		}
	}
	inAssignment := map[syntax.Node]bool{} // an assignment already propagates its substitution's exit code
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.File:
			addExitChecks(&node.Stmts)
		case *syntax.ForClause:
			addExitChecks(&node.Do)
		case *syntax.WhileClause:
			addExitChecks(&node.Do)
		case *syntax.IfClause:
			addExitChecks(&node.Then)
		case *syntax.CaseItem:
			addExitChecks(&node.Stmts)
		case *syntax.Block:
			addExitChecks(&node.Stmts)
		case *syntax.Subshell:
			addExitChecks(&node.Stmts)
		case *syntax.CallExpr:
			for _, assign := range node.Assigns {
				syntax.Walk(assign, func(inner syntax.Node) bool { inAssignment[inner] = len(node.Args) == 0; return true })
			}
		case *syntax.CmdSubst:
			// Exit code 1 is allowed: grep and diff use it for a normal result, which the argument often tests.
			if !inAssignment[node] && len(node.Stmts) > 0 && node.Stmts[0].Cmd != nil {
				edits = append(edits, func() {
					node.Stmts = slices.Insert(
						node.Stmts, 0,
						mustParseStmt(`trap 'case $? in 0 | 1 | 141) ;; *) kill -USR1 $$ ;; esac' EXIT`),
					)
				})
			}
		case *syntax.BinaryCmd:
			if inner, ok := node.X.Cmd.(*syntax.BinaryCmd); isPipe(node) && ok && isPipe(inner) {
				edits = append(edits, func() { inner.Y = ignoreBrokenPipe(inner.Y) })
			} else if isPipe(node) {
				edits = append(edits, func() { node.X = ignoreBrokenPipe(node.X) })
			}
		}
		return true
	})
	for _, edit := range edits {
		edit()
	}
	return len(edits) > 0
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

func mustParseStmt(text string) *syntax.Stmt {
	file, _ := parseScript(text)
	return file.Stmts[0]
}

// ignoreBrokenPipe wraps writer as "{ set +e; (set -e; writer); … }", which succeeds if writer is killed by SIGPIPE.
func ignoreBrokenPipe(writer *syntax.Stmt) *syntax.Stmt {
	return &syntax.Stmt{Cmd: &syntax.Block{Stmts: []*syntax.Stmt{
		mustParseStmt("set +e"),
		{Cmd: &syntax.Subshell{Stmts: []*syntax.Stmt{mustParseStmt("set -e"), writer}}},
		mustParseStmt("exit $(($? == 141 ? 0 : $?))"),
	}}}
}

func insertExitChecks(stmts []*syntax.Stmt, skipLast bool) []*syntax.Stmt {
	var out []*syntax.Stmt
	for i, stmt := range stmts {
		out = append(out, stmt)
		binary, isBinary := stmt.Cmd.(*syntax.BinaryCmd)
		isAndList := isBinary && binary.Op == syntax.AndStmt && !isControlFlow(binary.Y)
		if (stmt.Negated || isAndList) && !stmt.Background && (!skipLast || i < len(stmts)-1) {
			out = append(out, mustParseStmt("(exit $?)"))
		}
	}
	return out
}

// isControlFlow reports whether stmt is an assignment or a jump, so that "test && stmt" is used as an if statement.
func isControlFlow(stmt *syntax.Stmt) bool {
	if block, ok := stmt.Cmd.(*syntax.Block); ok {
		return isControlFlow(block.Stmts[len(block.Stmts)-1])
	}
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok &&
		(len(call.Args) == 0 || slices.Contains([]string{"exit", "continue", "break", "return"}, call.Args[0].Lit()))
}
