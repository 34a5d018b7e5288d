package skills

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func installSkills(t *testing.T, frontMatter map[string]string) []Skill {
	t.Helper()
	files := map[string]string{}
	for name, header := range frontMatter {
		files[".agents/skills/"+name+"/SKILL.md"] = "---\n" + header + "\n---\n"
	}
	return Discover(writeTempTree(t, files), "")
}

func assertMatches(t *testing.T, skills []Skill, expected map[string]string) {
	t.Helper()
	for prompt, name := range expected {
		if got, ok := Match(skills, prompt, "some-skill"); got.Skill.Name != name || ok != (name != "") {
			t.Errorf("%.60q: got %q (%s), expected %q", prompt, got.Skill.Name, got.Reason(), name)
		}
	}
}

func TestMatch(t *testing.T) {
	skills := installSkills(t, map[string]string{
		"fix": `triggers: {keywords: ['(unclosed', '\b(error|ошибка)\b'], exclude: 'error type', ` +
			`urls: 'https://errors\.test/\d+'}`,
		"also":   `triggers: {priority: 50, keywords: '\btie\b'}`,
		"tie":    `triggers: {keywords: '\btie\b'}`,
		"urgent": `triggers: {priority: 0, keywords: 'OUTAGE'}`,
		"wrap":   `triggers: {end_of_session: true}`,
		"plain":  `description: no triggers`,
	})
	assertMatches(t, skills, map[string]string{
		"an Error!":                            "fix",
		"это Ошибка":                           "fix",
		"an erroré":                            "",
		"add an error type":                    "",
		"error type at https://errors.test/7":  "fix",
		"an error and an outage":               "urgent",
		"an outage: see https://errors.test/7": "fix",
		"fix the outage":                       "fix",
		"a tie":                                "also",
		"/plain outage":                        "plain",
		"plain words":                          "",
		"We're done.":                          "wrap",
		"done with the parser":                 "",
		"":                                     "",
		"<system-reminder>error</system-reminder> /tie": "tie",
		strings.Repeat("x ", maxPromptLength) + "error": "",
	})
	if _, ok := Match(skills, "done"); ok {
		t.Error("a sign-off matched in a session without skills")
	}
	if got := ListCandidates(
		skills, "add an error type",
	); len(got) != 1 ||
		got[0].Reason() != `"error" is a keyword, but "error type" excludes it` {
		t.Errorf("got %+v", got)
	}
	if fix, _ := Find(skills, "fix"); !slices.Equal(fix.InvalidPatterns(), []string{"(unclosed"}) {
		t.Errorf("invalid: %q", fix.InvalidPatterns())
	}
}

func TestHinted(t *testing.T) {
	skills := installSkills(
		t,
		map[string]string{"a": "search_hints: [fix, c++]\ntriggers: {priority: 60}", "b": "search_hints: [Not Working]"},
	)
	expectedByTask := map[string]string{
		"Fixes what is not working": "b a", "add a prefix": "", "port to C++": "a",
	}
	for task, expected := range expectedByTask {
		var got []string
		for _, choice := range MatchSearchHints(skills, task) {
			got = append(got, choice.Skill.Name)
		}
		if strings.Join(got, " ") != expected {
			t.Errorf("%q: got %q, expected %q", task, got, expected)
		}
	}
}

func TestExpand(t *testing.T) {
	skills := installSkills(t, map[string]string{
		"top":    "requires: [left, right]\ncompanions: [friend, absent]",
		"left":   "requires: base",
		"right":  "requires: [base, gone]",
		"base":   "",
		"friend": "companions: [top]",
		"hen":    "requires: egg",
		"egg":    "requires: hen",
	})
	got, err := Expand(skills, "/top")
	if err != nil || !slices.Equal(got.Names(), []string{"base", "left", "right", "top", "friend"}) ||
		!slices.Equal(got.Missing, []string{"gone", "absent"}) {
		t.Errorf("got %q, missing %q, %v", got.Names(), got.Missing, err)
	}
	if _, err := Expand(skills, "hen"); err == nil || !strings.Contains(err.Error(), "hen → egg → hen") {
		t.Errorf("got %v", err)
	}
}

func TestTeaTreeSkills(t *testing.T) {
	project := t.TempDir()
	if err := os.CopyFS(
		filepath.Join(project, ".claude", "skills"),
		os.DirFS("../../../../shared/corpus-skills"),
	); err != nil {
		t.Skip("no corpus at ../shared:", err)
	}
	skills := Discover(project, "")
	if len(skills) != 12 {
		t.Fatalf("found %d skills", len(skills))
	}
	for _, skill := range skills {
		if skill.Problem != "" || skill.Description == "" || len(skill.Triggers.Keywords) == 0 ||
			len(skill.InvalidPatterns()) > 0 {
			t.Errorf("%+v", skill)
		}
	}
	assertMatches(t, skills, map[string]string{
		"the page is broken":                        "debug",
		"broken: https://github.com/a/b/issues/3":   "ticket",
		"so what's on my list":                      "todos",
		"provision the overlay":                     "teatree",
		"provision the overlay, then some planning": "",
		"dogfood the loop":                          "",
		"create a worktree":                         "workspace",
		"done":                                      "retro",
	})
	if got, err := Expand(
		skills, "debug",
	); err != nil || !slices.Equal(got.Names(), []string{"workspace", "debug"}) ||
		!slices.Equal(got.Missing, []string{"rules", "systematic-debugging"}) {
		t.Errorf("got %q, missing %q, %v", got.Names(), got.Missing, err)
	}
}
