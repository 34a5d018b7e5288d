package main

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestFormatsListsEveryDiagnostic(t *testing.T) {
	page := readRepositoryFile(t, "docs/formats.md")
	codePattern := regexp.MustCompile(`\.(?:Errorf|Warnf)\((?:[^"\n]|\("[^"\n]*"[^)\n]*\))+, "([a-z]+(?:-[a-z]+)*)", ` +
		`|Severity: [\w.]+, +Code: +"([a-z-]+)"`)
	for _, dir := range []string{"mdstate", "phases"} {
		err := fs.WalkDir(os.DirFS("../.."), dir, func(file string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
				for _, match := range codePattern.FindAllStringSubmatch(readRepositoryFile(t, file), -1) {
					if !strings.Contains(page, "\n| `"+match[1]+match[2]+"` |") {
						t.Errorf("docs/formats.md lacks the code %s of %s", match[1]+match[2], file)
					}
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
