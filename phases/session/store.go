package session

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"teddy/mdstate"
)

// Store is the runtime directory of a teddy or Trellis project.
type Store struct{ Dir string }

// NewStore returns the store of a teddy project.
func NewStore(project mdstate.Store) Store { return Store{project.Abs(mdstate.RuntimeDir)} }

func (s Store) path(segments ...string) string {
	return filepath.Join(append([]string{s.Dir}, segments...)...)
}

// hasSymlink reports whether Dir or any of segments is a symbolic link. A link that came with a clone must not
// redirect a write or a removal.
func (s Store) hasSymlink(segments ...string) bool {
	for n := range len(segments) + 1 {
		if _, err := os.Readlink(s.path(segments[:n]...)); err == nil {
			return true
		}
	}
	return false
}

// PruneAndList deletes the entries of the subdirectory directory that are older than maxAge, and returns the names of
// the others.
func (s Store) PruneAndList(directory string, maxAge time.Duration) []string {
	if s.hasSymlink(directory) {
		return nil
	}
	entries, _ := os.ReadDir(s.path(directory))
	var names []string
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			os.RemoveAll(s.path(directory, entry.Name()))
		} else {
			names = append(names, entry.Name())
		}
	}
	return names
}

// PreparePath returns the path of a file in the store, after creating its parent directories and the store's
// .gitignore.
func (s Store) PreparePath(segments ...string) (string, error) {
	path := s.path(segments...)
	if s.hasSymlink(segments...) {
		return "", errors.New(path + " is or traverses a symbolic link")
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if _, statErr := os.Lstat(s.path(".gitignore")); err == nil && statErr != nil {
		err = os.WriteFile(s.path(".gitignore"), []byte("*\n"), 0o666)
	}
	return path, err
}

// Write replaces a file atomically. It does not fsync, because hooks must be fast.
func (s Store) Write(text []byte, segments ...string) error {
	path, err := s.PreparePath(segments...)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(s.Dir, ".session-")
	if err != nil {
		return err
	}
	_, err = temp.Write(text)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// RecordHookRun records that a client's hooks ran.
func (s Store) RecordHookRun(platform string) { _ = s.Write(nil, "greeted", platform) }

// LastHookRun returns when a client last started a session here, or the zero time.
func (s Store) LastHookRun(platform string) time.Time {
	info, err := os.Stat(s.path("greeted", platform))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
