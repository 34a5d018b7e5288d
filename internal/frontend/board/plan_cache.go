package board

import (
	"context"
	"os"
	"sync"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// The states that the board shows in addition to those of package phases.
const (
	stateFailed     phases.State = "failed" // unified, with a SUMMARY that says FAIL
	stateUnreadable phases.State = "unreadable"
)

// planEntry is the data of one plan that the roadmap shows.
type planEntry struct {
	mdstate.PlanFile
	Title     string
	State     phases.State
	phaseName string
	usage     phases.Usage

	version fileVersion // of the source files; zero if the entry must not be cached
}

// fileVersion identifies one revision of a file, or of a plan and its SUMMARY, by size and modification time.
type fileVersion [2]struct{ size, modified int64 }

// planCache caches plan entries, so that a request rereads only the plans that changed since the previous one.
type planCache struct {
	mu      sync.Mutex
	root    string
	entries map[string]*planEntry // by path
}

func (c *planCache) loadEntries(
	ctx context.Context,
	p *project.Project,
	files []mdstate.PlanFile,
) ([]*planEntry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.root != p.Root {
		c.root, c.entries = p.Root, nil
	}
	entries, entriesByPath := make([]*planEntry, len(files)), make(map[string]*planEntry, len(files))
	var stale []mdstate.PlanFile
	for i, file := range files {
		paths := []string{file.Path}
		if file.HasSummary {
			paths = append(paths, file.SummaryPath())
		}
		e, currentVersion := c.entries[file.Path], readFileVersion(p, paths...)
		if e == nil || e.version != currentVersion || currentVersion == (fileVersion{}) {
			e, stale = &planEntry{PlanFile: file, version: currentVersion}, append(stale, file)
		}
		entries[i], entriesByPath[file.Path] = e, e
	}
	populate := func(i int, state *store.PlanState, err error) { entriesByPath[stale[i].Path].populate(p, state, err) }
	if err := store.ForEachPlan(ctx, p, stale, nil, populate); err != nil {
		return nil, err
	}
	c.entries = entriesByPath
	return entries, nil
}

func readFileVersion(p *project.Project, paths ...string) fileVersion {
	const mtimeResolution = 2 * time.Second // a newer file could be modified again without changing its mtime
	var v fileVersion
	for i, path := range paths {
		info, err := os.Stat(p.Abs(path))
		if err != nil || time.Since(info.ModTime()).Abs() < mtimeResolution {
			return fileVersion{}
		}
		v[i].size, v[i].modified = info.Size(), info.ModTime().UnixNano()
	}
	return v
}

func (e *planEntry) populate(p *project.Project, state *store.PlanState, err error) {
	if err != nil {
		e.State, e.phaseName, e.version = stateUnreadable, e.DirectoryName(), fileVersion{}
		return
	}
	e.Title, e.State = state.Written.Title, state.State
	e.phaseName, e.usage = store.PhaseName(state), phases.SumUsage(state.Progress.Tasks...)
	if state.State == phases.Unified {
		if summary, _ := p.Read(state.SummaryPath()); planfile.IsFailedSummary(summary) {
			e.State = stateFailed
		}
	} else if state.Approved != nil && state.State.IsOpen() {
		e.version = fileVersion{} // not cacheable: the state also depends on the receipt and the branch
	}
}
