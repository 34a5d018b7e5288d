package mdstate_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"teddy/mdstate/markdown"
	"teddy/mdstate/statefile"
	"teddy/mdstate/workflowfile"
)

func buildTable(columnCount int) string {
	return strings.Repeat("|a", columnCount) + "|\n" + strings.Repeat("|-", columnCount) + "|\n"
}

func buildFrontMatter(keyCount int) string {
	var frontMatter strings.Builder
	for i := range keyCount {
		fmt.Fprintf(&frontMatter, "k%d: v\n", i)
	}
	return "---\n" + frontMatter.String() + "---\n"
}

func TestLimits(t *testing.T) {
	for _, c := range []struct{ withinLimit, overLimit, code string }{
		{strings.Repeat("a", markdown.MaxFileSize), strings.Repeat("a", markdown.MaxFileSize+1), "too-large"},
		{strings.Repeat(">", markdown.MaxNesting), strings.Repeat(">", markdown.MaxNesting+1), "too-deep"},
		{strings.Repeat("- ", 200), strings.Repeat("- ", 200) + "a", "too-deep"},
		{strings.Repeat(" ", markdown.MaxIndent) + "- a", strings.Repeat(" ", markdown.MaxIndent+1) + "- a", "too-deep"},
		{buildTable(markdown.MaxTableColumns), buildTable(markdown.MaxTableColumns + 1), "too-wide"},
		{buildFrontMatter(markdown.MaxMappingKeys), buildFrontMatter(markdown.MaxMappingKeys + 1), "too-large"},
		{"---\na: b\n---\n", "---\na: " + strings.Repeat("b", markdown.MaxFrontMatterSize) + "\n---\n", "too-large"},
		{"a\r\nb\r\n", "a\rb\rc\r", "encoding"},
		{"é", "\xff\xfea\x00", "encoding"},
	} {
		assertEqual(t, "within the limit", joinCodes(parsePlan(c.withinLimit).Problems), "")
		assertEqual(t, "past the limit", joinCodes(parsePlan(c.overLimit).Problems), c.code)
	}
	assertEqual(
		t,
		"problems",
		len(parsePlan("<task>"+strings.Repeat("</a>", 1000)+"</task>").Problems),
		markdown.MaxProblems,
	)
}

// pathologicalInputs holds pairs of a prefix and a repeated fragment that take quadratic time in some parsers.
var pathologicalInputs = map[string][2]string{
	"plan":           {"", validPlan},
	"short rows":     {buildTable(markdown.MaxTableColumns), "|a|\n"},
	"quotes":         {"", strings.Repeat(">", markdown.MaxNesting) + " a\n"},
	"lists":          {"", strings.Repeat("- ", markdown.MaxNesting-1) + "a\n\n"},
	"links":          {"## DO NOT CHANGE\n- ", "[a]("},
	"brackets":       {"<task><files>", "[(‘"},
	"emphasis":       {"## Objective\n", "*a _b "},
	"definitions":    {"", "[a]: b\n"},
	"code cells":     {"## Decisions\n" + buildTable(2), "|`a\\|b`|c|\n"},
	"backticks":      {"## Verification\n- ", "`a`` "},
	"unclosed tags":  {"", "<a>\n"},
	"tags on a line": {"", "<ac id=1><boundaries>"},
	"half tags":      {"<task><action>", `<a b="`},
	"stray closers":  {"<task>", "</a>"},
	"fields":         {"<task>", "<x>y</x><name/>"},
	"tasks":          {"", "<task><name>a</name></task>"},
	"open tasks":     {"", "<task>\n"},
	"comments":       {"## DO NOT CHANGE\n", "<!---->"},
	"fences":         {"## Verification\n", "```\n```\n"},
	"criteria":       {"", "## AC-1\n"},
	"sections":       {"", "## Boundaries\n## Verification\n## Progress\n"},
	"boundaries":     {"## DO NOT CHANGE\n", "- a/b.go, c.go\n"},
	"labels":         {"## DO NOT CHANGE\n- ", "a: "},
	"paths":          {"<task><files>", "a b: {c,"},
	"stamps":         {"## Progress\n- [ ] Approved\n", "  - [ ] 1. a — b\n"},
	"dashes":         {"## Progress\n- [ ] Approved", " - note: a"},
	"shell":          {"<task><verify>", "$(("},
	"blocks":         {"", "[workflow-state:a]\n"},
	"phases":         {"|Phase|Status|\n|-|-|\n", "|1|a|\n"},
	"conflicts":      {"", "<<<<<<< a\n- b\n=======\n- c\n>>>>>>> d\n"},
}

// BenchmarkPathologicalInputs parses and edits inputs as large as the largest real file, and 10 times larger. Equal
// MB/s indicates linear time.
func BenchmarkPathologicalInputs(b *testing.B) {
	const largestRealFile = 126_000
	for _, name := range slices.Sorted(maps.Keys(pathologicalInputs)) {
		for _, size := range []int{largestRealFile, 10 * largestRealFile} {
			src := pathologicalInputs[name][0] + strings.Repeat(
				pathologicalInputs[name][1],
				size/len(pathologicalInputs[name][1]),
			)
			b.Run(fmt.Sprintf("%s/%dkB", name, size/1000), func(b *testing.B) {
				b.SetBytes(int64(len(src)))
				b.ReportAllocs()
				for b.Loop() {
					plan := parsePlan(src)
					plan.Digest()
					plan.WithProgress(plan.Progress, plan.InitialProgress())
					addNote(src, statefile.Decision, "a")
					applyPhaseView(src, exportPhase)
					workflowfile.Parse("", []byte(src))
					statefile.ResolveConflicts([]byte(src))
				}
			})
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	b.SetBytes(int64(len(validPlan)))
	for b.Loop() {
		parsePlan(validPlan).Digest()
	}
}
