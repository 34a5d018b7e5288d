package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v3"
)

var shouldUpdate = flag.Bool("update", false, "regenerate docs/commands.md and docs/teddy.1")

const (
	referenceHeader = "# Commands\n\n<!-- Generated: go test ./cmd/teddy -run Reference -update -->\n\n"
	manPageHeader   = "%% TEDDY 1\n\n# NAME\n\nteddy - %s\n\n" +
		"# SYNOPSIS\n\n`teddy COMMAND [FLAGS] [ARGUMENTS]`\n\n# DESCRIPTION\n\n"
)

func TestReferenceMatchesCommandTree(t *testing.T) {
	root := newApp(nil).newRootCommand()
	body := renderReference(root)
	man := md2man.Render([]byte(fmt.Sprintf(manPageHeader, root.Usage) + body))
	expectedByFile := map[string]string{"docs/commands.md": referenceHeader + body, "docs/teddy.1": string(man)}
	for file, expected := range expectedByFile {
		if *shouldUpdate {
			if err := os.WriteFile(filepath.Join(repositoryRoot, file), []byte(expected), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if readRepositoryFile(t, file) != expected {
			t.Errorf("%s is out of date; run: go test ./cmd/teddy -run Reference -update", file)
		}
	}
}

// renderReference documents every command of root in Markdown, by category.
func renderReference(root *cli.Command) string {
	var out strings.Builder
	out.WriteString(root.Description + "\n")
	category := ""
	for _, command := range root.VisibleCommands() {
		if command.Category != category {
			category = command.Category
			fmt.Fprintf(&out, "\n## %s\n", category)
		}
		writeCommandReference(&out, root.Name, command)
	}
	return out.String()
}

// repeatableSuffix matches the suffix with which the help marks a repeatable flag.
var repeatableSuffix = regexp.MustCompile(` \[ .* \]$`)

func writeCommandReference(out *strings.Builder, parent string, c *cli.Command) {
	name := parent + " " + c.Name
	if len(c.Commands) == 0 || c.ArgsUsage != "" || len(c.Flags) > 0 {
		fmt.Fprintf(out, "\n### `%s`\n\n%s.\n", strings.TrimSpace(name+" "+c.ArgsUsage),
			strings.ToUpper(c.Usage[:1])+c.Usage[1:])
	}
	if c.Description != "" {
		fmt.Fprintf(out, "\n%s\n", c.Description)
	}
	for i, f := range c.VisibleFlags() {
		if i == 0 {
			out.WriteString("\n")
		}
		names, usage, _ := strings.Cut(f.String(), "\t")
		if repeatableSuffix.MatchString(names) {
			names, usage = repeatableSuffix.ReplaceAllString(names, ""), usage+" (repeatable)"
		}
		fmt.Fprintf(out, "- `%s`: %s\n", names, usage)
	}
	for _, sub := range c.VisibleCommands() {
		writeCommandReference(out, name, sub)
	}
}
