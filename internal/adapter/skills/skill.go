// Package skills discovers the skills and slash commands that agent clients can load, and selects the one that matches
// a text.
package skills

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/frontmatter"
	"go.yaml.in/yaml/v3"
)

// Skill is a skill directory or a slash command.
type Skill struct {
	Name        string   `json:"name"` // directory or file name; "ns:name" in a subdirectory
	Path        string   `json:"path"`
	Description string   `json:"description"`
	Command     bool     `json:"command"`  // a slash command, not a SKILL.md
	Personal    bool     `json:"personal"` // from the user's home, so others may lack it
	Triggers    Triggers `json:"triggers,omitzero"`
	SearchHints []string `json:"search_hints,omitempty"`
	Requires    []string `json:"requires,omitempty"`
	Companions  []string `json:"companions,omitempty"`
	Problem     string   `json:"problem,omitempty"` // the error from reading the front matter
}

// Triggers select the prompts that a skill matches. Patterns are regular expressions.
type Triggers struct {
	Priority     *int       `json:"priority,omitzero"       yaml:"priority"`
	Keywords     stringList `json:"keywords,omitempty"       yaml:"keywords"`
	URLs         stringList `json:"urls,omitempty"           yaml:"urls"`
	Exclude      string     `json:"exclude,omitempty"        yaml:"exclude"`
	EndOfSession bool       `json:"end_of_session,omitzero" yaml:"end_of_session"`
}

// stringList is a YAML list of strings. A single string is read as a list of one.
type stringList []string

func (l *stringList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = stringList{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// Find returns the skill called name, with or without a leading slash. "ns:name", "ns/name" and "ns-name" are
// equivalent, because clients differ in spelling.
func Find(skills []Skill, name string) (Skill, bool) {
	i := slices.IndexFunc(skills, func(s Skill) bool { return SameName(s.Name, name) })
	if i < 0 {
		return Skill{}, false
	}
	return skills[i], true
}

// SameName reports whether a and b name the same skill.
func SameName(a, b string) bool { return canonicalName(a) == canonicalName(b) }

func canonicalName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ':' || r == '/' {
			return '-'
		}
		return r
	}, strings.ToLower(strings.TrimLeft(strings.Trim(name, " `"), "/$")))
}

// load reads the skill's metadata from its file.
func (s *Skill) load() error {
	source, err := os.ReadFile(s.Path)
	if err != nil {
		return err
	}
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	var metadata struct {
		Description string
		Triggers    Triggers
		SearchHints stringList `yaml:"search_hints"`
		Requires    stringList
		Companions  stringList
	}
	if filepath.Ext(s.Path) != ".toml" {
		_, err = frontmatter.Parse(bytes.NewReader(source), &metadata, frontmatter.NewFormat("---", "---", yaml.Unmarshal))
	}
	if err != nil || filepath.Ext(s.Path) == ".toml" {
		metadata.Description = cmp.Or(metadata.Description, parseDescriptionLine(source))
	}
	s.Description = strings.Join(strings.Fields(metadata.Description), " ")
	s.Triggers, s.SearchHints = metadata.Triggers, metadata.SearchHints
	s.Requires, s.Companions = metadata.Requires, metadata.Companions
	return err
}

// parseDescriptionLine reads the description of a TOML command, or of front matter
// that clients accept although it is not YAML ("description: Use when: …").
func parseDescriptionLine(source []byte) string {
	for line := range strings.Lines(string(source)) {
		if rest, ok := strings.CutPrefix(line, "description"); ok {
			return strings.Trim(rest, ":=\"' \t\r\n")
		}
	}
	return ""
}
