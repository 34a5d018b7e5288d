package mdstate_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// TestMain fixes the seed, so that a run can be repeated; -rapid.seed=0 picks a new one.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "7")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// genSpecialText generates strings of Markdown and stamp syntax that must be stored as literal text.
func genSpecialText() *rapid.Generator[string] {
	fragment := rapid.SampledFrom([]string{
		"|",
		`\|`,
		`\`,
		"$1",
		"$2,500",
		"`",
		"```",
		"\n",
		"\r\n",
		"\t",
		" ",
		" ",
		"</task>",
		"<task>",
		"<!--",
		"-->",
		"- [x] Approved",
		"[ ]",
		"-",
		"--force",
		"# ",
		"## Progress",
		"—",
		" — ",
		" - ",
		"note: ",
		"blocked: ",
		"verified at `abc`",
		", plan `f00`",
		"2027-01-01T00:00Z",
		", ",
		"1. ",
		"**",
		"Status: ",
		"说明",
		"é",
		"\x00",
		"\xff",
		"word",
		"<<<<<<< a",
	})
	join := func(fragments []string) string { return strings.Join(fragments, "") }
	return rapid.Map(rapid.SliceOfN(fragment, 1, 7), join).
		Filter(func(text string) bool { return markdown.NormalizeKey(markdown.SanitizeStampText(text)) != "" })
}

// genDocument generates base with user content between its sections, in one of the formatVariants.
func genDocument(base string) *rapid.Generator[string] {
	extra := rapid.SampledFrom([]string{
		"",
		"",
		"## Extra\n\nSome prose with **Status:** in it.\n\n",
		"<!-- a comment\n\n## Hidden\n-->\n\n",
		"## Код\n\n    indented\n\n",
		"## Example\n\n```md\n# comment\n\n\n\n## Progress\n- [x] Approved\n| Phase | Status |\n|-|-|\n```\n\n",
		"## Table\n\n| a | b |\n|-|-|\n| 1 |\n\n",
	})
	return rapid.Custom(func(t *rapid.T) string {
		text := regexp.MustCompile(`(?m)^## `).
			ReplaceAllStringFunc(base, func(heading string) string { return extra.Draw(t, "extra") + heading })
		return formatVariants[rapid.SampledFrom(slices.Sorted(maps.Keys(formatVariants))).Draw(t, "saved as")](text)
	})
}

func TestPlanEdits(t *testing.T) {
	draft, _, _ := strings.Cut(validPlan, "## Progress")
	rapid.Check(t, func(t *rapid.T) {
		src := genDocument(rapid.SampledFrom([]string{validPlan, draft}).Draw(t, "plan")).Draw(t, "document")
		requireEqual(t, "tasks", len(parsePlan(src).Tasks), 2)
		name := strings.NewReplacer("<", "‹", "\x00", "", "\xff", "", "\n", " ").Replace(genSpecialText().Draw(t, "name"))
		src = strings.Replace(src, "## Boundaries", "<task>\n<name>"+name+"</name>\n</task>\n\n## Boundaries", 1)
		checkPlanEdits(t, src, genSpecialText().Draw(t, "text"))
	})
}

func TestStateEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkStateEdits(t, genDocument(validState).Draw(t, "document"), genSpecialText().Draw(t, "text"))
	})
}

func TestRoadmapEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkRoadmapEdits(t, genDocument(validRoadmap).Draw(t, "document"), genSpecialText().Draw(t, "text"))
	})
}

func TestPathsRoundTrip(t *testing.T) {
	file := rapid.StringMatching(`((_?[a-zé]{1,6}x|\[id\]|\(shop\)|\*\*)/){0,2}[a-z*]([a-z_-]{0,6}[a-z])?\.[a-z]{1,3}x`)
	rapid.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfN(file, 1, 5).Draw(t, "files")
		var list, entries string
		for _, file := range files {
			formatted := fmt.Sprintf(
				rapid.SampledFrom([]string{"%s", "`%s`", `"%s"`, "./%s", "%s (new, small)"}).Draw(t, "form"),
				file,
			)
			list, entries = list+formatted+rapid.SampledFrom([]string{", ", "\n", "\n- ", "; ", " and "}).
				Draw(t, "separator"),
				entries+"- "+formatted+"\n"
		}
		plan := parsePlan("<task><files>" + strings.TrimSuffix(list, "- ") + "</files></task>\n## DO NOT CHANGE\n" + entries)
		requireEqual(t, "files", fmt.Sprint(markdown.TextValues(plan.Tasks[0].Files)), fmt.Sprint(files))
		requireEqual(t, "protected", formatProtections(plan), strings.Join(files, " "))
	})
}

func TestSlugsAreSafeNames(t *testing.T) {
	safe := regexp.MustCompile(`^([\pL\pN]+(-[\pL\pN]+)*)?$`)
	rapid.Check(t, func(t *rapid.T) {
		slug := mdstate.Slugify(
			rapid.OneOf(rapid.String(), genSpecialText(), rapid.StringOfN(rapid.RuneFrom([]rune("Привет 世界")), 100, 400, -1)).
				Draw(t, "title"),
		)
		requireEqual(t, "safe: "+slug, safe.MatchString(slug) && len(slug) <= 41, true)
	})
}

func TestLocationsAndOffsetsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(
			rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "世", "\n", "\r\n", strings.Repeat("ж", 200)}), 0, 20).
				Draw(t, "text"),
			"",
		)
		doc, line, col := markdown.Parse("f", []byte("\ufeff"+text)), 1, 1
		for offset, r := range text {
			requireEqual(t, "location", doc.Locate(offset+3), markdown.SourceLocation{File: "f", Line: line, Col: col})
			requireEqual(t, "offset", doc.Offset(line, col), offset+3)
			if col++; r == '\n' {
				line, col = line+1, 1
			}
		}
	})
}
