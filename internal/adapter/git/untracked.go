package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ListUntrackedPaths lists the untracked paths, including ignored ones and those in submodules. A directory with no
// tracked file is one entry.
func (r *Repo) ListUntrackedPaths(ctx context.Context) ([]string, error) {
	dirs := []string{""}
	if r.hasSubmodules() {
		out, err := r.Run(ctx, "submodule", "--quiet", "foreach", "--recursive", `printf '%s/\0' "$displaypath"`)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, splitNUL(out)...)
	}
	var paths []string
	for _, dir := range dirs {
		checkout := &Repo{Dir: filepath.Join(r.Dir, dir)}
		// Unlike git status, ls-files does not stat the tracked files.
		out, err := checkout.Run(ctx, "ls-files", "-z", "--others", "--directory")
		if err != nil {
			return nil, err
		}
		for _, entry := range splitNUL(out) {
			paths = append(paths, dir+strings.TrimSuffix(entry, "/"))
		}
	}
	return paths, nil
}

// ListLocalFiles lists the files that are untracked, ignored or modified. A directory with no tracked file is one
// entry.
func (r *Repo) ListLocalFiles(ctx context.Context) ([]string, error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--others", "--directory", "--modified")
	return splitNUL(out), err
}

// RemoveIgnored deletes a worktree's ignored files. It must not be called on the user's own checkout.
func (r *Repo) RemoveIgnored(ctx context.Context) error { return r.exec(ctx, "clean", "-dfXq") }

// IsIgnored reports whether git ignores a path. A tracked file is never ignored.
func (r *Repo) IsIgnored(ctx context.Context, path string) (bool, error) {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.Dir, dir)); err == nil && !info.IsDir() {
			return true, nil // git tracks no path under a symbolic link
		}
	}
	return r.runPredicate(ctx, "check-ignore", "--quiet", "--", "./"+path)
}

// ListFiles lists the files that are tracked, or untracked and not ignored.
func (r *Repo) ListFiles(ctx context.Context) ([]string, error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	return splitNUL(out), err
}

// RemoveEmptyDirectories removes every untracked directory that holds no file.
func (r *Repo) RemoveEmptyDirectories(ctx context.Context) error {
	paths, err := r.ListUntrackedPaths(ctx)
	var directories []string
	for _, path := range paths {
		_ = filepath.WalkDir(filepath.Join(r.Dir, path), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return nil // what cannot be read stays
			} else if entry.Name() == ".git" {
				return fs.SkipDir
			}
			directories = append(directories, path)
			return nil
		})
	}
	for _, directory := range slices.Backward(directories) {
		_ = os.Remove(directory) // it fails unless the directory is empty
	}
	return err
}
