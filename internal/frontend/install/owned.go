package install

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"teddy/internal/client"
	"teddy/templates"
)

// ownedFile is a file that teddy generates entirely: a skill, a slash command or a plugin. Its last line holds a
// checksum of the rest, so that an edit is detectable in any clone.
type ownedFile struct {
	path string
	text string
}

const checksumNotice = "Installed by teddy. Once edited, it is yours, and upgrades keep it."

func appendChecksum(file, text string) string {
	open, end := "# ", ""
	switch path.Ext(file) {
	case ".md":
		open, end = "<!-- ", " -->"
	case ".js", ".ts":
		open = "// "
	}
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s\n%s%s %x%s\n", text, open, checksumNotice, sum[:4], end)
}

// normalizeLineEndings converts CRLF to LF, which reverts git's conversion on Windows.
func normalizeLineEndings(src []byte) string { return strings.ReplaceAll(string(src), "\r\n", "\n") }

// isUnmodified reports whether the checksum in the last line of src matches, whichever version of teddy wrote it.
func isUnmodified(file string, src []byte) bool {
	text := normalizeLineEndings(src)
	end := strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n')
	return end >= 0 && appendChecksum(file, text[:end]) == text
}

// listOwnedFiles lists the files that teddy generates for agentClient. The plugin is last, like a settings file.
func listOwnedFiles(agentClient client.Client) ([]ownedFile, error) {
	var files []ownedFile
	add := func(file, format string, args ...any) {
		files = append(files, ownedFile{file, appendChecksum(file, fmt.Sprintf(format, args...))})
	}
	for _, skill := range templates.ListSkills() {
		// %q gives a string that YAML and TOML read alike.
		add(agentClient.SkillsDir+"/teddy-"+skill.Name+"/SKILL.md", "---\nname: teddy-%s\ndescription: %q\n---\n\n%s",
			skill.Name, skill.Description, skill.Body)
		switch command := strings.Replace(agentClient.SlashCommandPath, "%s", skill.Name, 1); path.Ext(command) {
		case ".md":
			add(command, "---\ndescription: %q\n---\n\n%s\n$ARGUMENTS\n", skill.Description, skill.Body)
		case ".toml":
			add(command, "description = %q\nprompt = '''\n%s\n{{args}}\n'''\n", skill.Description, skill.Body)
		}
	}
	if agentClient.Format != client.FormatPlugin {
		return files, nil
	}
	shim, err := templates.ReadShim(agentClient.Name)
	add(agentClient.HookFile, "%s", shim)
	return files, err
}
