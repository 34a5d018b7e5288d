package planfile

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"teddy/mdstate/markdown"
)

const (
	knownPrograms = `[ actionlint awk bash bats bazel black bun bundle cabal cargo cat cd clang cmake cmp command
		composer conan ctest curl dart deno diff docker dotnet echo egrep elixir env eslint exit export false find flake8
		flutter g++ gcc git go gofmt golangci-lint gradle grep head helm java javac jest jq just kubectl ls make meson mix
		mkdir mvn mypy ninja node npm npx perl php phpunit pip pipenv pnpm poetry prettier printf pyright pytest python
		python3 quarto rake rg Rscript rspec rubocop ruby ruff rustc sbt sed set sh shellcheck sleep sort stat swift tail
		teddy terraform test timeout touch tox true tsc tsx uv uvx vitest wc xargs yarn zig`
	// proseWords identify a sentence that starts with a program name, such as "make sure the page loads".
	proseWords = `the a an that this these to of is are was be it its sure should must shows show returns return
		returning passes pass succeeds fails with without and or when then each every prints outputs displays contains
		confirms exists works compiles builds runs configures finds matches reports has have no not for in on manually
		successfully correctly clean green exits output passing ok starts finishes completes looks reads says gives lists
		loads opens responds verify confirm ensure expect`
	// commandWords are lower-case words that are common in commands. Two consecutive other words indicate a sentence.
	commandWords = `run exec test tests check build lint fmt format vet compose up down install mod tidy generate all
		ci audit typecheck compile validate package verify clean status log show config src lib docs app dist unit main
		clippy bench playwright mocha manage migrate list version`
)

// shellParserPool reuses parsers, which are large; every command of every plan needs one.
var shellParserPool = sync.Pool{New: func() any { return syntax.NewParser() }}

func parseShell(text string) (*syntax.File, error) {
	parser, _ := shellParserPool.Get().(*syntax.Parser)
	defer shellParserPool.Put(parser)
	return parser.Parse(strings.NewReader(text), "")
}

// IsShellCommand reports whether text is unambiguously a shell command: it parses, each line starts with a known
// program, and no unquoted word looks like English prose.
func IsShellCommand(text string) bool { return parseUnambiguousScript(text) != nil }

// parseUnambiguousScript returns text parsed as a script if IsShellCommand accepts it, and nil otherwise.
func parseUnambiguousScript(text string) *syntax.File {
	if first, _, _ := strings.Cut(text, " "); first == "" || len(text) > markdown.MaxCommandLength ||
		unicode.IsUpper(rune(first[0])) && !strings.Contains(first, "=") && first != "Rscript" {
		return nil
	}
	script, err := parseShell(text)
	if err != nil || len(script.Stmts) == 0 {
		return nil
	}
	isCommand, lastCommandLine := true, uint(0)
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			isCommand = isCommand && !node.Backquotes
		case *syntax.DeclClause:
			isCommand = isCommand && !slices.ContainsFunc(node.Args, func(arg *syntax.Assign) bool { return arg.Naked })
		case *syntax.LetClause, *syntax.CoprocClause:
			isCommand = false
		case *syntax.TestClause:
			lastCommandLine = node.Pos().Line()
		case *syntax.Redirect:
			isCommand = isCommand && !isComparison(node, text)
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				isCommand = isCommand && !looksLikeProse(node.Args) &&
					(node.Pos().Line() == lastCommandLine || isProgram(node.Args))
				lastCommandLine = node.Pos().Line()
			}
		}
		return isCommand
	})
	if !isCommand || lastCommandLine == 0 {
		return nil
	}
	return script
}

// isComparison reports whether redirect is prose, as in "npm test -> ok" and "coverage > 80%".
func isComparison(redirect *syntax.Redirect, text string) bool {
	offset, target := redirect.OpPos.Offset(), redirect.Word.Lit()
	return (redirect.Op == syntax.RdrOut || redirect.Op == syntax.RdrIn) &&
		(offset > 0 && strings.ContainsAny(text[offset-1:offset], "-=") ||
			target != "" && strings.Trim(target, "0123456789%=.") == "")
}

func isLowercaseWord(word string) bool {
	return len(word) > 1 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == ""
}

func isProgram(words []*syntax.Word) bool {
	name := words[0].Lit()
	return markdown.IsInWordList(name, knownPrograms) || strings.HasPrefix(name, "./") ||
		strings.Contains(name, "/") && (path.Ext(name) == ".sh" || strings.Contains(name, "bin/"))
}

func looksLikeProse(words []*syntax.Word) bool {
	program := words[0].Lit()
	if program == "echo" || program == "printf" {
		return false
	}
	unknownWordCount := 0
	for i := 1; i < len(words); i++ {
		word := words[i].Lit()
		if isLowercaseWord(word) && !strings.HasPrefix(words[i-1].Lit(), "-") && words[i-1].Lit() != "run" &&
			!markdown.IsInWordList(word, commandWords) &&
			!markdown.IsInWordList(word, knownPrograms) {
			unknownWordCount++
		} else {
			unknownWordCount = 0
		}
		// A word after an option is its value, and "show" and "clean" are also git subcommands.
		isLast := i+1 == len(words)
		isArgument := strings.HasPrefix(words[i-1].Lit(), "-") && !isLast || word == "a" && isLast ||
			i == 1 && markdown.IsInWordList(word, "show clean") ||
			markdown.IsInWordList(word, "verify") && markdown.IsInWordList(program, "mvn npm pnpm yarn go make just ./mvnw") ||
			markdown.IsInWordList(words[i-1].Lit(), "= != ==")
		switch {
		case strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }), word == "...",
			unknownWordCount > 1 && !strings.Contains(program, "/"),
			strings.HasSuffix(word, ".") && isLowercaseWord(word[:len(word)-1]),
			markdown.IsInWordList(strings.TrimRight(word, ".,:"), proseWords) && !isArgument,
			(word == "--" || word == "-") && i+2 < len(words) &&
				strings.Trim(strings.ToLower(words[i+1].Lit()), "abcdefghijklmnopqrstuvwxyz") == "" && words[i+1].Lit() != "":
			return true
		}
	}
	return false
}
