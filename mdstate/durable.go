package mdstate

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"teddy/internal/adapter/fault"
)

// WriteFile replaces the file at path atomically: a crash leaves the old content or the new. It preserves the file's
// mode and follows symbolic links.
func WriteFile(path string, src []byte) error {
	return writeDurably(path, src, "", renameWithRetry)
}

// writeDurably writes and syncs src to a temporary file in tempDir, or in path's directory if tempDir is "", and calls
// commit to move it to path.
func writeDurably(path string, src []byte, tempDir string, commit func(temp, path string) error) error {
	path = resolveSymlinks(path)
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temp, err := os.OpenFile(
		filepath.Join(cmp.Or(tempDir, dir), ".teddy-"+rand.Text()),
		os.O_WRONLY|os.O_CREATE|os.O_EXCL,
		0o666,
	)
	if err != nil {
		return err
	}
	if info, statErr := os.Stat(path); statErr == nil {
		err = temp.Chmod(info.Mode().Perm())
	}
	_, writeErr := temp.Write(src)
	if err = errors.Join(err, writeErr, temp.Sync(), temp.Close()); err == nil {
		err = fault.Point("write " + filepath.Base(path))
	}
	if err == nil {
		err = commit(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return err
	}
	return errors.Join(syncDir(dir), fault.Point("wrote "+filepath.Base(path)))
}

func renameWithRetry(temp, path string) error {
	return retryFileOperation(runtime.GOOS, func() error { return os.Rename(temp, path) })
}

// replaceIfUnchanged moves temp to path, or returns errConcurrentModification if isUnchanged(path) is false. An editor
// may save between the check and the move. So where the system can exchange two files atomically, it checks the
// displaced file again, and restores it if it has changed.
func replaceIfUnchanged(temp, path string, isUnchanged func(path string) bool) error {
	if !isUnchanged(path) {
		return errConcurrentModification
	}
	installed, err := os.ReadFile(temp)
	if err != nil {
		return err
	}
	if exchangeFiles(temp, path) != nil {
		if !isUnchanged(path) {
			return errConcurrentModification
		}
		return renameWithRetry(temp, path)
	}
	if isUnchanged(temp) {
		return os.Remove(temp)
	}
	for { // until the displaced content is what was last written, not an even newer save
		editorContent, _ := os.ReadFile(temp)
		if exchangeFiles(temp, path) != nil {
			return errConcurrentModification // the editor has renamed the file in order to rewrite it
		}
		if displaced, err := os.ReadFile(temp); err != nil || bytes.Equal(displaced, installed) {
			return errConcurrentModification
		}
		installed = editorContent
	}
}

// retryFileOperation runs operation, with retries on Windows, where a virus scanner or an editor may hold a file open.
func retryFileOperation(goos string, operation func() error) error {
	err := operation()
	isRetryable := func(err error) bool { return err != nil && !errors.Is(err, fs.ErrNotExist) && goos == "windows" }
	for retryCount := 0; isRetryable(err) && retryCount < 20; retryCount++ {
		time.Sleep(time.Duration(retryCount) * 10 * time.Millisecond)
		err = operation()
	}
	return err
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a directory
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// resolveSymlinks resolves the symbolic links in the longest existing prefix of path.
func resolveSymlinks(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return filepath.Join(resolveSymlinks(parent), filepath.Base(path))
	}
	return cmp.Or(target, path)
}

// IsWithin reports whether path is dir or a descendant of it.
func IsWithin(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
