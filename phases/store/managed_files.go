package store

import (
	"context"
	"path"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
)

// ListDirtyTeddyFiles lists teddy's own files that differ from HEAD, by repository path. It excludes ignored
// files, so that nothing is force-added, and untracked editor swap and backup files.
func ListDirtyTeddyFiles(ctx context.Context, p *project.Project) ([]string, error) {
	status, err := p.Repo.Status(ctx)
	return git.ChangedPaths(slices.DeleteFunc(status, func(change git.Change) bool {
		return !phases.IsTeddyPath(p.ProjectPath(change.Path)) || change.Status == "?" && isEditorFile(change.Path)
	})), err
}

func isEditorFile(file string) bool {
	return slices.ContainsFunc(
		[]string{".*.sw?", "*~", ".#*", "#*#", ".*.kate-swp", "*.bak", "*.orig", ".DS_Store"},
		func(pattern string) bool {
			matches, _ := path.Match(pattern, path.Base(file))
			return matches
		},
	)
}

// ManagedRepoPaths returns phases.ManagedPaths relative to the repository root.
func ManagedRepoPaths(p *project.Project) []string {
	paths := make([]string, len(phases.ManagedPaths))
	for i, path := range phases.ManagedPaths {
		paths[i] = p.RepoPath(path)
	}
	return paths
}

// SplitChanges separates the changes between two trees into code, by project
// path, and the files that hold the loop's state, by repository path.
func SplitChanges(
	ctx context.Context,
	p *project.Project,
	from, to string,
) (code []git.Change, managed []string, err error) {
	changes, err := p.Repo.ListChanges(ctx, from, to)
	for _, change := range changes {
		if file := p.ProjectPath(change.Path); phases.IsManagedPath(file) {
			managed = append(managed, change.Path)
		} else {
			change.Path = file
			code = append(code, change)
		}
	}
	return code, managed, err
}

// ListTaskFiles lists the files that a done task changed.
func ListTaskFiles(ctx context.Context, p *project.Project, stamp planfile.TaskStamp) ([]string, error) {
	if stamp.BaseCommit == "" {
		return nil, nil
	}
	code, _, err := SplitChanges(ctx, p, stamp.BaseCommit, stamp.Commit)
	return git.ChangedPaths(code), err
}

// TreeWithManagedFilesFrom returns the tree of commit with the managed files of stateFrom, so that it differs
// from stateFrom only in code.
func TreeWithManagedFilesFrom(ctx context.Context, p *project.Project, commit, stateFrom string) (string, error) {
	_, managed, err := SplitChanges(ctx, p, commit, stateFrom)
	if err != nil {
		return "", err
	}
	return p.Repo.WriteTree(ctx, git.TreeSpec{Base: commit, From: stateFrom, FromTree: managed})
}
