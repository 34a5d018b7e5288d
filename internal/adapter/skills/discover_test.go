package skills

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func writeTempTree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestDiscover(t *testing.T) {
	project := writeTempTree(t, map[string]string{
		".claude/skills/api/SKILL.md":         "\ufeff---\r\ndescription: >\r\n  REST\r\n  design\r\n---\r\n",
		".claude/skills/api/notes/SKILL.md":   "part of the skill above",
		".agents/skills/group/loose/SKILL.md": "---\ndescription: Use when: always\n---\n",
		".claude/commands/db/migrate.md":      "No front matter.\n",
		".cursor/commands/db-migrate.md":      "the same command for another client",
		".gemini/commands/ship.toml":          "description = \"Ship it\"\nprompt = \"go\"\n",
		".github/prompts/tidy.prompt.md":      "---\ndescription: Tidy up\n---\n",
		".github/prompts/picture.png":         "",
	})
	home := writeTempTree(t, map[string]string{
		".claude/skills/api/SKILL.md":    "---\ndescription: shadowed\n---\n",
		".pi/agent/skills/mine/SKILL.md": "---\ndescription: Mine\n---\n",
	})
	skills := Discover(project, home)
	var got []string
	for _, skill := range skills {
		got = append(got, skill.Name+"="+skill.Description)
		if skill.Personal != (skill.Name == "mine") || (skill.Problem != "") != (skill.Name == "loose") {
			t.Errorf("%+v", skill)
		}
	}
	expected := []string{
		"api=REST design", "db:migrate=", "loose=Use when: always", "mine=Mine", "ship=Ship it", "tidy=Tidy up",
	}
	if !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
	expectedByName := map[string]bool{
		"api": true, "/api": true, "/db:migrate": true, "db-migrate": true, "`/Ship`": true, "migrate": false, "": false,
	}
	for name, expected := range expectedByName {
		if _, ok := Find(skills, name); ok != expected {
			t.Errorf("Find(%q) = %v", name, ok)
		}
	}
}

func TestDiscoverFollowsSymlinksAndTerminatesOnCycle(t *testing.T) {
	shared := writeTempTree(t, map[string]string{"SKILL.md": "---\ndescription: Linked\n---\n"})
	project := writeTempTree(t, map[string]string{".claude/skills/README.md": ""})
	dir := filepath.Join(project, ".claude", "skills")
	for name, target := range map[string]string{"linked": shared, "loop": dir} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	if skills := Discover(project, ""); len(skills) != 1 || skills[0].Description != "Linked" {
		t.Errorf("got %+v", skills)
	}
}
