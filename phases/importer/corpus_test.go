package importer_test

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"teddy/internal/testutil/plantest"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/check"
	"teddy/phases/importer"
	"teddy/phases/project"
	"teddy/phases/service"
)

const corpusDir = "../../../shared/corpus"

func requireCorpus(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(corpusDir); err != nil {
		t.Skip("the corpus is missing at " + corpusDir)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readAllFiles(t *testing.T, root string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	requireNoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(root, name))
		}
		return err
	}))
	return files
}

func TestCorpusPositions(t *testing.T) {
	requireCorpus(t)
	labels, err := os.ReadFile(corpusDir + "/states.tsv")
	requireNoError(t, err)
	for line := range strings.Lines(string(labels)) {
		if row := strings.Split(line, "\t"); len(row) == 5 && row[3] == "yes" {
			src, err := os.ReadFile(filepath.Join(corpusDir, row[0]))
			requireNoError(t, err)
			if got := importer.ReadPosition(
				src,
			); string(got.Stage) != row[1] ||
				strings.Join(got.Plans, ",") != strings.TrimPrefix(row[2], "-") {
				t.Errorf("%s is labelled %s %s, but read as %+v", row[0], row[1], row[2], got)
			}
		}
	}
}

func TestCorpusProjectsImport(t *testing.T) {
	requireCorpus(t)
	for _, tool := range importer.Tools() {
		sources, _ := filepath.Glob(filepath.Join(corpusDir, tool.Name, "*+*"))
		for _, source := range sources {
			t.Run(filepath.Base(source), func(t *testing.T) { checkImport(t, tool, source) })
		}
	}
}

func checkImport(t *testing.T, tool importer.Tool, source string) {
	t.Helper()
	dir := t.TempDir()
	for _, setting := range plantest.IsolatedEnv(t.TempDir()) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	requireNoError(t, exec.Command("git", "init", "-q", dir).Run())
	p, err := project.OpenForInit(dir)
	requireNoError(t, err)
	requireNoError(t, os.CopyFS(p.Root, os.DirFS(source)))
	before := readAllFiles(t, p.Root)
	svc, request := service.New(p), &importer.Request{Tool: tool}
	preview, err := svc.Preview(t.Context(), phases.Actor{}, request)
	requireNoError(t, err)
	if !maps.EqualFunc(before, readAllFiles(t, p.Root), bytes.Equal) {
		t.Error("Preview changed a file")
	}
	im, err := svc.Execute(t.Context(), phases.Actor{}, request, preview.Digest)
	requireNoError(t, err)

	after := readAllFiles(t, p.Root)
	targets := map[string]string{}
	for _, file := range im.Files {
		targets[file.From] = file.To
	}
	for name, src := range before {
		if !bytes.Equal(after[name], src) {
			t.Errorf("%s changed", name)
		}
		if (tool.Name != "trellis" || strings.HasSuffix(name, "/task.json")) && after[targets[name]] == nil {
			t.Errorf("%s was not imported", name)
		}
		compareFile(t, name, src, after[targets[name]])
	}
	plans, err := p.ListPlans()
	requireNoError(t, err)
	if len(plans) != im.CountFiles(importer.KindPlan) {
		t.Errorf("ListPlans returned %d plans, expected %d", len(plans), im.CountFiles(importer.KindPlan))
	}
	found, err := check.LintProject(t.Context(), p)
	requireNoError(t, err)
	for _, finding := range found {
		isOpen := func(f importer.File) bool { return f.To == finding.File && f.State == "draft" }
		if finding.Severity == markdown.Error || !slices.ContainsFunc(im.Files, isOpen) {
			t.Error(finding)
		}
	}
	stale := slices.ContainsFunc(
		[]string{"BuggyButLearning", "Deadmafiya", "DavidZenz"},
		func(owner string) bool { return strings.Contains(source, owner) },
	)
	if warned := strings.Contains(strings.Join(im.Warnings, ""), "disagrees"); warned != stale {
		t.Errorf("STATE.md is stale: %t, but the warnings are %q", stale, im.Warnings)
	}

	secondImport, err := svc.Execute(t.Context(), phases.Actor{}, request, "")
	requireNoError(t, err)

	if len(secondImport.Files) > 0 || !maps.EqualFunc(after, readAllFiles(t, p.Root), bytes.Equal) {
		t.Error("a second run changed something")
	}
}

func compareFile(t *testing.T, name string, src, imported []byte) {
	t.Helper()
	switch {
	case mdstate.IsPlanPath(name):
		original, converted := planfile.Parse(name, src), planfile.Parse(name, imported)
		var frontMatter struct {
			MustHaves struct{ Truths []string } `yaml:"must_haves"`
		}
		markdown.Parse(name, src).DecodeFrontMatter(&frontMatter)
		if len(converted.Tasks) != len(original.Tasks) || len(converted.Problems) != len(original.Problems) ||
			len(converted.Criteria) < max(len(original.Criteria), len(frontMatter.MustHaves.Truths)) {
			t.Errorf(
				"%s has %d tasks, %d criteria and the problems %v", name,
				len(converted.Tasks),
				len(converted.Criteria),
				converted.Problems,
			)
		}
	case strings.HasSuffix(name, "STATE.md"):
		if original, converted := statefile.Parse(name, src).
			Notes(statefile.Decision),
			statefile.Parse(name, imported).
				Notes(statefile.Decision); len(
			original,
		) != len(
			converted,
		) {
			t.Errorf("%s had %d decisions, and has %d", name, len(original), len(converted))
		}
	case strings.HasSuffix(name, "SUMMARY.md") && !bytes.Equal(src, imported):
		t.Errorf("%s was altered", name)
	}
}
