package mdstate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits for the lock that guards each read-modify-write. The operating system releases it when the holding
// process exits, and it has no timeout.
func (s Store) Lock(ctx context.Context) (unlock func(), err error) { return s.LockNamed(ctx, "state") }

// LockNamed waits for the lock called name, such as that of one worktree.
func (s Store) LockNamed(ctx context.Context, name string) (unlock func(), err error) {
	for backoff := time.Millisecond; ; backoff = min(2*backoff, 16*time.Millisecond) {
		if unlock, err := s.TryLock(name); err != nil || unlock != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(backoff):
		}
	}
}

// TryLock acquires the lock called name, or returns a nil unlock if it is held.
func (s Store) TryLock(name string) (unlock func(), err error) {
	path := s.lockPath(name)
	if s.LockDirectory == "" {
		_, err = s.RuntimePath("")
	}
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// IsLocked reports whether the lock called name is held. It creates no file.
func (s Store) IsLocked(name string) bool {
	lock := flock.New(s.lockPath(name), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free {
		_ = lock.Unlock()
	}
	return !free && err == nil
}

// LockIfFree acquires a long-held lock, or returns a nil unlock if another process holds it. It retries for one
// second, because IsLocked holds the lock briefly and can make a single attempt fail.
func (s Store) LockIfFree(ctx context.Context, name string) (unlock func(), err error) {
	timeoutCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if unlock, err = s.LockNamed(timeoutCtx, name); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, nil
	}
	return unlock, err
}

// lockPath avoids the suffix .lock, since people delete such files from the git directory after a crash.
func (s Store) lockPath(name string) string {
	return filepath.Join(cmp.Or(s.LockDirectory, s.Abs(RuntimeDir)), filepath.FromSlash(name)+".flock")
}
