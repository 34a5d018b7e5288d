package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// baseline maps the repository path of each dirty file that is not the next task's work to its entry: the user's own
// changes, the output of setup and checks, and a blocked task's unfinished work. It holds only hashes, so no secret is
// written to git's object store.
type baseline map[string]baselineEntry

type baselineEntry struct {
	Hash string `json:"hash"`
	Task int    `json:"task,omitzero"` // the task whose unfinished work it is, or NoTaskID
}

func (w *Workspace) baselineFile() string {
	return filepath.Join(w.Repo.GitDir,
		"teddy-baseline-"+project.UniqueSlug(w.planID, store.RoleBranch(w.project, w.planID, ""))+".json")
}

func (w *Workspace) readBaseline() (entries baseline, err error) {
	_, err = jsoncodec.ReadFile(w.baselineFile(), &entries)
	return entries, err
}

func writeJSON[Record baseline | fileVersions](file string, record Record) error {
	text, err := jsoncodec.Marshal(record)
	if err != nil {
		return err
	}
	return mdstate.WriteFile(file, text)
}

// DeleteBaseline deletes the baseline file, if it exists.
func (w *Workspace) DeleteBaseline() error {
	if err := os.Remove(w.baselineFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// NoTaskID (0) marks a baseline entry that no task created.
const NoTaskID = 0

// RecordBaseline adds every dirty file to the baseline. New entries are attributed to taskID, which may be NoTaskID.
func (w *Workspace) RecordBaseline(ctx context.Context, taskID int) error {
	return w.recordBaselineExcept(ctx, taskID, func(string) bool { return false })
}

// removeFromBaseline deletes the baseline entries of the files in work.
func (w *Workspace) removeFromBaseline(work *Work) error {
	before, err := w.readBaseline()
	if err != nil {
		return err
	}
	updated := maps.Clone(before)
	maps.DeleteFunc(updated, func(path string, _ baselineEntry) bool { return work.containsPath(path) })
	return w.replaceBaseline(before, updated)
}

func (w *Workspace) replaceBaseline(before, updated baseline) error {
	if maps.Equal(before, updated) {
		return nil
	}
	return writeJSON(w.baselineFile(), updated)
}

// recordBaselineExcept is RecordBaseline for the files for which isWork returns false. An entry whose file is now clean
// is dropped if the content has changed, and kept if a worker only committed the file.
func (w *Workspace) recordBaselineExcept(ctx context.Context, taskID int, isWork func(path string) bool) error {
	dirty, err := w.Repo.Status(ctx)
	if err != nil {
		return err
	}
	before, err := w.readBaseline()
	if err != nil {
		return err
	}
	updated := baseline{}
	for _, path := range git.ChangedPaths(dirty) {
		switch previous, inBaseline := before[path]; {
		case w.isManagedPath(path):
		case isWork(path) && inBaseline:
			updated[path] = previous
		case isWork(path):
		case inBaseline:
			updated[path] = baselineEntry{w.hashRepoFile(path), previous.Task}
		default:
			updated[path] = baselineEntry{w.hashRepoFile(path), taskID}
		}
	}
	for path, previous := range before {
		if _, isDirty := updated[path]; !isDirty && previous.Hash == w.hashRepoFile(path) {
			updated[path] = previous
		}
	}
	return w.replaceBaseline(before, updated)
}

func (w *Workspace) hashRepoFile(file string) string {
	return hashFile(filepath.Join(w.Repo.Dir, file))
}

// hashFile returns a hash of the content of path, the target of a symlink, or "" if path is missing or not a regular
// file.
func hashFile(path string) string {
	if target, err := os.Readlink(path); err == nil {
		return "link:" + target
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	_, _ = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// ListUncommittedChanges returns the project paths of the uncommitted changes that the baseline does not contain.
func (w *Workspace) ListUncommittedChanges(ctx context.Context) ([]string, error) {
	dirty, err := w.Repo.Status(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := w.readBaseline()
	var changedFiles []string
	for _, change := range dirty {
		file := w.project.ProjectPath(change.Path)
		if entry, ok := entries[change.Path]; (!ok || entry.Hash != w.hashRepoFile(change.Path)) &&
			(!w.InPlace || !phases.IsTeddyPath(file)) {
			changedFiles = append(changedFiles, file)
		}
	}
	return changedFiles, err
}
