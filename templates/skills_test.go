package templates

import (
	"slices"
	"strings"
	"testing"
)

func TestSkillsAreWellFormedAndShort(t *testing.T) {
	var names []string
	loopSkillBytes := 0
	for _, skill := range ListSkills() {
		names = append(names, skill.Name)
		if !strings.Contains(skill.Description, "Use when") || strings.Contains(skill.Description, "\n") ||
			!strings.HasPrefix(skill.Body, "# ") {
			t.Errorf("%s needs a one-line description that says when to use it, then a blank line and a heading", skill.Name)
		}
		if slices.Contains([]string{"plan", "apply", "unify"}, skill.Name) {
			loopSkillBytes += len(skill.Description) + len(skill.Body)
		}
	}
	expected := "amend-plan apply cleanup debug explore flows init map-codebase plan resume review rollback status unify"
	if got := strings.Join(names, " "); got != expected {
		t.Errorf("got %s", got)
	}
	// The rest of 6,000 bytes is for the front matter that an installer adds.
	if loopSkillBytes > 5600 {
		t.Errorf("plan, apply and unify take %d bytes", loopSkillBytes)
	}
}
