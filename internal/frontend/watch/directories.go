package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"teddy/mdstate"
)

const (
	debounceDelay    = 15 * time.Millisecond  // coalesces the events of one save
	maxDebounceDelay = 250 * time.Millisecond // the longest that continuous events may delay a callback
)

// Change lists what to rescan. It is a hint: a file in it may have unchanged content.
type Change struct {
	Files           []string // written, created, renamed or removed; sorted
	NeedsFullRescan bool     // rescan everything: first call, a directory was added or removed, or events were lost
}

// ObserveDirectories calls onChange once when it is ready, and then shortly after any change in or below dirs, until
// ctx is cancelled. The directories need not exist, and may be replaced. Names below them that start with a dot are
// ignored. Calls never overlap, and a change during one call causes another.
func ObserveDirectories(ctx context.Context, dirs []string, onChange func(Change)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return wrapWatchError(err)
	}
	defer func() { _ = watcher.Close() }()
	t := &directoryTree{watcher: watcher}
	for _, dir := range dirs {
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		}
		t.roots = append(t.roots, dir)
	}
	files, all, firstEventTime := map[string]bool{}, true, time.Now()
	debounceTimer := time.NewTimer(0)
	defer debounceTimer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-debounceTimer.C:
			if all {
				if err := t.rebuildWatches(); err != nil {
					return wrapWatchError(err)
				}
			}
			onChange(Change{slices.Sorted(maps.Keys(files)), all})
			files, all, firstEventTime = map[string]bool{}, false, time.Time{}
			continue
		case watchErr := <-watcher.Errors:
			all = all || watchErr != nil
		case event := <-watcher.Events:
			switch {
			case event.Op == fsnotify.Chmod:
				continue
			case t.changesStructure(event):
				all = true
			case t.isWatched(event.Name):
				files[event.Name] = true
			default:
				continue
			}
		}
		if firstEventTime.IsZero() {
			firstEventTime = time.Now()
		}
		debounceTimer.Reset(min(debounceDelay, maxDebounceDelay-time.Since(firstEventTime)))
	}
}

// directoryTree watches only directories, because a watch on a file is lost when an editor replaces the file.
type directoryTree struct {
	watcher     *fsnotify.Watcher
	roots       []string
	watchedDirs map[string]bool
}

func (t *directoryTree) isWatched(path string) bool {
	return t.watchedDirs[filepath.Dir(path)] && !strings.HasPrefix(filepath.Base(path), ".")
}

// changesStructure reports whether event changes the set of directories to watch.
func (t *directoryTree) changesStructure(event fsnotify.Event) bool {
	if event.Op == fsnotify.Write {
		return false
	}
	if t.watchedDirs[event.Name] ||
		slices.ContainsFunc(t.roots, func(root string) bool { return mdstate.IsWithin(event.Name, root) }) {
		return true
	}
	return event.Has(fsnotify.Create) && t.isWatched(event.Name) && isDirectory(event.Name)
}

func (t *directoryTree) rebuildWatches() error {
	for _, path := range t.watcher.WatchList() {
		_ = t.watcher.Remove(path) // the directory may have been removed or replaced
	}
	t.watchedDirs = map[string]bool{}
	for _, root := range t.roots {
		ancestor := filepath.Dir(root)
		for !isDirectory(ancestor) && ancestor != filepath.Dir(ancestor) {
			ancestor = filepath.Dir(ancestor)
		}
		if err := errors.Join(ignoreNotExist(t.watcher.Add(ancestor)), t.addRecursively(root)); err != nil {
			return err
		}
	}
	return nil
}

// addRecursively watches dir and its subdirectories. It adds the watch before listing dir, so that it misses no
// entry created in between.
func (t *directoryTree) addRecursively(dir string) error {
	if err := t.watcher.Add(dir); err != nil {
		return ignoreNotExist(err)
	}
	t.watchedDirs[dir] = true
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() && t.isWatched(path) {
			if err := t.addRecursively(path); err != nil {
				return err
			}
		}
	}
	return ignoreNotExist(err)
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// wrapWatchError adds context to err. For ENOSPC and EMFILE it names the inotify limits that cause them.
func wrapWatchError(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
		return fmt.Errorf("the system allows no more watches (on Linux, "+
			"raise fs.inotify.max_user_watches and max_user_instances): %w", err)
	}
	return fmt.Errorf("watch for changes: %w", err)
}
