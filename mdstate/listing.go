package mdstate

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// PlanFile describes a plan by its directory entry, without reading it.
type PlanFile struct {
	ID         string
	Path       string
	HasSummary bool // the same directory contains its SUMMARY
}

// PlanFileAt describes the plan at a path.
func (s Store) PlanFileAt(file string) PlanFile {
	plan := PlanFile{ID: PlanID(file), Path: file}
	plan.HasSummary = s.Exists(plan.SummaryPath())
	return plan
}

// IsPlanPath reports whether file has the name of a plan.
func IsPlanPath(file string) bool {
	_, ok := cutSuffixFold(path.Base(file), planSuffix)
	return ok
}

// SummaryPath returns the path of the plan's SUMMARY, which may not exist.
func (f PlanFile) SummaryPath() string {
	stem, _ := cutSuffixFold(f.Path, planSuffix)
	return stem + summarySuffix
}

// DirectoryName returns the name of the plan's phase directory.
func (f PlanFile) DirectoryName() string { return path.Base(path.Dir(f.Path)) }

// Phase is the id of the plan's phase.
func (f PlanFile) Phase() string { return PhaseID(f.DirectoryName()) }

// ListPhaseDirectories returns the names of the phase directories, sorted by id.
func (s Store) ListPhaseDirectories() ([]string, error) {
	names, err := s.readDirNames(PhasesDir)
	names = slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' || strings.HasSuffix(name, ".md") })
	slices.SortFunc(names, CompareIDs)
	return names, err
}

// ListPlans lists every plan, in order.
func (s Store) ListPlans() ([]PlanFile, error) {
	dirs, err := s.ListPhaseDirectories()
	if err != nil {
		return nil, err
	}
	return s.ListPlansIn(dirs...)
}

// ListPlansOfPhase lists the plans of every phase directory that has the phase id.
func (s Store) ListPlansOfPhase(id string) ([]PlanFile, error) {
	dirs, err := s.readDirNames(PhasesDir)
	if err != nil {
		return nil, err
	}
	dirs = slices.DeleteFunc(dirs, func(name string) bool { return !SameID(PhaseID(name), id) })
	slices.Sort(dirs)
	return s.ListPlansIn(dirs...)
}

// ListPlansIn lists the plans in the phase directories dirs, which it reads in parallel.
func (s Store) ListPlansIn(dirs ...string) ([]PlanFile, error) {
	plans, errs := make([][]PlanFile, len(dirs)), make([]error, len(dirs))
	RunParallel(len(dirs), 32, func(i int) { plans[i], errs[i] = s.listPlansInDirectory(PhasesDir + "/" + dirs[i]) })
	return slices.Concat(plans...), errors.Join(errs...)
}

func (s Store) listPlansInDirectory(dir string) ([]PlanFile, error) {
	names, err := s.readDirNames(dir)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	summaryStems := make([]string, 0, 16)
	for _, name := range names {
		if stem, ok := cutSuffixFold(name, summarySuffix); ok {
			summaryStems = append(summaryStems, stem)
		}
	}
	slices.Sort(summaryStems)
	plans := make([]PlanFile, 0, len(names)-len(summaryStems))
	for _, name := range names {
		if stem, ok := cutSuffixFold(name, planSuffix); ok && name[0] != '.' {
			file := dir + "/" + name
			_, hasSummary := slices.BinarySearch(summaryStems, stem)
			plans = append(plans, PlanFile{PlanID(file), file, hasSummary})
		}
	}
	slices.SortFunc(plans, func(a, b PlanFile) int { return CompareIDs(a.ID, b.ID) })
	return plans, err
}

func (s Store) readDirNames(dir string) ([]string, error) {
	// O_NONBLOCK saves 4 system calls in os.OpenFile.
	dirFile, err := os.OpenFile(s.Abs(dir), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dirFile.Close()
	return dirFile.Readdirnames(-1)
}

const planSuffix, summarySuffix = "-PLAN.md", "-SUMMARY.md"

// PlanID returns "01-02" for phases/01-auth/01-02-PLAN.md or phases/01-auth/02-PLAN.md.
func PlanID(file string) string {
	stem, ok := cutSuffixFold(path.Base(file), planSuffix)
	if !ok {
		return strings.TrimSuffix(stem, path.Ext(stem))
	}
	if phase := PhaseID(path.Base(path.Dir(file))); phase != "" && !strings.Contains(stem, "-") {
		return phase + "-" + stem
	}
	return stem
}

func cutSuffixFold(name, suffix string) (string, bool) {
	if offset := len(name) - len(suffix); offset > 0 && strings.EqualFold(name[offset:], suffix) {
		return name[:offset], true
	}
	return name, false
}

// FileStem returns the base name of file without its extension.
func FileStem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// ListFileStems returns the FileStem of each Markdown file in dir, sorted as ids.
func (s Store) ListFileStems(dir string) ([]string, error) {
	names, err := s.readDirNames(dir)
	var stems []string
	for _, name := range names {
		if stem, ok := strings.CutSuffix(name, ".md"); ok && name[0] != '.' && stem != "README" {
			stems = append(stems, stem)
		}
	}
	slices.SortFunc(stems, CompareIDs)
	return stems, err
}
