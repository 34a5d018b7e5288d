package lint

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// hasZeroCountPipeline reports whether script pipes grep's number of matches into a test for 0. With no match grep
// exits with status 1, which fails the pipeline under pipefail, so it fails for every count.
func hasZeroCountPipeline(script *syntax.File) (found bool) {
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst: // status 1 is allowed there
			return false
		case *syntax.Stmt:
			if node.Negated {
				return false
			}
			if cmd, ok := node.Cmd.(*syntax.BinaryCmd); ok && cmd.Op != syntax.AndStmt && cmd.Op != syntax.OrStmt {
				found = found || isZeroCountPipeline(listStages(node))
			}
			return !found
		}
		return true
	})
	return found
}

// listStages returns the words of each stage of a pipeline. A stage that is no simple command has none.
func listStages(stmt *syntax.Stmt) [][]string {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			return append(listStages(cmd.X), listStages(cmd.Y)...)
		}
	case *syntax.CallExpr:
		words := make([]string, len(cmd.Args))
		for i, word := range cmd.Args {
			var text strings.Builder
			_ = syntax.NewPrinter().Print(&text, word) // a strings.Builder does not fail
			words[i] = strings.Trim(text.String(), `"'`)
		}
		return [][]string{words}
	}
	return [][]string{nil}
}

func isZeroCountPipeline(stages [][]string) bool {
	last := stages[len(stages)-1]
	isZero := func(word string) bool { return strings.Trim(word, "^$ *") == "0" }
	isNegation := func(word string) bool {
		return hasShortFlag(word, 'v') || word == "-ne" || word == "-gt" || word == "-lt" || word == "!="
	}
	if len(stages) < 2 || !slices.ContainsFunc(last, isZero) || slices.ContainsFunc(last, isNegation) {
		return false
	}
	for i, words := range stages[:len(stages)-1] {
		isSearch := slices.ContainsFunc(words[:min(len(words), 2)], func(word string) bool {
			return slices.Contains([]string{"grep", "egrep", "fgrep", "rg"}, word)
		})
		counts := slices.ContainsFunc(words, func(word string) bool { return hasShortFlag(word, 'c') || word == "--count" })
		if isSearch && (counts || len(stages[i+1]) > 0 && stages[i+1][0] == "wc") {
			return true
		}
	}
	return false
}

func hasShortFlag(word string, flag rune) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsRune(word, flag)
}
