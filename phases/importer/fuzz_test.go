package importer_test

import (
	"os"
	"testing"

	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/importer"
	"teddy/phases/lint"
	"teddy/phases/project"
	"teddy/phases/service"
)

// FuzzImport imports a project in which every file has the same fuzzed content.
func FuzzImport(f *testing.F) {
	f.Add(
		"---\nphase: 1\ndepends_on:\n  - 01\nmust_haves:\n  truths: [a, {b: c}]\n  artifacts: d\n---\n# T\n" +
			"## Current Position\nPhase: 2\nPlan: 02-01\n### Phase 2: x\n<tasks>\n" +
			"<task><files>.planning/STATE.md</files><done>e</done></task>\n</tasks>\n",
	)
	f.Add("Current Position\n---\nUNIFY\n✓ ✓ ○ 01-01\n<success_criteria>\n- a\n</success_criteria>")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := project.OpenForInit(t.TempDir())
		requireNoError(t, err)
		for _, dir := range []string{"01-a", "01-b"} {
			requireNoError(t, os.MkdirAll(p.Abs(".planning/phases/"+dir), 0o777))
		}
		for _, file := range []string{"STATE.md", "ROADMAP.md", "phases/01-a/01-PLAN.md", "phases/01-b/01-02-PLAN.md"} {
			requireNoError(t, os.WriteFile(p.Abs(".planning/"+file), []byte(text), 0o666))
		}
		preview, err := service.New(p).Preview(t.Context(), phases.Actor{}, &importer.Request{Tool: importer.Tools()[1]})
		requireNoError(t, err)
		if im := preview.Details; im.CountFiles(importer.KindPlan) != 2 {
			t.Errorf("the files are %+v", im.Files)
		}
		lint.CheckPlanText(planfile.Parse("01-01-PLAN.md", []byte(text)))
	})
}
