package templates

import (
	"io/fs"
	"path"
	"strings"
)

// Skill is one of teddy's prompts, without any client's front matter.
type Skill struct {
	Name        string // "plan"; a client shows it with a prefix, as /teddy-plan
	Description string // one line: what it does and when to use it
	Body        string // Markdown, including the template of any document that it writes
}

// ListSkills returns teddy's prompts, sorted by name. Each file is a description, a blank line, and the body.
func ListSkills() []Skill {
	// The files are in the binary, so reading them cannot fail.
	names, _ := fs.Glob(files, "skills/*.md")
	var skills []Skill
	for _, file := range names {
		text, _ := files.ReadFile(file)
		description, body, _ := strings.Cut(string(text), "\n\n")
		skills = append(skills, Skill{strings.TrimSuffix(path.Base(file), ".md"), description, body})
	}
	return skills
}
