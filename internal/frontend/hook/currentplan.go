package hook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/session"
	"teddy/phases/store"
)

// Limits of the hooks' search for a draft plan. `teddy status` searches every phase.
const (
	recentPhaseCount   = 8
	maxCandidates      = 64
	candidateCacheFile = "drafts"
)

// loadCurrentPlan returns the plan to work on, or nil when idle, in time independent of the project's size. It may
// return both a plan and an error, which is then a problem in that plan or in STATE.md.
func loadCurrentPlan(ctx context.Context, p *project.Project) (*store.PlanState, error) {
	plan, err := store.LatestPlan(ctx, p)
	if err != nil {
		return nil, err
	}
	src, readErr := p.Read(mdstate.StateFile)
	state := statefile.Parse(mdstate.StateFile, src)
	readErr = cmp.Or(readErr, findFirstError(state.Problems))
	if plan == nil || !plan.State.IsOpen() || plan.State == phases.Draft {
		if plan, err = findFirstOpenPlan(ctx, p, state.PlanID(), plan); err != nil {
			return nil, err
		}
	}
	if plan != nil && plan.State != phases.Draft || plan != nil && len(plan.Written.Headings)+len(plan.Written.Tags) == 0 {
		// Errors are normal in an unfinished draft, so they are reported only if it has no heading and no tag.
		readErr = cmp.Or(findFirstError(plan.Written.Problems), readErr)
	}
	if plan != nil && plan.Missing && plan.State.IsActive() {
		readErr = fmt.Errorf("%s: the file is missing; the next teddy command that changes the plan restores it", plan.Path)
	}
	return plan, readErr
}

// findFirstOpenPlan searches the phase of currentPlanID, which STATE.md names, and the newest phase directories.
func findFirstOpenPlan(
	ctx context.Context,
	p *project.Project,
	currentPlanID string,
	latest *store.PlanState,
) (*store.PlanState, error) {
	paths, err := listCandidatePlans(p, mdstate.PhaseID(currentPlanID))
	for _, path := range paths {
		state := latest
		if latest == nil || latest.Path != path {
			if state, err = store.LoadPlan(ctx, p, p.PlanFileAt(path)); err != nil {
				return nil, err
			}
		}
		if state.State.IsOpen() && !state.Missing {
			return state, nil
		}
	}
	if latest != nil && latest.State.IsOpen() {
		return latest, err
	}
	return nil, err
}

// listCandidatePlans returns the paths of the plans that may be open. The time to list a directory grows with its
// size, so the result is cached until one of the directories changes. The cache file has three lines: the
// directories, their fingerprint, and the plan paths.
func listCandidatePlans(p *project.Project, phase string) ([]string, error) {
	cached, _ := os.ReadFile(p.Abs(mdstate.RuntimeDir + "/" + candidateCacheFile))
	if lines := strings.Split(string(cached), "\n"); len(lines) == 3 {
		if fingerprint, _ := computeFingerprint(p, phase, splitTabs(lines[0])); fingerprint == lines[1] {
			return slices.DeleteFunc(splitTabs(lines[2]), func(path string) bool {
				return !phases.MatchesPath(mdstate.PhasesDir, path) || strings.Contains(path, "/../")
			}), nil
		}
	}
	startTime := time.Now()
	allDirs, err := p.ListPhaseDirectories()
	if err != nil {
		return nil, err
	}
	var dirs, paths []string
	for i, dir := range allDirs {
		if i >= len(allDirs)-recentPhaseCount || phase != "" && mdstate.SameID(mdstate.PhaseID(dir), phase) {
			dirs = append(dirs, dir)
		}
	}
	files, err := p.ListPlansIn(dirs...)
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		if (!file.HasSummary || i == len(files)-1) && len(paths) < maxCandidates {
			paths = append(paths, file.Path)
		}
	}
	fingerprint, trustedFrom := computeFingerprint(p, phase, dirs)
	if startTime.After(trustedFrom) && len(allDirs)+len(files) > maxCandidates {
		content := strings.Join(dirs, "\t") + "\n" + fingerprint + "\n" + strings.Join(paths, "\t")
		_ = session.NewStore(p.Store).Write([]byte(content), candidateCacheFile)
	}
	return paths, nil
}

func splitTabs(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == '\t' })
}

// computeFingerprint returns a string that changes when a plan is added to or removed from one of dirs. It is
// unreliable before trustedFrom: a second change within the file system's clock resolution has the same mtime.
func computeFingerprint(p *project.Project, phase string, dirs []string) (text string, trustedFrom time.Time) {
	text = phase
	for _, dir := range append([]string{""}, dirs...) {
		info, err := os.Stat(p.Abs(mdstate.PhasesDir + "/" + dir))
		if err != nil {
			text += " gone"
			continue
		}
		clockResolution := 50 * time.Millisecond
		if info.ModTime().Nanosecond() == 0 {
			clockResolution = 2 * time.Second
		}
		if text += fmt.Sprint(" ", info.ModTime().UnixNano()); info.ModTime().Add(clockResolution).After(trustedFrom) {
			trustedFrom = info.ModTime().Add(clockResolution)
		}
	}
	return text, trustedFrom
}
