package mdstate_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/workflowfile"
)

const corpusDir = "../../shared/corpus"

func readCorpusFile(t *testing.T, name string) []byte {
	t.Helper()
	if _, err := os.Stat(corpusDir); err != nil {
		t.Skip("the corpus of real files is not beside this checkout")
	}
	src, err := os.ReadFile(filepath.Join(corpusDir, name))
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func TestCorpusReadsAsExpected(t *testing.T) {
	var expectedByFile map[string]struct {
		Types    []string `json:"task_types"`
		Names    []string `json:"task_names"`
		Criteria []string
		Statuses []string
	}
	if err := json.Unmarshal(readCorpusFile(t, "expected.json"), &expectedByFile); err != nil {
		t.Fatal(err)
	}
	for name, expected := range expectedByFile {
		var types, names, criteria, statuses []string
		if strings.HasSuffix(name, "workflow.md") {
			for _, block := range workflowfile.Parse(name, readCorpusFile(t, name)).Blocks {
				statuses = append(statuses, block.Status)
			}
		} else {
			plan := planfile.Parse(name, readCorpusFile(t, name))
			for _, task := range plan.Tasks {
				types, names = append(types, task.Type), append(names, task.Name)
			}
			for _, criterion := range plan.Criteria {
				criteria = append(criteria, criterion.ID)
			}
			for _, problem := range markdown.FilterErrors(plan.Problems) {
				t.Error(problem)
			}
		}
		for _, pair := range [][2][]string{
			{types, expected.Types}, {names, expected.Names}, {criteria, expected.Criteria}, {statuses, expected.Statuses},
		} {
			if !slices.Equal(pair[0], pair[1]) {
				t.Errorf("%s:\n     got %q\nexpected %q", name, pair[0], pair[1])
			}
		}
	}
}

func TestCorpusChecksMatchTheirLabels(t *testing.T) {
	for line := range strings.Lines(string(readCorpusFile(t, "verify-labels.tsv"))) {
		row := strings.Split(strings.TrimSpace(line), "\t")
		if len(row) != 3 || row[0] == "path" {
			continue
		}
		position, _ := strconv.Atoi(row[1])
		check := planfile.Parse(row[0], readCorpusFile(t, row[0])).Tasks[position-1].Verify
		if runnable := row[2] == "shell" || row[2] == "automated"; runnable != (check.Kind == planfile.CheckCommand) {
			t.Errorf("%s task %d is labelled %s, but read as %s: %s", row[0], position, row[2], check.Kind, check.Text)
		}
	}
}

// forEachCorpusFile calls visit for each corpus file whose name ends in suffix.
func forEachCorpusFile(t *testing.T, suffix string, visit func(name, text string)) {
	t.Helper()
	readCorpusFile(t, "README.md")
	fileCount := 0
	err := fs.WalkDir(os.DirFS(corpusDir), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, suffix) {
			fileCount++
			visit(name, string(readCorpusFile(t, name)))
		}
		return err
	})
	if err != nil || fileCount == 0 {
		t.Fatalf("found %d files named *%s: %v", fileCount, suffix, err)
	}
}

func TestCorpusPlansWithoutTasksAreExplained(t *testing.T) {
	causes := map[string]string{
		"a <feature> block instead of tasks":   "<feature>",
		"tasks as Markdown headings or a list": "Markdown",
		"criteria only, no tasks":              "criteria",
	}
	for line := range strings.Lines(string(readCorpusFile(t, "excluded.tsv"))) {
		name, reason, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if cause := causes[reason]; cause != "" {
			explanation := planfile.Parse(name, readCorpusFile(t, name)).
				ExplainMissingTasks().Value
			if !strings.Contains(explanation, cause) {
				t.Errorf("%s has %s, but teddy says: %s", name, reason, explanation)
			}
		}
	}
}

func TestCorpusEditsPreserveOtherBytes(t *testing.T) {
	forEachCorpusFile(t, "PLAN.md", func(name, text string) {
		t.Run(name, func(t *testing.T) { checkPlanEdits(t, text, "a | b - [x] Approved") })
	})
	forEachCorpusFile(t, "STATE.md", func(name, text string) {
		t.Run(name, func(t *testing.T) { checkStateEdits(t, text, "$1 | `x` </task>") })
	})
	forEachCorpusFile(t, "ROADMAP.md", func(name, text string) {
		t.Run(name, func(t *testing.T) { checkRoadmapEdits(t, text, "a | b") })
	})
}

func BenchmarkCorpus(b *testing.B) {
	names, _ := filepath.Glob(corpusDir + "/*/*/.*/phases/*/*-PLAN.md")
	if len(names) == 0 {
		b.Skip("the corpus of real files is not beside this checkout")
	}
	var plans [][]byte
	for _, name := range names {
		src, _ := os.ReadFile(name)
		plans = append(plans, src)
	}
	for i := 0; b.Loop(); i++ {
		planfile.Parse(planPath, plans[i%len(plans)])
	}
}
