package reconcile

import (
	"context"
	"errors"

	"teddy/phases/checkbox"
	"teddy/phases/project"
	"teddy/phases/store"
)

// job is a request that is being executed. It runs in its own goroutine, so that a slow check does not block the
// Reactor.
type job struct {
	line       checkbox.Line
	planDigest string // the plan's digest when the request was read
	cancel     context.CancelFunc

	// These are set in the Reactor's goroutine after the job ends.
	ended  bool
	err    error
	unlock func() // releases the lock that stops other processes from executing the same request
}

// errRequestSuperseded ends a job whose request changed, or was executed by another process.
var errRequestSuperseded = errors.New("the request changed")

func (r *Reactor) startJob(ctx context.Context, state *store.PlanState, line checkbox.Line) {
	ctx, cancel := context.WithCancel(ctx)
	j := &job{line: line, planDigest: state.Written.Digest(), cancel: cancel}
	r.ensureFileState(state.Path).addJob(j)
	event := newEventf(Requested, "%s", describeRequest(state, line))
	event.File = state.Path
	event.Line = state.LocateEntry(line.Recorded.Key).Line
	event.Plan = state.ID
	event.Task = line.TaskID()
	event.To = string(line.Request)
	r.emit(event)
	r.runInBackground(func(p *project.Project) func() {
		defer cancel()
		unlock, err := p.LockNamed(ctx, "runs/"+store.SanitizeRefName(state.ID)+"/tick-"+line.Recorded.Key)
		if err == nil {
			err = j.run(ctx, p, state, r.emit)
		}
		if err != nil && ctx.Err() != nil {
			err = errRequestSuperseded // cancelled; the next run handles the tick if it remains
		}
		return func() {
			j.ended, j.err, j.unlock = true, err, unlock
			r.dirtyFiles[state.Path] = rescanAlways
		}
	})
}

func (j *job) run(ctx context.Context, p *project.Project, state *store.PlanState, emit func(Event)) error {
	state, err := store.ReloadPlan(ctx, p, state)
	if err != nil {
		return err
	}
	current, _ := state.Written.Checklist.Entry(j.line.Recorded.Key)
	if state.Missing || !checkbox.IsSameRequest(current, j.line.Written) || state.Written.Digest() != j.planDigest {
		return errRequestSuperseded
	}
	if err := requireUniqueID(ctx, p, state); err != nil {
		return err
	}
	list, err := checkbox.ReadPlan(ctx, p, state)
	if err != nil {
		return err
	}
	return executeRequest(ctx, p, state, list, j.line, emit)
}

// resultAppliesTo reports whether the result of an ended job is still valid for line and state.
func (j *job) resultAppliesTo(line checkbox.Line, state *store.PlanState) bool {
	requestChanged := line.Request != checkbox.None &&
		(line.Request != j.line.Request ||
			line.Written.Note != j.line.Written.Note || line.Written.Reason != j.line.Written.Reason)
	planChanged := (j.line.Request == checkbox.Approve || j.line.Request == checkbox.Amend) &&
		state.Written.Digest() != j.planDigest
	return !errors.Is(j.err, errRequestSuperseded) && !requestChanged && !planChanged
}

// cancelIfUnticked cancels a Finish or Unify job if the user has unticked its box.
func (j *job) cancelIfUnticked(line checkbox.Line) {
	if (j.line.Request == checkbox.Finish || j.line.Request == checkbox.Unify) && !line.Written.Checked &&
		!line.Recorded.Checked &&
		line.Recorded.Stamp == j.line.Recorded.Stamp &&
		!line.StampDiffers() {
		j.cancel()
	}
}
