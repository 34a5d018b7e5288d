package main

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"
)

// repositoryRoot is the relative path from this package to the root of the repository.
const repositoryRoot = "../.."

func readRepositoryFile(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repositoryRoot, file))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// listManualPages returns the paths of the manual's pages, relative to repositoryRoot.
func listManualPages(t *testing.T) []string {
	t.Helper()
	docs, err := fs.Glob(os.DirFS(repositoryRoot), "docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	return append(docs, "README.md")
}

var (
	commandPattern  = regexp.MustCompile("(?m)(?:`|^|\\$ )teddy ([a-z][^`\n#|;&]*)")
	codeSpanPattern = regexp.MustCompile("(?ms)^```.*?^```$|`[^`\n]+`")
	linkPattern     = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	headingPattern  = regexp.MustCompile(`(?m)^#+ (.*)`)
	nonSlugPattern  = regexp.MustCompile(`[^\pL\pN -]`)
)

func TestDocsAndPromptsUseDefinedCommands(t *testing.T) {
	prompts, _ := fs.Glob(os.DirFS(repositoryRoot), "templates/*/*.md")
	for _, file := range append(listManualPages(t), prompts...) {
		codeSpans := codeSpanPattern.FindAllString(readRepositoryFile(t, file), -1)
		for _, match := range commandPattern.FindAllStringSubmatch(strings.Join(codeSpans, "\n"), -1) {
			if problem := findUnknownWord(newApp(nil).newRootCommand(), strings.Fields(match[1])); problem != "" {
				t.Errorf("%s: `teddy %s` has the unknown %s", file, match[1], problem)
			}
		}
	}
}

func TestManualLinksResolve(t *testing.T) {
	for _, page := range listManualPages(t) {
		for _, match := range linkPattern.FindAllStringSubmatch(readRepositoryFile(t, page), -1) {
			target, anchor := path.Join(path.Dir(page), cmp.Or(match[1], path.Base(page))), match[2]
			if text := readRepositoryFile(t, target); anchor != "" && !slices.Contains(listAnchors(text), anchor) {
				t.Errorf("%s links to %s, which has no heading #%s", page, target, anchor)
			}
		}
	}
}

// listAnchors returns the anchors that GitHub generates for the headings of page.
func listAnchors(page string) (anchorIDs []string) {
	for _, match := range headingPattern.FindAllStringSubmatch(page, -1) {
		anchorIDs = append(anchorIDs,
			strings.ReplaceAll(nonSlugPattern.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchorIDs
}

// findUnknownWord describes the first command or flag in words that root does not define, or returns "".
func findUnknownWord(root *cli.Command, words []string) string {
	command := root.Command(words[0])
	if command == nil && words[0] != "completion" {
		return "command " + words[0]
	} else if command == nil {
		return ""
	}
	for _, word := range words[1:] {
		name, isFlag := strings.CutPrefix(strings.Trim(word, "[]"), "--")
		if strings.ContainsAny(word, `'"<…`) {
			break
		} else if sub := command.Command(word); sub != nil {
			command = sub
		}
		hasName := func(f cli.Flag) bool { return slices.Contains(f.Names(), name) }
		if isFlag && name != "help" && name != strings.ToUpper(name) &&
			!slices.ContainsFunc(slices.Concat(command.VisibleFlags(), root.Flags), hasName) {
			return "flag " + word
		}
	}
	return ""
}

func TestThisRepositoryPassesCheck(t *testing.T) {
	out, err := exec.Command("teddy", "-C", repositoryRoot, "check").CombinedOutput()
	if err != nil || !strings.HasPrefix(string(out), "0 errors, 0 warnings") {
		t.Errorf("%v:\n%s", err, out)
	}
}
