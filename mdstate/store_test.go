package mdstate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func newStoreWithState(t *testing.T, text string) Store {
	t.Helper()
	store := Store{Root: t.TempDir()}
	if err := store.Write(StateFile, []byte(text)); err != nil {
		t.Fatal(err)
	}
	return store
}

func TestUpdateKeepsConcurrentEditorSave(t *testing.T) {
	store, saved := newStoreWithState(t, "old\n"), false
	err := store.Update(StateFile, func(src []byte) ([]byte, error) {
		if !saved {
			saved = true
			return append(src, "teddy\n"...), os.WriteFile(store.Abs(StateFile), []byte("editor\n"), 0o666)
		}
		return append(src, "teddy\n"...), nil
	})
	if got, _ := store.Read(StateFile); err != nil || string(got) != "editor\nteddy\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWritePreservesModeAndRejectsExternalSymlink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("modes and links are Unix's")
	}
	store, outside := newStoreWithState(t, "old"), filepath.Join(t.TempDir(), "outside")
	if err := errors.Join(
		os.Chmod(store.Abs(StateFile), 0o640),
		os.Symlink("STATE.md", store.Abs(FlowsFile)),
		store.Write(FlowsFile, []byte("new")),
	); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(store.Abs(StateFile))
	if got, _ := store.Read(StateFile); string(got) != "new" || info.Mode().Perm() != 0o640 {
		t.Errorf("through a link: %q, mode %v", got, info.Mode())
	}
	err := errors.Join(os.WriteFile(outside, []byte("mine"), 0o666), os.Symlink(outside, store.Abs(RoadmapFile)))
	if err != nil {
		t.Fatal(err)
	}
	err = store.Write(RoadmapFile, []byte("new"))
	if got, _ := os.ReadFile(outside); err == nil || string(got) != "mine" {
		t.Errorf("wrote through a link outside the project: %q, %v", got, err)
	}
}

func TestHeldLockIsNeverTreatedAsStale(t *testing.T) {
	store := newStoreWithState(t, "text")
	unlock, err := store.Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	oneYearAgo := time.Now().AddDate(-1, 0, 0)
	if err := os.Chtimes(store.lockPath("state"), oneYearAgo, oneYearAgo); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := store.Lock(ctx); !errors.Is(err, context.DeadlineExceeded) || !store.IsLocked("state") {
		t.Errorf("got %v", err)
	}
	if unlock(); store.IsLocked("state") {
		t.Error("still locked")
	}
}

func TestFileOperationIsRetriedOnWindows(t *testing.T) {
	for goos, expected := range map[string]error{"windows": nil, "linux": fs.ErrPermission} {
		attemptCount := 0
		err := retryFileOperation(goos, func() error {
			if attemptCount++; attemptCount < 3 {
				return fs.ErrPermission
			}
			return nil
		})
		if !errors.Is(err, expected) {
			t.Errorf("%s: got %v", goos, err)
		}
	}
}
