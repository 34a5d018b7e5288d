package plan

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"teddy/internal/adapter/git"
	"teddy/mdstate"
	"teddy/mdstate/roadmapfile"
	"teddy/phases/project"
	"teddy/phases/store"
)

// UsedIDs is the set of phase and plan ids that are in use: on disk, in the roadmap or an archive, in another checkout,
// on any local or remote-tracking branch, or in a receipt or safety tag.
type UsedIDs struct {
	roadmap          *roadmapfile.Roadmap
	roadmapPhases    []roadmapfile.RoadmapPhase
	localDirectories []string // the phase directories of this checkout
	allDirectories   []string // the phase directories of every checkout, branch and archive
	files            []mdstate.PlanFile
	planIDs          []string
}

// archiveDirectories are the directories to which users move finished phases.
var archiveDirectories = []string{mdstate.Dir + "/archive", mdstate.Dir + "/milestones", mdstate.PhasesDir + "/archive"}

// ReadUsedIDs returns the ids that are in use.
func ReadUsedIDs(ctx context.Context, p *project.Project) (*UsedIDs, error) {
	src, err := p.Read(mdstate.RoadmapFile)
	if err != nil {
		return nil, err
	}
	ids := &UsedIDs{roadmap: roadmapfile.Parse(mdstate.RoadmapFile, src)}
	if ids.localDirectories, err = p.ListPhaseDirectories(); err != nil {
		return nil, err
	}
	if ids.files, err = p.ListPlansIn(ids.localDirectories...); err != nil {
		return nil, err
	}
	ids.files = slices.DeleteFunc(ids.files, func(f mdstate.PlanFile) bool {
		return f.Phase() == "" || isBacklog(f.Phase())
	})
	ids.roadmapPhases, ids.allDirectories = ids.roadmap.AllPhases(), slices.Clone(ids.localDirectories)
	ids.scanDirectories(p.Root, append([]string{mdstate.PhasesDir}, archiveDirectories...)...)
	if p.Repo == nil {
		return ids, nil
	}
	return ids, ids.scanGit(ctx, p)
}

// scanDirectories adds the id of each plan file below directories, and of each summary whose plan file was deleted.
func (ids *UsedIDs) scanDirectories(root string, directories ...string) {
	for _, directory := range directories {
		_ = fs.WalkDir(os.DirFS(root), directory, func(file string, _ fs.DirEntry, _ error) error {
			ids.addFile(file)
			return nil // a missing directory contains no ids
		})
	}
}

func (ids *UsedIDs) addFile(file string) {
	if file = strings.Replace(file, "-SUMMARY.md", "-PLAN.md", 1); !mdstate.IsPlanPath(file) {
		return
	}
	ids.planIDs = append(ids.planIDs, mdstate.PlanID(file))
	// An archive's own directories may be named after dates, which resemble phase ids.
	directory := path.Base(path.Dir(file))
	if mdstate.SameID(mdstate.PhaseID(directory), mdstate.PhaseID(mdstate.PlanID(file))) {
		ids.allDirectories = append(ids.allDirectories, directory)
	}
}

func (ids *UsedIDs) scanGit(ctx context.Context, p *project.Project) error {
	used, err := store.ListUsedPlanIDs(ctx, p)
	if err != nil {
		return err
	}
	ids.planIDs = append(ids.planIDs, used...)
	checkouts := p.Repo.ListWorktrees()
	if mainCheckout := git.Open(filepath.Dir(p.Repo.CommonDir)); mainCheckout != nil && p.Repo.IsLinkedWorktree() &&
		mainCheckout.GitDir == p.Repo.CommonDir {
		checkouts = append(checkouts, mainCheckout)
	}
	for _, checkout := range checkouts {
		ids.scanDirectories(p.RootInCheckout(checkout), mdstate.PhasesDir)
	}
	branches, err := p.Repo.ListRefs(ctx, git.BranchRefPrefix, "refs/remotes/")
	if err != nil || len(branches) == 0 {
		return err
	}
	files, err := p.Repo.ListFilesInCommits(ctx, p.RepoPath(mdstate.PhasesDir), slices.Collect(maps.Values(branches)))
	for _, file := range files {
		ids.addFile(file)
	}
	return err
}

// isBacklog reports whether id has the form 999.N, which GSD uses for its backlog.
func isBacklog(id string) bool { return mdstate.LeadingNumber(id) == 999 && strings.Contains(id, ".") }

// AllocatePhaseID reserves and returns the first phase id above all that are in use.
func (ids *UsedIDs) AllocatePhaseID() string {
	highest := 0
	for _, name := range slices.Concat(ids.allDirectories, ids.planIDs, ids.roadmap.PhaseIDs()) {
		if !isBacklog(mdstate.PhaseID(name)) {
			highest = max(highest, mdstate.LeadingNumber(name))
		}
	}
	id := fmt.Sprintf("%02d", highest+1)
	ids.planIDs = append(ids.planIDs, id)
	return id
}

// AllocatePlanID reserves and returns the first plan id of phase above all that are in use.
func (ids *UsedIDs) AllocatePlanID(phase string) string {
	highest := 0
	for _, id := range slices.Concat(ids.planIDs, ids.roadmap.UsedPlanIDs(phase)) {
		if planPhase, number, _ := strings.Cut(id, "-"); mdstate.SameID(planPhase, phase) {
			highest = max(highest, mdstate.LeadingNumber(number))
		}
	}
	id := fmt.Sprintf("%s-%02d", phase, highest+1)
	ids.planIDs = append(ids.planIDs, id)
	return id
}
