package mdstate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

// runPrettier formats texts with the real Prettier; see scripts/install-formats-tools.sh.
func runPrettier(t *testing.T, proseWrap string, texts ...string) []string {
	t.Helper()
	if _, err := exec.LookPath("prettier"); err != nil && os.Getenv("TEDDY_REQUIRE_TOOLS") != "1" {
		t.Skip("prettier is not installed")
	}
	dir := t.TempDir()
	filePath := func(i int) string { return filepath.Join(dir, fmt.Sprint(i, ".md")) }
	for i, text := range texts {
		if err := os.WriteFile(filePath(i), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.Command("prettier", "--no-config", "--write", "--prose-wrap", proseWrap, ".")
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("prettier: %v\n%s", err, out)
	}
	formatted := make([]string, len(texts))
	for i := range texts {
		src, _ := os.ReadFile(filePath(i))
		formatted[i] = string(src)
	}
	return formatted
}

func TestPrettier(t *testing.T) {
	plan := replaceInFixture(
		t,
		validPlan,
		"docs/*.md, specs/*.md",
		"docs/*.md, specs/*.md, src/**/*.ts, test_*.py, __pycache__/, *_test.go, lib/*",
	)
	for _, proseWrap := range []string{"preserve", "always", "never"} {
		formatted := runPrettier(t, proseWrap, plan, validState, validRoadmap)
		assertEqual(t, proseWrap+": parsed values", describePlan(parsePlan(formatted[0])), describePlan(parsePlan(plan)))
		assertEqual(t, proseWrap+": digest", parsePlan(formatted[0]).Digest(), parsePlan(plan).Digest())
		assertEqual(t, proseWrap+": STATE.md", applyPosition(formatted[1], applyingPosition), formatted[1])
		assertEqual(t, proseWrap+": ROADMAP.md", applyPhaseView(formatted[2], exportPhase), formatted[2])
	}
}

func TestCorpusAfterPrettier(t *testing.T) {
	var names, texts []string
	forEachCorpusFile(t, "PLAN.md", func(name, text string) { names, texts = append(names, name), append(texts, text) })
	// Formatting changes the markup in prose, so compare only the values that affect teddy's behavior.
	describeBehavior := func(plan *planfile.Plan) string {
		text := formatProtections(plan)
		for _, task := range plan.Tasks {
			text += fmt.Sprint(task.Type, task.Wave, markdown.TextValues(task.Files))
			if task.Verify.Kind == planfile.CheckCommand {
				text += strings.ReplaceAll(task.Verify.Text, "\n\n", "\n")
			}
		}
		return fmt.Sprint(text, len(plan.Criteria), len(plan.Verification))
	}
	sameDigestCount := 0
	for i, text := range runPrettier(t, "preserve", texts...) {
		before, after := parsePlan(texts[i]), parsePlan(text)
		if len(markdown.FilterErrors(after.Problems)) == 0 {
			assertEqual(t, names[i], describeBehavior(after), describeBehavior(before))
		}
		if before.Digest() == after.Digest() {
			sameDigestCount++
		}
	}
	t.Logf("%d of %d plans keep their digest", sameDigestCount, len(texts))
}
