// Package reconcile lets the user run the loop from an editor. It turns edits of a Progress list into requests,
// executes them through the gates of the matching commands, and keeps stamps, refusal reasons and views up to date.
package reconcile

import (
	"context"
	"errors"
	"sync"
	"time"

	"teddy/mdstate"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// WatchLock names the lock that limits a project to one watcher.
const WatchLock = "watch"

const (
	// Deferred files are retried with a backoff between these delays.
	minRetryDelay = 10 * time.Millisecond
	maxRetryDelay = 2 * time.Second
	syncTimeout   = 5 * time.Second
)

// FileChanges lists the files that may have changed, relative to the project root.
type FileChanges struct {
	Files []string
	All   bool
}

// rescanMode selects when a dirty file is handled.
type rescanMode int

const (
	rescanIfChanged rescanMode = iota
	rescanAlways               // a file or job that it depends on has changed
)

// Reactor handles saved files. One goroutine owns it; background jobs send their results through completions.
type Reactor struct {
	project    *project.Project
	watching   bool
	started    bool // the initial scan is complete
	files      map[string]*fileState
	dirtyFiles map[string]rescanMode // the files to handle, by path
	dirtyViews map[string]string     // a plan path by phase directory; the key "" is the current plan

	blocker         *phases.Refusal // why the dirty files are deferred; nil if they are not
	blockedSince    time.Time       // when blocker was first set
	reportedBlocker string          // the message of the last blocker that was reported

	runningJobs int // the number of background jobs
	completions chan func()
	triggers    *triggerRunner

	restoreMutex sync.Mutex // serialises the ticket jobs that only restore stamps

	emitMutex      sync.Mutex
	onEvent        func(Event)
	bufferedEvents []Event // events held back until Ready has been emitted
	buffering      bool
}

func newReactor(p *project.Project, onEvent func(Event)) *Reactor {
	r := &Reactor{
		files:       map[string]*fileState{},
		dirtyFiles:  map[string]rescanMode{},
		dirtyViews:  map[string]string{},
		completions: make(chan func()),
		onEvent:     onEvent,
	}
	r.project, r.triggers = p.WithReporter(r.forwardProgress), &triggerRunner{root: p.Root, emit: r.emit}
	return r
}

// Sync handles all edits once. When every tick has been handled, it returns the project's diagnostics. It calls onEvent
// from several goroutines, but never concurrently.
func Sync(ctx context.Context, p *project.Project, onEvent func(Event)) ([]markdown.Diagnostic, error) {
	r := newReactor(p, onEvent)
	r.triggers.disabled = p.IsLocked(WatchLock) // a running watcher fires the triggers
	r.runInitialScan(ctx)
	err := r.runUntilIdle(ctx)
	if r.shutDown(ctx); err != nil {
		return nil, err
	}
	return r.checkProject(ctx)
}

func (r *Reactor) runUntilIdle(ctx context.Context) error {
	for {
		switch blocked := r.runningJobs == 0 && r.blocker != nil; {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case r.runningJobs == 0 && r.isIdle():
			return nil
		case blocked && r.blocker.Code == phases.CodeUnmerged:
			r.emit(Event{Kind: Waiting}.withRefusal(r.blocker))
			return nil
		case blocked && time.Since(r.blockedSince) > syncTimeout:
			return r.blocker
		}
		r.runIteration(ctx, nil)
	}
}

// Watch handles edits like Sync until ctx is cancelled. It starts at the first value from saves, and its first event is
// Ready.
func Watch(ctx context.Context, p *project.Project, saves <-chan FileChanges, onEvent func(Event)) {
	r := newReactor(p, onEvent)
	r.watching, r.buffering = true, true
	defer r.shutDown(ctx)
	select {
	case <-saves:
	case <-ctx.Done():
		return
	}
	r.runInitialScan(ctx)
	r.lintAll(ctx)
	r.triggers.checkApproval(ctx)
	r.emitReady()
	for ctx.Err() == nil {
		r.runIteration(ctx, saves)
		if r.blocker != nil && r.reportedBlocker != r.blocker.Message && time.Since(r.blockedSince) > time.Second {
			r.reportedBlocker = r.blocker.Message
			r.emit(Event{Kind: Waiting, File: r.blocker.File}.withRefusal(r.blocker))
		}
	}
}

func (r *Reactor) runInitialScan(ctx context.Context) {
	r.reportError("", resumeUnify(ctx, r.project))
	if state, _ := store.ActivePlan(ctx, r.project); state != nil && state.Missing && r.findUnfinishedOperation() == nil {
		r.reportError(state.Path, store.RepairPlan(ctx, r.project, state))
	}
	r.markDirty(FileChanges{All: true})
	r.reportError(mdstate.PhasesDir, r.skipClosedPlans(ctx))
	r.markViewsDirty()
	r.processDirtyFiles(ctx)
}

func (r *Reactor) isIdle() bool { return len(r.dirtyFiles)+len(r.dirtyViews) == 0 }

// runIteration waits for a save, a job result or the retry timer, and then processes the dirty files. It sets no timer
// when idle.
func (r *Reactor) runIteration(ctx context.Context, saves <-chan FileChanges) {
	var retry <-chan time.Time
	if r.blocker != nil {
		retry = time.After(min(max(minRetryDelay, time.Since(r.blockedSince)/4), maxRetryDelay))
	} else if !r.isIdle() {
		retry = time.After(0)
	}
	select {
	case saved := <-saves:
		r.markDirty(saved)
	case complete := <-r.completions:
		complete()
	case <-retry:
	case <-ctx.Done():
		return
	}
	r.processDirtyFiles(ctx)
}

// runInBackground runs work in a new goroutine, and the callback that work returns in the Reactor's goroutine.
func (r *Reactor) runInBackground(work func(*project.Project) func()) {
	r.runningJobs++
	p := r.project
	go func() {
		complete := work(p)
		r.completions <- func() {
			complete()
			r.runningJobs--
		}
	}()
}

func (r *Reactor) shutDown(ctx context.Context) {
	for r.runningJobs > 0 {
		(<-r.completions)()
	}
	for _, f := range r.files {
		f.dropEndedJobs()
	}
	r.triggers.waitForCommands()
	if ctx.Err() != nil && r.watching && !r.buffering {
		r.emit(newEventf(Stopped, "stopped watching"))
	}
}

func (r *Reactor) emit(event Event) {
	r.emitMutex.Lock()
	defer r.emitMutex.Unlock()
	if event.Time = time.Now(); r.buffering {
		r.bufferedEvents = append(r.bufferedEvents, event)
	} else {
		r.onEvent(event)
	}
}

func (r *Reactor) emitReady() {
	r.emitMutex.Lock()
	defer r.emitMutex.Unlock()
	r.onEvent(Event{Kind: Ready, Time: time.Now(), Message: "watching " + r.project.Abs(mdstate.Dir)})
	for _, event := range r.bufferedEvents {
		r.onEvent(event)
	}
	r.bufferedEvents, r.buffering = nil, false
}

// forwardProgress emits an operation's progress as an Event.
func (r *Reactor) forwardProgress(progress project.Event) {
	event := Event{Kind: Progress, Message: progress.Text, Task: progress.Task, To: string(progress.Kind)}
	if progress.Kind == project.Notice {
		event.Kind, event.To = Notice, ""
	}
	if progress.Role != "" {
		event.Message = project.RoleDisplayName(progress.Role) + ": " + progress.Text
	}
	r.emit(event)
}

// ignoreDiagnostic returns nil if err is a Diagnostic, which lint reports, and otherwise err.
func ignoreDiagnostic(err error) error {
	if _, isDiagnostic := errors.AsType[markdown.Diagnostic](err); isDiagnostic {
		return nil
	}
	return err
}

func (r *Reactor) reportError(path string, err error) {
	if ignoreDiagnostic(err) != nil {
		r.emit(Event{Kind: Failed, File: path}.withRefusal(toRefusal(err)))
	}
}
