package store

import (
	"strings"
	"sync"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
)

// Graph is the dependency graph of a project's plans, as declared by depends_on.
type Graph struct {
	project *project.Project
	byID    map[string][]mdstate.PlanFile
	byPhase map[string][]mdstate.PlanFile // by phase id, and by directory name

	mu           sync.Mutex
	dependencies map[string][]mdstate.PlanFile
	acyclic      map[string]bool
}

// NewGraph indexes files. Their dependencies are read lazily.
func NewGraph(p *project.Project, files []mdstate.PlanFile) *Graph {
	g := &Graph{
		project:      p,
		byID:         map[string][]mdstate.PlanFile{},
		byPhase:      map[string][]mdstate.PlanFile{},
		dependencies: map[string][]mdstate.PlanFile{},
		acyclic:      map[string]bool{},
	}
	for _, file := range files {
		id, phase, directory := mdstate.IDKey(file.ID), mdstate.IDKey(file.Phase()), mdstate.IDKey(file.DirectoryName())
		g.byID[id], g.byPhase[phase] = append(g.byID[id], file), append(g.byPhase[phase], file)
		if directory != phase {
			g.byPhase[directory] = append(g.byPhase[directory], file)
		}
	}
	return g
}

// FindByID returns the plans with the given id. There are several only if it was allocated twice on different
// branches.
func (g *Graph) FindByID(id string) []mdstate.PlanFile { return g.byID[mdstate.IDKey(id)] }

// ResolveDependency resolves a depends_on entry of the plan dependent. It tries a plan id, then the number of an
// earlier plan in the same phase, then a whole phase.
func (g *Graph) ResolveDependency(dependent mdstate.PlanFile, entry string) []mdstate.PlanFile {
	if mdstate.IsPlanPath(entry) {
		entry = mdstate.PlanID(entry)
	}
	if found := g.FindByID(entry); found != nil {
		return found
	}
	sibling := dependent.Phase() + "-" + entry
	if found := g.FindByID(sibling); found != nil && mdstate.CompareIDs(sibling, dependent.ID) < 0 {
		return found
	}
	var found []mdstate.PlanFile
	for _, file := range g.byPhase[mdstate.IDKey(entry)] {
		if file.Path != dependent.Path {
			found = append(found, file)
		}
	}
	return found
}

// ReadDependencies reads the direct dependencies of the plan in file.
func (g *Graph) ReadDependencies(file mdstate.PlanFile) []mdstate.PlanFile {
	src, _ := g.project.Read(file.Path) // lint reports an unreadable plan separately
	var dependencies []mdstate.PlanFile
	for _, entry := range planfile.ParseDependsOn(src) {
		dependencies = append(dependencies, g.ResolveDependency(file, entry)...)
	}
	return dependencies
}

// CheckDependencies returns an error for each depends_on entry of state that is unknown or part of a cycle.
func (g *Graph) CheckDependencies(state *PlanState) []markdown.Diagnostic {
	var diagnostics []markdown.Diagnostic
	var dependencies []mdstate.PlanFile
	defer func() { // cache the dependencies, so that checking a dependent plan does not read this file again
		g.mu.Lock()
		defer g.mu.Unlock()
		g.dependencies[state.Path] = dependencies
	}()
	for _, entry := range state.Written.DependsOn {
		direct := g.ResolveDependency(state.PlanFile, entry.Value)
		dependencies = append(dependencies, direct...)
		if len(direct) == 0 {
			diagnostics = append(
				diagnostics,
				state.Written.Errorf(entry.Offset, "unknown-dependency",
					"depends_on names %q, which is neither a plan nor a phase", entry.Value).
					WithFix("use a plan's id, as in 01-02"),
			)
		} else if cycle := g.findCycle(state.PlanFile, direct); cycle != nil {
			diagnostics = append(
				diagnostics,
				state.Written.Errorf(entry.Offset, "cycle", "plans have a dependency cycle: %s", strings.Join(cycle, " → ")).
					WithFix("remove one of them from depends_on"),
			)
		}
	}
	return diagnostics
}

// findCycle returns the plan ids of a cycle that is reachable from start through direct, or nil. A plan with a
// SUMMARY counts as having no dependencies.
func (g *Graph) findCycle(start mdstate.PlanFile, direct []mdstate.PlanFile) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var visited []string
	cycle := phases.FindCycle([]mdstate.PlanFile{start}, func(file mdstate.PlanFile) []mdstate.PlanFile {
		switch _, known := g.dependencies[file.Path]; {
		case file.Path == start.Path:
			return direct
		case file.HasSummary || g.acyclic[file.Path]:
			return nil
		case !known:
			g.dependencies[file.Path] = g.ReadDependencies(file)
		}
		visited = append(visited, file.Path)
		return g.dependencies[file.Path]
	})
	for _, path := range visited {
		g.acyclic[path] = cycle == nil
	}
	var ids []string
	for _, file := range cycle {
		ids = append(ids, file.ID)
	}
	return ids
}
