package hook

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// script is the result of statically analysing a shell command. The analysis misses some ways of writing a file;
// `task done` and UNIFY detect those changes with git.
type script struct {
	text     string
	commands []command
	edits    []edit // with absolute paths
}

// command is a simple shell command. A word that needs run-time expansion is unknownWord.
type command struct {
	words []string
	dir   string // unknownWord after a cd that cannot be resolved
}

const (
	unknownWord = "\x00"
	// maxBrackets bounds the parser's recursion depth. It far exceeds the count in any realistic command.
	maxBrackets = 20000
	// maxGlobMatches bounds the time to check a command such as `rm cache/*`.
	maxGlobMatches = 200
)

var outputRedirects = []syntax.RedirOperator{
	syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll,
}

// program returns the base name of the command's executable, without ".exe".
func (c command) program() string {
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(c.words[0], `\`, "/")), ".exe")
}

// resolvePath returns word as an absolute path, or "" if word or c.dir is unknown.
func (c command) resolvePath(word string) string {
	if !filepath.IsAbs(word) {
		word = c.dir + string(filepath.Separator) + word
	}
	if strings.Contains(word, unknownWord) {
		return ""
	}
	return word
}

func parseScript(text, dir string) *script {
	s := &script{text: text}
	s.parse(text, dir, 0)
	return s
}

func (s *script) parse(text, dir string, depth int) {
	if strings.Count(text, "(")+strings.Count(text, "{") <= maxBrackets {
		if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
			s.walk(file, dir, depth)
			return
		}
	}
	// text may be UsesPowerShell, whose simple commands can also be split at whitespace.
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";|&\n", r) }) {
		if words := strings.Fields(line); len(words) > 0 {
			s.commands = append(s.commands, command{words, dir})
		}
	}
}

func (s *script) walk(root syntax.Node, dir string, depth int) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			if node != root {
				s.walk(node, dir, depth) // a cd in a subshell does not affect its parent
				return false
			}
		case *syntax.Redirect:
			if node.Hdoc != nil {
				var body strings.Builder
				_ = syntax.NewPrinter().Print(&body, node.Hdoc)
				s.addPatchEdits(command{dir: dir}, body.String())
			} else if slices.Contains(outputRedirects, node.Op) {
				s.addEdits(command{dir: dir}, false, expandLiteral(node.Word))
			}
		case *syntax.CallExpr:
			c := command{dir: dir}
			for _, word := range node.Args {
				c.words = append(c.words, expandLiteral(word))
			}
			if c.words = stripWrappers(c.words); len(c.words) > 0 {
				dir = s.addCommand(c, depth)
			}
		}
		return true
	})
}

// expandLiteral returns word without its quotes, or unknownWord if it contains a run-time expansion.
func expandLiteral(word *syntax.Word) string {
	isLiteral := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			isLiteral = false
		}
		return isLiteral
	})
	if !isLiteral {
		return unknownWord
	}
	fields, err := expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=" + os.Getenv("HOME"))},
		&syntax.Word{Parts: quoteBraces(word)})
	if err != nil || len(fields) != 1 {
		return unknownWord
	}
	return fields[0]
}

// quoteBraces quotes the literal parts of word that contain a brace, so that {1..999999} is not expanded.
func quoteBraces(word *syntax.Word) []syntax.WordPart {
	parts := slices.Clone(word.Parts)
	for i, part := range parts {
		if text, ok := part.(*syntax.Lit); ok && strings.Contains(text.Value, "{") {
			parts[i] = &syntax.SglQuoted{Value: text.Value}
		}
	}
	return parts
}

// stripWrappers removes leading wrapper programs, such as env and timeout, and their options from words.
func stripWrappers(words []string) []string {
	wrappers := []string{"env", "command", "exec", "sudo", "nice", "nohup", "time", "timeout", "xargs"}
	for len(words) > 0 && slices.Contains(wrappers, path.Base(words[0])) {
		if words = words[1:]; len(words) > 0 && words[0] == "-v" { // command -v runs nothing
			return nil
		}
		for len(words) > 0 && (strings.IndexAny(words[0], "-0123456789") == 0 || strings.Contains(words[0], "=")) {
			if len(words) > 1 && slices.Contains([]string{"-u", "-s"}, words[0]) { // env -u NAME, timeout -s SIGNAL
				words = words[1:]
			}
			words = words[1:]
		}
	}
	return words
}

// addCommand records c and the files that it changes, and returns the working directory after c.
func (s *script) addCommand(c command, depth int) string {
	s.commands = append(s.commands, c)
	if c.program() == "git" && len(c.words) > 1 && (c.words[1] == "rm" || c.words[1] == "mv") &&
		!slices.ContainsFunc(c.words, func(word string) bool {
			return word == "--cached" || word == "--dry-run" || word == "-n"
		}) {
		c.words = c.words[1:]
	}
	var flags, operands []string
	for _, word := range c.words[1:] {
		if strings.HasPrefix(word, "-") {
			flags = append(flags, word)
		} else {
			operands = append(operands, word)
		}
	}
	hasFlag := func(letter string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool {
			return !strings.HasPrefix(flag, "--") && strings.Contains(flag, letter)
		})
	}
	last := len(operands) - 1
	switch program := c.program(); {
	case program == "cd" || program == "pushd" || program == "popd":
		if last < 0 || c.resolvePath(operands[0]) == "" {
			return unknownWord
		}
		return filepath.Clean(c.resolvePath(operands[0]))
	case last < 0:
	case program == "eval":
		s.parseNested(strings.Join(c.words[1:], " "), c.dir, depth)
	case slices.Contains([]string{"sh", "bash", "zsh", "dash"}, program) && hasFlag("c"):
		s.parseNested(operands[0], c.dir, depth)
	case program == "apply_patch":
		s.addPatchEdits(c, operands[0])
	case program == "tee", program == "truncate":
		s.addEdits(c, false, operands...)
	case program == "touch":
		if hasFlag("r") || hasFlag("d") || hasFlag("t") { // each takes a value
			operands = operands[1:]
		}
		s.addEdits(c, false, operands...)
	case program == "rm":
		s.addEdits(c, true, c.expandGlobs(operands)...)
	case (program == "sed" || program == "perl") && slices.ContainsFunc(flags, isInPlaceFlag):
		isMissing := func(word string) bool { return !pathExists(c.resolvePath(word)) }
		s.addEdits(c, false, slices.DeleteFunc(c.expandGlobs(operands), isMissing)...)
	case (program == "cp" || program == "mv") && hasFlag("t"):
		s.addCopyEdits(c, c.expandGlobs(operands[1:]), operands[0])
	case program == "cp" || program == "mv":
		s.addCopyEdits(c, c.expandGlobs(operands[:last]), operands[last])
	}
	return c.dir
}

// isInPlaceFlag reports whether flag is the -i of sed or perl, alone or combined as in -pi. -Mstrict does not
// match.
func isInPlaceFlag(flag string) bool {
	return strings.HasPrefix(flag, "--in-place") ||
		strings.HasPrefix(strings.TrimLeft(flag[1:], "0123456789Eaelnprsuwz"), "i")
}

// expandGlobs replaces each glob in words with the files that the shell would expand it to.
func (c command) expandGlobs(words []string) []string {
	var files []string
	for _, word := range words {
		found, _ := filepath.Glob(c.resolvePath(word))
		found = slices.DeleteFunc(found, func(file string) bool {
			return filepath.Base(file)[0] == '.' && filepath.Base(word)[0] != '.'
		})
		if !strings.ContainsAny(word, "*?") || len(found) == 0 {
			found = []string{word}
		}
		files = append(files, found[:min(len(found), maxGlobMatches)]...)
	}
	return files
}

func (s *script) parseNested(text, dir string, depth int) {
	if depth < 4 && !strings.Contains(text, unknownWord) {
		s.parse(text, dir, depth+1)
	}
}

func (s *script) addCopyEdits(c command, sources []string, target string) {
	info, err := os.Stat(c.resolvePath(target))
	for _, source := range sources {
		if err == nil && info.IsDir() {
			s.addEdits(c, false, target+"/"+filepath.Base(source))
		} else {
			s.addEdits(c, false, target)
		}
		if c.program() == "mv" {
			s.addEdits(c, true, source)
		}
	}
}

func (s *script) addEdits(c command, isRemoval bool, files ...string) {
	for _, file := range files {
		if file = c.resolvePath(file); file != "" && !strings.HasPrefix(file, "/dev/") {
			s.edits = append(s.edits, edit{path: file, isRemoval: isRemoval, script: s.text})
		}
	}
}

func (s *script) addPatchEdits(c command, text string) {
	if !strings.Contains(text, patchStart) || !strings.Contains(s.text, "apply_patch") {
		return
	}
	for _, e := range parsePatch(text) {
		if e.path = c.resolvePath(e.path); e.path != "" {
			s.edits = append(s.edits, e)
		}
	}
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
