package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate"
	"teddy/phases"
)

// An untracked file in a worktree is generated if copy, setup or a check wrote it and it is unmodified since. Any other
// untracked file is user-created, and is backed up before the worktree is cleaned. The backup is a directory and not a
// ref, because the file may be a secret or very large.

// backupSuffix separates the worktree's name from a sequence number in the name of a backup directory.
const backupSuffix = ".saved-"

// fileVersions maps repository paths to sizes and modification times, which are faster to read than content.
type fileVersions map[string]fileVersion

type fileVersion struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

func (w *Workspace) generatedListFile() string {
	return filepath.Join(w.Repo.GitDir, "teddy-generated.json")
}

// RunAndRecordGenerated runs commands, and records the untracked files that they write as generated. A user-created
// file stays user-created, even if the commands modify it.
func (w *Workspace) RunAndRecordGenerated(ctx context.Context, commands func() error) error {
	if w.InPlace && !w.project.IsTicketWorktree() { // teddy never cleans the user's own checkout
		return commands()
	}
	generated, err := w.readGeneratedList()
	if err != nil {
		return err
	}
	before, err := w.statUntrackedFiles(ctx)
	if err != nil {
		return err
	}
	runErr := commands()
	after, err := w.statUntrackedFiles(context.WithoutCancel(ctx)) // an interrupted command wrote files too
	maps.DeleteFunc(after, func(path string, _ fileVersion) bool {
		previous, existed := before[path]
		return existed && previous != generated[path]
	})
	if err == nil && !maps.Equal(after, generated) {
		err = writeJSON(w.generatedListFile(), after)
	}
	return cmp.Or(runErr, err)
}

func (w *Workspace) statUntrackedFiles(ctx context.Context) (fileVersions, error) {
	entries, err := w.Repo.ListUntrackedPaths(ctx)
	return w.statFiles(entries...), err
}

// statFiles returns the versions of the files at or below paths, except in cache directories. An unreadable directory
// counts as a file.
func (w *Workspace) statFiles(paths ...string) fileVersions {
	files := fileVersions{}
	for _, path := range paths {
		if w.isInCacheDirectory(path) {
			continue
		}
		_ = filepath.WalkDir(filepath.Join(w.Repo.Dir, path), func(fullPath string, entry fs.DirEntry, err error) error {
			switch {
			case entry == nil, errors.Is(err, fs.ErrNotExist):
				return nil
			case err == nil && entry.IsDir() && w.isCacheDirectory(fullPath):
				return fs.SkipDir
			case err == nil && entry.IsDir():
				return nil
			}
			if info, err := entry.Info(); err == nil {
				rel, _ := filepath.Rel(w.Repo.Dir, fullPath)
				files[filepath.ToSlash(rel)] = fileVersion{info.Size(), info.ModTime().UnixNano()}
			}
			return nil
		})
	}
	return files
}

// isInCacheDirectory reports whether an ancestor of path is a cache directory. Git lists the individual files of a
// cache that contains its own .gitignore.
func (w *Workspace) isInCacheDirectory(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if w.isCacheDirectory(filepath.Join(w.Repo.Dir, dir)) {
			return true
		}
	}
	return false
}

// isCacheDirectory reports whether dir is a tool's cache, whose content is disposable regardless of who ran the tool.
func (w *Workspace) isCacheDirectory(dir string) bool {
	name, directory := filepath.Base(dir), mdstate.Store{Root: dir}
	return name == "node_modules" || name == "__pycache__" || dir == filepath.Join(w.Root, mdstate.RuntimeDir) ||
		directory.Exists("CACHEDIR.TAG") || directory.Exists("pyvenv.cfg")
}

// BackUpUntrackedFiles moves the user-created untracked files to a new sibling directory of the worktree, and prints a
// warning. Call it before the worktree is removed or cleaned.
func (w *Workspace) BackUpUntrackedFiles(ctx context.Context) error {
	entries, err := w.Repo.ListUntrackedPaths(ctx)
	if err != nil {
		return err
	}
	return w.backUpUserCreatedFiles(entries)
}

func (w *Workspace) backUpUserCreatedFiles(entries []string) error {
	paths, err := w.listUserCreatedPaths(entries)
	if err != nil || len(paths) == 0 {
		return err
	}
	directory, err := w.createBackupDirectory()
	if err != nil {
		return err
	}
	for _, path := range paths {
		destination := filepath.Join(directory, path)
		if err := os.MkdirAll(filepath.Dir(destination), 0o777); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(w.Repo.Dir, path), destination); err != nil {
			return err
		}
	}
	w.project.Warn("no commit holds %s; saved in %s", phases.JoinTruncated(paths), directory)
	return nil
}

// listUserCreatedPaths returns the user-created files below entries that have no copy in another checkout. An entry
// that contains only such files is returned as one path.
func (w *Workspace) listUserCreatedPaths(entries []string) ([]string, error) {
	generated, err := w.readGeneratedList()
	if err != nil {
		return nil, err
	}
	// The checks on the merged result often regenerate the build output that an agent created.
	otherCheckouts := []*git.Repo{w.project.Repo}
	if integration := findWorktree(w.project, w.planID, phases.IntegrationRole); integration != nil &&
		w.Role != phases.IntegrationRole {
		otherCheckouts = append(otherCheckouts, integration.Repo)
	}
	var paths []string
	for _, entry := range entries {
		files := w.statFiles(entry)
		fileCount := len(files)
		maps.DeleteFunc(files, func(path string, current fileVersion) bool {
			return current == generated[path] ||
				slices.ContainsFunc(otherCheckouts, func(other *git.Repo) bool { return hasIdenticalCopy(w.Repo, other, path) })
		})
		isRepository := git.Open(filepath.Join(w.Repo.Dir, entry)) != nil // a nested repository is only usable as a whole
		if len(files) > 0 && (len(files) == fileCount || isRepository) {
			paths = append(paths, entry)
		} else {
			paths = append(paths, slices.Sorted(maps.Keys(files))...)
		}
	}
	return paths, nil
}

// hasIdenticalCopy reports whether other has a file at path with the same content as in repo.
func hasIdenticalCopy(repo, other *git.Repo, path string) bool {
	ours, theirs := filepath.Join(repo.Dir, path), filepath.Join(other.Dir, path)
	ourInfo, ourErr := os.Lstat(ours)
	theirInfo, theirErr := os.Lstat(theirs)
	if ourErr != nil || theirErr != nil || ourInfo.Size() != theirInfo.Size() {
		return false
	}
	// A symlink in other may resolve to the same file, which is not a copy.
	if dir, _ := filepath.EvalSymlinks(filepath.Dir(theirs)); mdstate.IsWithin(repo.Dir, dir) {
		return false
	}
	hash := hashFile(ours)
	return hash != "" && hash == hashFile(theirs)
}

func (w *Workspace) createBackupDirectory() (string, error) {
	for n := 1; ; n++ {
		directory := fmt.Sprint(w.Repo.Dir, backupSuffix, n)
		if err := os.Mkdir(directory, 0o700); !errors.Is(err, fs.ErrExist) {
			return directory, err
		}
	}
}

func (w *Workspace) readGeneratedList() (generated fileVersions, err error) {
	_, err = jsoncodec.ReadFile(w.generatedListFile(), &generated)
	return generated, err
}
