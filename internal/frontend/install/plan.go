package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"teddy/internal/adapter/fault"
	"teddy/internal/adapter/git"
	"teddy/internal/adapter/realpath"
	"teddy/internal/client"
	"teddy/internal/frontend/trellis"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/session"
)

// installPlan holds the planned file changes for the project at root.
type installPlan struct {
	root            string
	options         Options
	record          installRecord
	changes         []Change
	managedFiles    []string // every file that is, or was, teddy's
	obsoleteRecords []string // files whose entry in record.Files is deleted after the changes
}

// installRecord holds what uninstall needs, besides the files themselves, to restore every byte. It is local to the
// clone, and holds none of the user's settings.
type installRecord struct {
	Files           map[string]originalState `json:"files"`
	EmptyDirs       []string                 `json:"folders,omitempty"` // directories that existed and were empty
	PendingRemovals []string                 `json:"leaving,omitempty"` // files being removed
}

func readFile(root, file string) ([]byte, error) { return mdstate.Store{Root: root}.Read(file) }

func (s *installPlan) absPath(file string) string {
	return filepath.Join(s.root, filepath.FromSlash(file))
}
func (s *installPlan) realPath(file string) string { return realpath.Resolve(s.absPath(file)) }

// addChange records one change per file, even if several clients share the file.
func (s *installPlan) addChange(client client.Client, file string, action Action, src []byte) {
	if !slices.ContainsFunc(s.changes, func(c Change) bool { return c.File == file }) {
		hasHooks := file == client.HookFile || slices.Contains(client.OverridingFiles, file)
		s.changes = append(s.changes, Change{client.Name, file, action, hasHooks, src})
	}
}

// planContent plans the change of file's content from old to src. nil means that the file does not exist.
func (s *installPlan) planContent(client client.Client, file string, old, src []byte) {
	s.managedFiles = append(s.managedFiles, file)
	switch {
	case old == nil && src == nil:
	case old == nil:
		s.addChange(client, file, Created, src)
	case src == nil:
		s.addChange(client, file, Removed, nil)
		s.record.PendingRemovals = append(s.record.PendingRemovals, file)
	case bytes.Equal(old, src):
		s.addChange(client, file, Unchanged, nil)
	default:
		s.addChange(client, file, Updated, src)
	}
}

// resolveRecordPath returns the path of the install record. In a repository it is in the git directory, where it is
// neither committed nor removed by `git clean`.
func resolveRecordPath(root string) (string, error) {
	if repo := git.Find(root); repo != nil {
		rel, _ := filepath.Rel(repo.Dir, root)
		return filepath.Join(repo.GitDir, "teddy-install-"+project.UniqueSlug("", rel)+".json"), nil
	}
	runtime := trellis.RuntimeDir
	if (mdstate.Store{Root: root}).Exists(mdstate.Dir) {
		runtime = mdstate.RuntimeDir
	}
	return session.Store{Dir: filepath.Join(root, runtime)}.PreparePath("install.json")
}

// planAndApply calls plan, then applies the changes. Each file is replaced atomically and the plan is computed from
// the files on disk, so repeating the call after a crash completes it.
func planAndApply(ctx context.Context, root string, options Options, plan func(*installPlan) error) ([]Change, error) {
	s := &installPlan{root: root, options: options}
	recordFile, err := resolveRecordPath(root)
	if err != nil {
		return nil, err
	}
	if !options.DryRun {
		lock := flock.New(recordFile + ".lock")
		if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
		defer func() { _ = lock.Unlock() }()
	}
	recorded, _ := os.ReadFile(recordFile)
	// Without a record, only empty containers may differ.
	if json.Unmarshal(recorded, &s.record) != nil || s.record.Files == nil {
		s.record = installRecord{Files: map[string]originalState{}}
	}
	if err := plan(s); err != nil {
		return nil, err
	}
	for _, change := range s.changes {
		if err := s.prepareChange(change); err != nil {
			return nil, err
		}
	}
	if options.DryRun {
		return s.changes, nil
	}
	save := func() error {
		text, err := json.Marshal(s.record)
		if err != nil || bytes.Equal(text, recorded) {
			return err
		}
		recorded = text
		return mdstate.WriteFile(recordFile, text)
	}
	if err := save(); err != nil {
		return nil, err
	}
	if err := s.applyChanges(); err != nil {
		return nil, err
	}
	s.record.PendingRemovals = nil
	for _, file := range s.obsoleteRecords {
		delete(s.record.Files, file)
	}
	return s.changes, save()
}

// prepareChange refuses a change whose path resolves outside the project, and records the existing empty
// directories above a new file.
func (s *installPlan) prepareChange(change Change) error {
	if change.Action == Unchanged || change.Action == Kept {
		return nil
	}
	if target := s.realPath(change.File); !mdstate.IsWithin(s.root, target) {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeOutsideLink,
			"%s resolves to %s, outside the project, so teddy changed nothing; replace the link with a copy first",
			change.File, target)
	}
	if change.Action != Created {
		return nil
	}
	for dir := path.Dir(change.File); dir != "."; dir = path.Dir(dir) {
		entries, err := os.ReadDir(s.absPath(dir))
		if err == nil && len(entries) == 0 && !strings.Contains(dir, "teddy") && !slices.Contains(s.record.EmptyDirs, dir) {
			s.record.EmptyDirs = append(s.record.EmptyDirs, dir)
		}
	}
	return nil
}

func (s *installPlan) applyChanges() error {
	for _, file := range s.managedFiles {
		s.removeTempFiles(file)
	}
	for _, change := range s.changes {
		var err error
		switch change.Action {
		case Created, Updated:
			err = mdstate.WriteFile(s.realPath(change.File), change.content)
		case Removed:
			if err = fault.Point("remove " + change.File); err == nil {
				err = os.Remove(s.realPath(change.File))
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a symlink may give one file two paths
			return err
		}
	}
	for _, file := range s.record.PendingRemovals {
		for dir := path.Dir(file); dir != "." && !slices.Contains(s.record.EmptyDirs, dir); dir = path.Dir(dir) {
			info, err := os.Lstat(s.absPath(dir))
			if err == nil && (!info.IsDir() || !mdstate.IsWithin(s.root, s.realPath(dir)) || os.Remove(s.absPath(dir)) != nil) {
				break // dir is a symlink, or not empty
			}
		}
	}
	return nil
}

// removeTempFiles removes the temporary files that an interrupted write left in the directory of file.
func (s *installPlan) removeTempFiles(file string) {
	const prefix, randomLength = ".teddy-", 26
	dir := filepath.Dir(s.realPath(file))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		random, ok := strings.CutPrefix(entry.Name(), prefix)
		if ok && len(random) == randomLength && random == strings.ToUpper(random) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
