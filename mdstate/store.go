// Package mdstate stores the Markdown files that hold teddy's state: their paths and ids, locking, and atomic writes.
//
// Its sub-packages parse the files and edit them by splicing bytes, so content that teddy does not manage is preserved.
// None of them depends on git or on the rules of the plan loop.
package mdstate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"teddy/mdstate/markdown"
)

// Paths of a project's files, relative to its root.
const (
	Dir          = ".teddy"
	PhasesDir    = Dir + "/phases"
	RuntimeDir   = Dir + "/.runtime"
	ProjectFile  = Dir + "/PROJECT.md"
	RoadmapFile  = Dir + "/ROADMAP.md"
	StateFile    = Dir + "/STATE.md"
	ConfigFile   = Dir + "/CONFIG.md"
	FlowsFile    = Dir + "/FLOWS.md"
	WorkflowFile = ".trellis/workflow.md"
)

// Store accesses a project's files. Its paths are slash-separated and relative to Root. Writers must hold Lock; readers
// need no lock, because files are replaced atomically.
type Store struct {
	Root string
	// LockDirectory holds the lock files. A project in git keeps them in the git directory, which
	// `git clean` does not touch. If it is "", they are in the runtime directory.
	LockDirectory string
}

// Abs returns the absolute path of file.
func (s Store) Abs(file string) string { return filepath.Join(s.Root, filepath.FromSlash(file)) }

// Read returns a file's content, or nil if it does not exist.
func (s Store) Read(file string) ([]byte, error) {
	src, err := ReadFile(s.Abs(file), file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return src, err
}

// ReadFile reads the document at path. It rejects an oversized or non-regular file without opening it. Diagnostics
// refer to the file as name.
func ReadFile(path, name string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, markdown.Diagnostic{
			SourceLocation: markdown.StartOfFile(name),
			Severity:       markdown.Error,
			Code:           "not-a-file",
			Message:        "this is not a regular file",
			Fix:            "name a Markdown file",
		}
	case info.Size() > markdown.MaxFileSize:
		return nil, markdown.NewTooLargeDiagnostic(name)
	}
	return os.ReadFile(path)
}

// Exists reports whether file exists.
func (s Store) Exists(file string) bool {
	_, err := os.Lstat(s.Abs(file))
	return err == nil
}

var errConcurrentModification = errors.New("it keeps changing")

// Update replaces file with the result of transform; a missing file is passed as nil. Editors take no lock, so if one
// saves concurrently, transform runs again.
func (s Store) Update(file string, transform func(src []byte) ([]byte, error)) error {
	const maxAttempts = 24
	for attempt := range maxAttempts {
		time.Sleep(time.Duration(attempt*attempt) * time.Millisecond / 2) // about 2 seconds in total
		old, err := s.Read(file)
		if err != nil {
			return err
		}
		src, err := transform(old)
		if err != nil || bytes.Equal(old, src) {
			return err
		}
		if len(src) > markdown.MaxFileSize {
			return markdown.NewTooLargeDiagnostic(file)
		}
		err = s.replaceFile(file, src, func(temp, path string) error {
			return replaceIfUnchanged(temp, path, func(path string) bool {
				if attempt < maxAttempts-1 && IsOpenForWriting(path) { // open for longer is not a save in progress
					return false
				}
				current, err := ReadFile(path, file)
				return err == nil && bytes.Equal(current, old) || old == nil && errors.Is(err, fs.ErrNotExist)
			})
		})
		if !errors.Is(err, errConcurrentModification) {
			return err
		}
	}
	return fmt.Errorf("write %s: %w", file, errConcurrentModification)
}

// Write replaces or creates a file.
func (s Store) Write(file string, src []byte) error {
	return s.Update(file, func([]byte) ([]byte, error) { return src, nil })
}

// Remove deletes file if it exists.
func (s Store) Remove(file string) error {
	err := retryFileOperation(runtime.GOOS, func() error { return os.Remove(s.Abs(file)) })
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s Store) replaceFile(file string, src []byte, commit func(temp, path string) error) error {
	path := s.Abs(file)
	// A cloned repository may contain symbolic links. Only the user's own link for the whole .teddy directory may point
	// outside the project.
	if target := resolveSymlinks(path); !IsWithin(resolveSymlinks(s.Root), target) &&
		!IsWithin(resolveSymlinks(s.Abs(Dir)), target) {
		return fmt.Errorf("write %s: it is a link to %s, outside the project", file, target)
	}
	tempDir, err := s.RuntimePath("")
	if err != nil {
		return err
	}
	if !IsWithin(s.Abs(Dir), path) && resolveSymlinks(s.Abs(Dir)) != s.Abs(Dir) {
		tempDir = "" // .teddy is a symbolic link, possibly to another file system
	}
	return writeDurably(path, src, tempDir, commit)
}

// RuntimePath returns the absolute path of file in the git-ignored runtime directory, and creates its parent
// directories.
func (s Store) RuntimePath(file string) (string, error) {
	path, gitignorePath := s.Abs(RuntimeDir+"/"+file), s.Abs(RuntimeDir+"/.gitignore")
	if info, err := os.Stat(gitignorePath); err != nil || info.Size() == 0 {
		if err := errors.Join(
			os.MkdirAll(filepath.Dir(gitignorePath), 0o777),
			os.WriteFile(gitignorePath, []byte("*\n"), 0o666),
		); err != nil {
			return "", err
		}
	}
	return path, os.MkdirAll(filepath.Dir(path), 0o777)
}

// The directories of tickets and overlays, relative to the project root.
const (
	TicketsDir  = Dir + "/tickets"
	OverlaysDir = Dir + "/overlays"
)
