package hook

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"teddy/mdstate/workflowfile"
	"teddy/templates"
)

func TestDefaultBlocksAreShort(t *testing.T) {
	for _, name := range []string{"workflow.md", "lifecycle.md"} {
		src, err := templates.Render(name, struct{}{})
		blocks := workflowfile.Parse(name, src).Blocks
		if err != nil || len(blocks) == 0 {
			t.Fatal(name, "has no blocks:", err)
		}
		for _, block := range blocks {
			text := "<workflow-state>\nPlan: 100.1-100 (" + block.Status + ")\n" + block.Body + "\n</workflow-state>"
			if len(text) > 300 {
				t.Errorf("block %s has %d bytes, expected at most 300", block.Status, len(text))
			}
		}
	}
}

func TestTruncateWithSuffixRespectsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(10, 60).Draw(t, "limit")
		got := truncateWithSuffix(text, limit, "more")
		if len(got) > limit || !utf8.ValidString(got) || got != text && !strings.HasSuffix(got, "\nmore") {
			t.Fatalf("got %q", got)
		}
	})
}

// Parsing arbitrary tool input neither panics nor yields an edit with an empty or unknown path.
func FuzzToolText(f *testing.F) {
	f.Add("cd a && (cp -r x 'y z' >o; sed -i s/a/b/ f) | env A=1 teddy -C . approve; git -C")
	f.Add("apply_patch <<E\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n\n*** End Patch\nE")
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range parsePatch(text) {
			e.applyTo(text)
		}
		s := parseScript(text, "/nowhere")
		for _, c := range s.commands {
			parseTeddyCall(c).describeHumanOnlyAction()
			(&invocation{SessionContext: &SessionContext{}}).checkGitCommand(t.Context(), c)
		}
		for _, e := range s.edits {
			if e.path == "" || strings.Contains(e.path, unknownWord) {
				t.Errorf("an edit of %q", e.path)
			}
		}
	})
}
