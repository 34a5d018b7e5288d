package lint

import (
	"fmt"
	"slices"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
)

// FindDuplicatePhases reports each phase whose plans are in two directories, unless a duplicate plan id already
// reports that directory.
func FindDuplicatePhases(files []mdstate.PlanFile) []markdown.Diagnostic {
	var diagnostics []markdown.Diagnostic
	directories, ids, reported := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, file := range files {
		if id := mdstate.IDKey(file.ID); ids[id] {
			reported[file.DirectoryName()] = true
		} else {
			ids[id] = true
		}
	}
	for _, file := range slices.DeleteFunc(slices.Clone(files), func(f mdstate.PlanFile) bool { return f.Phase() == "" }) {
		phase := mdstate.IDKey(file.Phase())
		if directories[phase] == "" {
			directories[phase] = file.DirectoryName()
		} else if directories[phase] != file.DirectoryName() && !reported[file.DirectoryName()] {
			reported[file.DirectoryName()] = true
			diagnostics = append(diagnostics, markdown.Diagnostic{
				SourceLocation: markdown.StartOfFile(file.Path),
				Severity:       markdown.Error,
				Code:           "duplicate-id",
				Message: fmt.Sprintf("phase %s has the directories %s and %s",
					file.Phase(), directories[phase], file.DirectoryName()),
				Fix: "`teddy renumber` gives one of them a new id",
			})
		}
	}
	return diagnostics
}

// FindDuplicatePlans reports each plan that has the id of an earlier one.
func FindDuplicatePlans(files []mdstate.PlanFile) []markdown.Diagnostic {
	sorted := slices.SortedStableFunc(
		slices.Values(files),
		func(a, b mdstate.PlanFile) int { return mdstate.CompareIDs(a.ID, b.ID) },
	)
	var diagnostics []markdown.Diagnostic
	for i := 1; i < len(sorted); i++ {
		if mdstate.SameID(sorted[i-1].ID, sorted[i].ID) {
			diagnostics = append(diagnostics, NewDuplicatePlanError(sorted[i], sorted[i-1]))
		}
	}
	return diagnostics
}

// NewDuplicatePlanError returns the error that other has the same plan id as file.
func NewDuplicatePlanError(file, other mdstate.PlanFile) markdown.Diagnostic {
	return markdown.Diagnostic{
		SourceLocation: markdown.StartOfFile(file.Path), Severity: markdown.Error, Code: "duplicate-id",
		Message: "the id " + file.ID + " is also used by " + other.Path, Fix: "`teddy renumber` gives one of them a new id",
	}
}
