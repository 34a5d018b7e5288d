package flows

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
)

var today = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

const customFlows = `# Flows: shop

Last Updated: 2026-03-25
Skills: 1 required, 0 recommended, 0 optional

## Discovered Skills

| Skill | Description | Category | Source |
|---|---|---|---|
| api   | old words | backend | api.md |
| theirs | A colleague's | other | theirs.md |
| deleted | Gone | other | .claude/skills/deleted/SKILL.md |

## Project Mappings

Ask Kim before changing these. <!-- really -->

| Skill | Work Type | Priority | Trigger | Owner |
|---|---|---|---|---|
| ` + "`/api`" + ` | backend | **Required** | Always | kim |
| e2e | testing | required | phase-specific | |
| audit | security | required | manual | |

## Phase Overrides

| Phase | Additional Skills | Notes |
|---|---|---|
| 3 | e2e, theirs (recommended) | slow |
`

func newTestProject(t *testing.T, flows string) *Project {
	t.Helper()
	store, home := mdstate.Store{Root: t.TempDir()}, mdstate.Store{Root: t.TempDir()}
	write := func(s mdstate.Store, file, text string) {
		if err := s.Write(file, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	write(store, mdstate.FlowsFile, flows)
	for name, frontMatter := range map[string]string{
		"api":        "description: REST | <b>RPC",
		"e2e":        "",
		"audit":      "",
		"sql":        "search_hints: [migration]",
		"teddy-plan": "requires: [sql, lost]",
	} {
		write(store, ".claude/skills/"+name+"/SKILL.md", "---\n"+frontMatter+"\n---\n")
	}
	write(home, ".claude/commands/diary.md", "---\ndescription: Private\n---\n")
	p, err := Open(store, home.Root)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func parsePlan(directory, suffix string) *planfile.Plan {
	const task = "<task type=\"auto\">\n<name>Add a table</name>\n<action>Write the migration.</action>\n</task>\n\n"
	return planfile.Parse(".teddy/phases/"+directory+"/01-PLAN.md", []byte("# Orders\n\n"+task+suffix))
}

func TestAudit(t *testing.T) {
	tests := []struct {
		flows, directory, skills string
		expected                 []string
	}{
		{"", "01-a", "", nil},
		{"", "01-a", "## Skills\n\n- nowhere (required)\n", []string{"nowhere required not installed"}},
		{
			"",
			"01-a",
			"## Skills\n\n- teddy-plan (required)\n",
			[]string{"teddy-plan required ", "sql recommended ", "lost recommended not installed"},
		},
		{customFlows, "01-a", "", []string{"api required not listed in the plan", "sql suggested "}},
		{
			customFlows,
			"01-a",
			"## Skills\n\n- api\n- audit\n",
			[]string{"api required ", "audit required ", "sql suggested "},
		},
		{customFlows, "03-tests", "<skills>\n- /api\n- sql\n</skills>\n", []string{
			"api required ", "e2e required not listed in the plan", "theirs recommended not installed", "sql optional ",
		}},
	}
	for _, test := range tests {
		var got []string
		for _, f := range newTestProject(t, test.flows).Audit(parsePlan(test.directory, test.skills)) {
			got = append(got, fmt.Sprint(f.Skill, " ", f.Priority, " ", f.Problem()))
		}
		if !slices.Equal(got, test.expected) {
			t.Errorf("%s with %q: got %q, expected %q", test.directory, test.skills, got, test.expected)
		}
	}
}

func TestCheckFixListsTheSkills(t *testing.T) {
	p := newTestProject(t, customFlows)
	for _, suffix := range []string{
		"", "## Progress\n\n- [ ] Approved\n", "## Skills\n\n- sql\n\n## Next\n",
		"<skills>\n| Skill | Priority |\n|---|---|\n| sql | optional |\n</skills>\n",
	} {
		draft := parsePlan("03-tests", suffix)
		warnings := p.LintPlan(draft)
		fixed := planfile.Parse(draft.Path, draft.Splice(warnings[len(warnings)-1].Edits...))
		required := slices.DeleteFunc(slices.Clone(fixed.Skills), func(s planfile.Skill) bool { return !s.Required })
		if len(required) != 2 || len(fixed.Skills) != len(draft.Skills)+2 || fixed.Checklist.Found != draft.Checklist.Found {
			t.Errorf("after the fix:\n%s", fixed.Src)
		}
	}
	approved := parsePlan("01-a", "")
	approved.Progress.Approved = &planfile.Approval{}
	if got := p.LintPlan(approved); len(got) != 1 || got[0].Code != "skill-not-listed" || got[0].Edits != nil {
		t.Errorf("an approved plan got %+v", got)
	}
}

func TestEditsPreserveCustomContent(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n"} {
		p := newTestProject(t, strings.ReplaceAll(customFlows, "\n", newline))
		for _, edit := range []func() (bool, error){
			func() (bool, error) { return p.Refresh(t.Context(), today) },
			func() (bool, error) {
				return p.AddMapping(t.Context(), Mapping{Skill: "api", Priority: Recommended, Trigger: Always},
					"costs $1 | much", today)
			},
			func() (bool, error) {
				return p.AddMapping(t.Context(), Mapping{Skill: "audit", Priority: Required, Phase: "04"}, "", today)
			},
			func() (bool, error) { return p.RemoveMappings(t.Context(), "e2e", "", today) },
			func() (bool, error) { return p.RejectSkill(t.Context(), "sql", "no database", today) },
		} {
			for _, expected := range []bool{true, false} {
				if changed, err := edit(); err != nil || changed != expected {
					t.Fatalf("changed %v, expected %v; %v\n%s", changed, expected, err, p.File.Src)
				}
			}
		}
		expected := strings.NewReplacer(
			"2026-03-25", "2027-01-02",
			"1 required, 0 rec", "2 required, 2 rec",
			"old words | backend | api.md", `REST \| \<b>RPC | backend | .claude/skills/api/SKILL.md`,
			"| deleted | Gone | other | .claude/skills/deleted/SKILL.md |\n", `| audit | | | .claude/skills/audit/SKILL.md |
| e2e | | | .claude/skills/e2e/SKILL.md |
| sql | | | .claude/skills/sql/SKILL.md |
`,
			"**Required** | Always", "recommended | always",
			"| e2e | testing | required | phase-specific | |\n", "",
			"e2e, theirs", "theirs",
		).Replace(customFlows) + `| 04 | audit (required) | |

## Rejected Suggestions

| Skill | Reason Rejected | Date |
|-------|-----------------|------|
| sql | no database | 2027-01-02 |

## Amendment History

| Date | Change | Reason |
|------|--------|--------|
| 2027-01-02 | Mapped api: recommended, always | costs $1 \| much |
| 2027-01-02 | Mapped audit: required, 04 | |
| 2027-01-02 | Removed e2e | |
| 2027-01-02 | Rejected sql | no database |
`
		if got, _ := p.store.Read(mdstate.FlowsFile); string(got) != strings.ReplaceAll(expected, "\n", newline) {
			t.Errorf("got:\n%s\nexpected:\n%s", got, expected)
		}
		if got := p.Audit(parsePlan("01-a", "")); len(got) != 1 {
			t.Errorf("a rejected skill is still suggested: %v", got)
		}
	}
}

func TestAPersonalSkillIsWrittenOnlyWhenMapped(t *testing.T) {
	p := newTestProject(t, "")
	if _, err := p.Refresh(t.Context(), today); err != nil || strings.Contains(string(p.File.Src), "diary") {
		t.Errorf("%v\n%s", err, p.File.Src)
	}
	_, err := p.AddMapping(t.Context(), Mapping{Skill: "diary", Priority: Optional, Trigger: Manual}, "", today)
	if err != nil || !strings.Contains(string(p.File.Src), "| diary | Private | ~/.claude/commands/diary.md |") {
		t.Errorf("%v\n%s", err, p.File.Src)
	}
}

func TestLint(t *testing.T) {
	var got []string
	invalidFlows := strings.NewReplacer("**Required**", "requird", "manual", "often").Replace(customFlows)
	for _, d := range newTestProject(t, invalidFlows).Lint() {
		got = append(got, fmt.Sprint(d.Line, " ", d.Code))
	}
	if expected := []string{"20 flow-priority", "22 flow-trigger", "28 skill-missing"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}
