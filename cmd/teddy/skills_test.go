package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v3"

	"teddy/templates"
)

func TestSkillsUseDefinedCommands(t *testing.T) {
	root, commandCount := newApp(nil).newRootCommand(), 0
	for _, skill := range templates.ListSkills() {
		for _, match := range regexp.MustCompile("`teddy ([^`]+)`").FindAllStringSubmatch(skill.Body, -1) {
			command := root
			for word := range strings.FieldsSeq(match[1]) {
				if flag, isFlag := strings.CutPrefix(word, "--"); isFlag {
					hasName := func(f cli.Flag) bool { return slices.Contains(f.Names(), flag) }
					if !slices.ContainsFunc(slices.Concat(command.VisibleFlags(), root.Flags), hasName) {
						t.Errorf("%s: %s: no flag %s", skill.Name, match[0], word)
					}
				} else if len(command.Commands) > 0 {
					if command = command.Command(word); command == nil {
						t.Errorf("%s: %s: no command %s", skill.Name, match[0], word)
						break
					}
				}
			}
			commandCount++
		}
	}
	if commandCount < len(templates.ListSkills()) {
		t.Errorf("found %d commands, expected at least %d", commandCount, len(templates.ListSkills()))
	}
}
