package watch

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"teddy/internal/adapter/jsoncodec"
	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/reconcile"
	"teddy/phases/service"
)

// The lock shows whether a watcher is running, recordFile identifies it, and stopFile requests that it stop. No
// signal is sent, so a PID that was reused or belongs to another container is harmless.
const (
	lockDir    = mdstate.RuntimeDir + "/watch"
	recordFile = lockDir + "/watcher.json"
	stopFile   = lockDir + "/stop"
)

// Status is the state of a project's watcher.
type Status struct {
	Running bool      `json:"running"`
	PID     int       `json:"pid,omitzero"` // 0 until the watcher is ready
	Since   time.Time `json:"since,omitzero"`
	Log     string    `json:"log"`
}

// GetStatus returns the status of p's watcher. It creates no file.
func GetStatus(p *project.Project) Status {
	var status Status
	if p.IsLocked(reconcile.WatchLock) {
		record, _ := p.Read(recordFile)
		_ = jsoncodec.Unmarshal(record, &status) // the record does not exist during start-up
		status.Running = true
	}
	status.Log = p.Abs(logFile)
	return status
}

// watcherLock is held by a project's one watcher.
type watcherLock struct {
	project   *project.Project
	startTime time.Time

	mu     sync.Mutex
	unlock func()
	ready  bool
}

func lockWatcher(ctx context.Context, p *project.Project) (*watcherLock, error) {
	if err := service.Authorize(p, phases.OpWatch.Action(), markdown.SourceLocation{}); err != nil {
		return nil, err
	}
	lock := &watcherLock{project: p, startTime: p.Now()}
	return lock, lock.acquire(ctx)
}

func (w *watcherLock) acquire(ctx context.Context) (err error) {
	if w.unlock, err = w.project.LockIfFree(ctx, reconcile.WatchLock); err != nil {
		return err
	} else if w.unlock == nil {
		return phases.Refuse(markdown.SourceLocation{}, phases.CodeWatcherRunning,
			"another teddy is watching this project").WithNext(phases.OpWatch.Action().WithSwitch("status"))
	}
	return errors.Join(w.project.Remove(recordFile), w.project.Remove(stopFile),
		os.MkdirAll(w.project.Abs(lockDir), 0o777))
}

func (w *watcherLock) markReady() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ready = true
	_ = w.writeRecord() // refresh retries, and returns the error
}

func (w *watcherLock) writeRecord() error {
	record, err := jsoncodec.Marshal(Status{Running: true, PID: os.Getpid(), Since: w.startTime})
	if err != nil {
		return err
	}
	return w.project.Write(recordFile, record)
}

// refresh reports whether the watcher should continue, and rewrites recordFile if `git clean -x` removed it.
// Outside git it also reacquires the lock, because the lock file is then next to recordFile, and `git init` changes
// its path.
func (w *watcherLock) refresh() (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	outsideGit := w.project.Repo == nil
	if outsideGit {
		w.project = w.project.OpenRelated(w.project.Root)
	}
	switch {
	case w.project.Exists(stopFile), !isDirectory(w.project.Root):
		return false, nil
	case outsideGit && w.project.Repo != nil:
	case !w.ready, !w.project.Exists(mdstate.Dir), w.ownsRecord():
		return true, nil
	}
	time.Sleep(maxDebounceDelay) // the project may be being deleted, which a new file would make fail
	if !w.project.Exists(mdstate.Dir) {
		return isDirectory(w.project.Root), nil
	}
	if outsideGit {
		w.unlock()
		if err := w.acquire(context.Background()); err != nil {
			return false, err
		}
	}
	err := w.writeRecord()
	return err == nil, err
}

func (w *watcherLock) ownsRecord() bool {
	var status Status
	record, _ := w.project.Read(recordFile)
	return jsoncodec.Unmarshal(record, &status) == nil && status.PID == os.Getpid()
}

func (w *watcherLock) release() {
	if w.unlock != nil {
		_ = errors.Join(w.project.Remove(recordFile), w.project.Remove(stopFile))
		w.unlock()
	}
}
