package git

import (
	"context"
	"slices"
	"strings"
)

// Commit is one entry of the commit log.
type Commit struct {
	ID      string   `json:"id"`
	Subject string   `json:"subject"`
	Parents []string `json:"-"`
}

// Log lists the commits that rev-list's arguments select, newest first.
func (r *Repo) Log(ctx context.Context, revisions ...string) ([]Commit, error) {
	out, err := r.Run(
		ctx,
		slices.Concat(
			[]string{"rev-list", "--topo-order", "--no-commit-header", "--format=%H%x00%P%x00%s"},
			revisions,
			[]string{"--"},
		)...)
	var commits []Commit
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 3); len(fields) == 3 {
			commits = append(commits, Commit{fields[0], fields[2], strings.Fields(fields[1])})
		}
	}
	return commits, err
}

// ContainsCommit reports whether commit is tip or one of its ancestors.
func (r *Repo) ContainsCommit(ctx context.Context, tip, commit string) (bool, error) {
	if commit != "" && strings.HasPrefix(tip, commit) {
		return true, nil
	}
	return r.runPredicate(ctx, "merge-base", "--is-ancestor", commit, tip)
}

// FilterIndependentCommits returns the elements of commits that are not an ancestor of another element, in the order
// given.
func (r *Repo) FilterIndependentCommits(ctx context.Context, commits []string) ([]string, error) {
	out, err := r.Run(ctx, append([]string{"merge-base", "--independent"}, commits...)...)
	found := strings.Fields(out)
	indexOf := func(id string) int {
		return slices.IndexFunc(commits, func(commit string) bool { return strings.HasPrefix(id, commit) })
	}
	slices.SortFunc(found, func(a, b string) int { return indexOf(a) - indexOf(b) })
	return found, err
}

// Change is a path that differs between two trees, or from HEAD.
type Change struct {
	Path     string `json:"path"`
	Status   string `json:"status"` // A added, M modified, D deleted, T retyped, U unmerged, ? untracked
	Unstaged bool   `json:"-"`      // the working tree differs from the index
	Staged   bool   `json:"-"`
	Blob     string `json:"-"` // the object id in the second tree

	Submodule bool `json:"-"`
}

// ChangedPaths returns the paths of the changes.
func ChangedPaths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// ListChanges lists the paths that differ between two trees or commits.
func (r *Repo) ListChanges(ctx context.Context, from, to string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	out, err := r.Run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", from, to, "--")
	var changes []Change
	for pair := range slices.Chunk(splitNUL(out), 2) {
		if fields := strings.Fields(pair[0]); len(pair) == 2 && len(fields) == 5 {
			changes = append(
				changes,
				Change{Path: pair[1], Status: fields[4], Blob: fields[3], Submodule: fields[1] == "160000"},
			)
		}
	}
	return changes, err
}

// ListTouchedPaths lists every path that any commit in the range from..to changed.
func (r *Repo) ListTouchedPaths(ctx context.Context, from, to string) ([]string, error) {
	out, err := r.Run(
		ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", "--diff-merges=first-parent",
		from+".."+to,
		"--",
	)
	return splitNUL(out), err
}

// Diff returns the patch between the trees from and to, without the excluded paths. options are passed to git diff.
func (r *Repo) Diff(ctx context.Context, from, to string, options []string, excluded []string) (string, error) {
	args := slices.Concat(
		[]string{"diff", "--no-ext-diff", "--no-textconv", "--no-color"},
		options,
		[]string{from, to, "--", ":/"},
	)
	for _, path := range excluded {
		args = append(args, ":(top,literal,exclude)"+path)
	}
	return r.runWithLockRetry(ctx, invocation{args: args})
}

// ListFilesInCommits lists the files under dir in each of commits, relative to dir.
func (r *Repo) ListFilesInCommits(ctx context.Context, dir string, commits []string) ([]string, error) {
	var query strings.Builder
	for _, commit := range commits {
		query.WriteString(commit + ":" + dir + "\n")
	}
	out, err := r.runWithStdin(ctx, query.String(), "cat-file", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return nil, err
	}
	var files []string
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(out, "\n"))) {
		if tree, ok := strings.CutPrefix(line, "tree "); ok {
			listing, err := r.Run(ctx, "ls-tree", "-r", "-z", "--name-only", tree)
			if err != nil {
				return nil, err
			}
			files = append(files, splitNUL(listing)...)
		}
	}
	return files, nil
}

// ListFilesWithConflictMarkers lists the files in commit that contain conflict markers.
func (r *Repo) ListFilesWithConflictMarkers(ctx context.Context, commit string) ([]string, error) {
	out, err := r.Run(
		ctx, "grep", "--no-color", "--no-recurse-submodules", "-I", "-l", "-z", "-E", "^(<{7}|>{7}) ", commit, "--",
	)
	if hasExitCode(err, 1) {
		return nil, nil
	}
	return splitNUL(strings.ReplaceAll(out, commit+":", "")), err
}

// ListAuthors returns the author's name of each selected commit that changes something outside the excluded paths.
func (r *Repo) ListAuthors(ctx context.Context, revisions, excluded []string) (map[string]string, error) {
	args := slices.Concat(
		[]string{"rev-list", "--no-merges", "--full-history", "--no-commit-header", "--format=%H %an"},
		revisions,
		[]string{"--", ":/"},
	)
	for _, path := range excluded {
		args = append(args, ":(top,literal,exclude)"+path)
	}
	out, err := r.Run(ctx, args...)
	authors := map[string]string{}
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		authors[commit] = name
	}
	return authors, err
}
