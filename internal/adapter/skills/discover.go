package skills

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// searchPaths holds the space-separated directories that clients search, in order of precedence.
type searchPaths struct{ skills, commands string }

const sharedSkillDirs = ".agents/skills .claude/skills .codex/skills .cursor/skills .gemini/skills " +
	".kiro/skills .qoder/skills .codebuddy/skills .factory/skills "

const sharedCommandDirs = ".claude/commands .cursor/commands .gemini/commands " +
	".qoder/commands .codebuddy/commands .factory/commands "

var (
	projectSearchPaths = searchPaths{
		skills:   sharedSkillDirs + ".github/skills .opencode/skills .pi/skills",
		commands: sharedCommandDirs + ".github/prompts .opencode/commands .pi/prompts",
	}
	homeSearchPaths = searchPaths{
		skills:   sharedSkillDirs + ".copilot/skills .config/opencode/skills .pi/agent/skills",
		commands: sharedCommandDirs + ".codex/prompts .config/opencode/commands .pi/agent/prompts",
	}
)

// maxDepth allows category subdirectories, and terminates symbolic link cycles.
const maxDepth = 4

// Discover lists the skills and slash commands of every client in projectRoot and home, sorted by name. A project's
// skill overrides a personal one with the same name. An empty projectRoot or home is not searched.
func Discover(projectRoot, home string) []Skill {
	var skills []Skill
	seen := map[string]bool{}
	add := func(discovered []Skill, personal bool) {
		for _, skill := range discovered {
			if key := canonicalName(skill.Name); !seen[key] {
				seen[key], skill.Personal = true, personal
				if err := skill.load(); err != nil {
					skill.Problem = err.Error()
				}
				skills = append(skills, skill)
			}
		}
	}
	add(projectSearchPaths.search(projectRoot), false)
	add(homeSearchPaths.search(home), true)
	slices.SortFunc(skills, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return skills
}

func (p searchPaths) search(root string) []Skill {
	if root == "" {
		return nil
	}
	var skills []Skill
	for dir := range strings.FieldsSeq(p.skills) {
		skills = append(skills, findSkills(filepath.Join(root, dir), maxDepth)...)
	}
	for dir := range strings.FieldsSeq(p.commands) {
		skills = append(skills, findCommands(filepath.Join(root, dir), "", maxDepth)...)
	}
	return skills
}

func findSkills(dir string, depth int) []Skill {
	var skills []Skill
	for _, name := range listEntryNames(dir, depth) {
		if path := filepath.Join(dir, name, "SKILL.md"); isFile(path) {
			skills = append(skills, Skill{Name: name, Path: path})
		} else {
			skills = append(skills, findSkills(filepath.Join(dir, name), depth-1)...)
		}
	}
	return skills
}

func findCommands(dir, namespace string, depth int) []Skill {
	var skills []Skill
	for _, name := range listEntryNames(dir, depth) {
		path, ext := filepath.Join(dir, name), filepath.Ext(name)
		if !isFile(path) {
			skills = append(skills, findCommands(path, namespace+name+":", depth-1)...)
		} else if ext == ".md" || ext == ".toml" {
			name = strings.TrimSuffix(strings.TrimSuffix(name, ext), ".prompt")
			skills = append(skills, Skill{Name: namespace + name, Path: path, Command: true})
		}
	}
	return skills
}

// listEntryNames returns the entry names of dir. Like the clients, it treats a missing or unreadable directory as
// empty.
func listEntryNames(dir string, depth int) []string {
	if depth == 0 {
		return nil
	}
	dirEntries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range dirEntries {
		if name := entry.Name(); name != ".git" && name != "node_modules" {
			names = append(names, name)
		}
	}
	return names
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
