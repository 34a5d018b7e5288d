package renumber

import (
	"context"
	"slices"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/phases/project"
)

// findIncomingCommit returns the commit that an unfinished merge, rebase or cherry-pick applies, or "".
func findIncomingCommit(ctx context.Context, p *project.Project) string {
	if p.Repo.OperationInProgress() != "" {
		for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"} {
			if commit, _ := p.Repo.ResolveRevision(ctx, name); commit != "" {
				return commit
			}
		}
	}
	return ""
}

// findAddAddConflicts finds the plans that both sides of a merge added at one path, and that still contain conflict
// markers.
func findAddAddConflicts(ctx context.Context, p *project.Project) ([]*idConflict, error) {
	if p.Repo == nil {
		return nil, nil
	}
	out, err := p.Repo.Run(ctx, "ls-files", "-z", "--unmerged", "--", p.RepoPath(mdstate.PhasesDir))
	stages := map[string]string{}
	var files []string
	for entry := range strings.SplitSeq(out, "\x00") {
		if info, file, found := strings.Cut(entry, "\t"); found {
			if file = p.ProjectPath(file); stages[file] == "" {
				files = append(files, file)
			}
			stages[file] += info[len(info)-1:]
		}
	}
	var conflicts []*idConflict
	for _, file := range files {
		if src, _ := p.Read(file); stages[file] != "23" || !mdstate.IsPlanPath(file) ||
			!strings.Contains(string(src), "<<<<<<< ") {
			continue
		}
		conflict := &idConflict{kept: conflictSide{commit: "HEAD"}, moved: conflictSide{commit: findIncomingCommit(ctx, p)}}
		for stage, side := range map[string]*conflictSide{":2": &conflict.kept, ":3": &conflict.moved} {
			side.path, side.files = file, map[string][]byte{}
			if side.files[file], err = p.Repo.ReadFile(ctx, stage, p.RepoPath(file)); err != nil {
				return nil, err
			}
			if summary := (mdstate.PlanFile{Path: file}).SummaryPath(); side.commit != "" {
				side.files[summary], _ = p.Repo.ReadFile(ctx, side.commit, p.RepoPath(summary)) // a side may have none
			}
			side.plans = []*planfile.Plan{planfile.Parse(file, side.files[file])}
		}
		conflicts = append(conflicts, conflict)
	}
	return conflicts, err
}

// orderSidesByHistory finds, for each side, the last commit that contains only that side, and selects the side that was
// added later as the moved one.
func (c *idConflict) orderSidesByHistory(ctx context.Context, p *project.Project) error {
	if p.Repo == nil || c.kept.files != nil {
		return nil
	}
	if head, _ := p.Repo.Head(ctx); head == "" {
		return nil
	}
	if c.assignSides(ctx, p, "HEAD", findIncomingCommit(ctx, p)) {
		return nil
	}
	// The first commit that contains both sides is the merge, or else the commit that added the second side.
	paths := []string{p.RepoPath(c.kept.path), p.RepoPath(c.moved.path)}
	args := append([]string{"rev-list", "--full-history", "--topo-order", "--reverse", "HEAD", "--"}, paths...)
	out, err := p.Repo.Run(ctx, args...)
	if err != nil {
		return err
	}
	for line := range strings.Lines(out) {
		commit := strings.TrimSpace(line)
		if c.kept.existsInCommit(ctx, p, commit) && c.moved.existsInCommit(ctx, p, commit) {
			if !c.assignSides(ctx, p, commit+"^1", commit+"^2") {
				c.assignSides(ctx, p, commit+"^1", commit)
			}
			return nil
		}
	}
	return nil
}

// assignSides reports whether the commit first contains exactly one side, and the commit second, unless it is "",
// contains the other. If so, it makes them the kept and the moved side.
func (c *idConflict) assignSides(ctx context.Context, p *project.Project, first, second string) bool {
	sides := []conflictSide{c.kept, c.moved}
	if sides[1].existsInCommit(ctx, p, first) {
		slices.Reverse(sides)
	}
	if !sides[0].existsInCommit(ctx, p, first) || sides[1].existsInCommit(ctx, p, first) ||
		second != "" && !sides[1].existsInCommit(ctx, p, second) {
		return false
	}
	c.kept, c.moved = sides[0], sides[1]
	c.kept.commit, c.moved.commit = first, second
	return true
}

func (s conflictSide) existsInCommit(ctx context.Context, p *project.Project, commit string) bool {
	id, _ := p.Repo.ResolveRevision(ctx, commit+":"+p.RepoPath(s.path))
	return id != ""
}

// readLineSet returns the trimmed lines of file at the side's commit.
func (s conflictSide) readLineSet(ctx context.Context, p *project.Project, file string) map[string]bool {
	lines := map[string]bool{}
	if s.commit != "" {
		src, _ := p.Repo.ReadFile(ctx, s.commit, p.RepoPath(file)) // the file may not exist at that commit
		for line := range strings.Lines(string(src)) {
			lines[strings.TrimSpace(line)] = true
		}
	}
	return lines
}
