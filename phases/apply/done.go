package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"teddy/internal/adapter/git"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// FinishRequest reads a task's change from git, runs its check, commits it and stamps the task.
type FinishRequest struct {
	Plan   *store.PlanState
	ID     int
	Holder string
	Note   string

	isAnswer      bool                      // a person is attesting a manual check that the task waited for
	handover      string                    // a launched agent's summary for the agents of later tasks
	reportedFiles []string                  // the files that the agent reports as changed
	editStamp     func(*planfile.TaskStamp) // changes the stamp in the same write
}

// Describe implements service.Request.
func (r FinishRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpFinishTask.ForTask(r.ID), r.Plan.LocateTask(r.ID)
}

// Preview implements service.Request. It checks the gates that need no command to run.
func (r FinishRequest) Preview(ctx context.Context, call service.Call) (preview service.Preview[struct{}], err error) {
	task, _, err := r.Plan.Task(r.ID)
	if err == nil {
		err = r.newFinisher(call.Project(), r.Plan, task).precheck(ctx)
	}
	return preview, err
}

func (r FinishRequest) newFinisher(p *project.Project, state *store.PlanState, task planfile.Task) *finisher {
	r.Holder, r.Note = cmp.Or(markdown.ToSingleLine(r.Holder), p.Actor.Holder), markdown.ToSingleLine(r.Note)
	return &finisher{project: p, state: state, task: task, request: r, startTime: p.Now()}
}

// FinishResult is the result of a FinishRequest.
type FinishResult struct {
	ID          int           `json:"id"`
	Name        string        `json:"name"`
	Status      string        `json:"status"`
	Evidence    string        `json:"evidence"` // verified or attested
	Commit      string        `json:"commit"`
	Files       []string      `json:"files"`
	Deviations  []string      `json:"deviations"`
	AlreadyDone bool          `json:"already,omitzero"`
	Next        phases.Action `json:"next"`
}

// finisher holds the state of one FinishRequest while the gates of the Finish event are evaluated.
type finisher struct {
	project   *project.Project
	state     *store.PlanState
	task      planfile.Task
	request   FinishRequest
	startTime time.Time

	config     *configfile.Config
	workspace  *worktree.Workspace
	work       *worktree.Work
	deviations []string
	verified   bool // the check has passed on work, or the task has no check command
}

// Execute implements service.Request.
func (r FinishRequest) Execute(ctx context.Context, call service.Call) (*FinishResult, error) {
	p := call.Project()
	state, alreadyDone, err := r.finishTask(ctx, p)
	if err != nil {
		return nil, err
	}
	updateReadyWorktrees(ctx, p, state)
	stamp := state.Progress.Task(r.ID)
	files, err := store.ListTaskFiles(ctx, p, *stamp)
	return &FinishResult{
		ID:          stamp.ID,
		Name:        stamp.Label,
		Status:      string(stamp.Status),
		Evidence:    phases.DescribeOutcome(*stamp),
		Commit:      git.AbbreviateHash(stamp.Commit),
		Files:       files,
		Deviations:  stamp.Deviations,
		AlreadyDone: alreadyDone,
		Next:        status.NextAction(ctx, p, state),
	}, err
}

func (r FinishRequest) finishTask(
	ctx context.Context,
	p *project.Project,
) (_ *store.PlanState, alreadyDone bool, err error) {
	state, task, unlock, err := lockTask(ctx, p, r.Plan, r.ID)
	if err != nil {
		return nil, false, err
	}
	defer unlock()
	if state.Progress.Task(task.ID).Status == planfile.Done {
		return state, true, store.RepairPlan(ctx, p, state)
	}
	f := r.newFinisher(p, state, task)
	if err := f.precheck(ctx); err != nil {
		return nil, false, err
	}
	if err := f.prepareWork(ctx); err != nil {
		return nil, false, err
	}
	if err := f.runCheck(ctx); err != nil {
		return nil, false, f.recordFailedCheck(ctx, err)
	}
	commit, err := f.commitWork(ctx)
	if err != nil {
		return nil, false, err
	}
	state, err = f.stampDone(ctx, commit)
	return state, false, err
}

func (f *finisher) precheck(ctx context.Context) (err error) {
	err = gate.Precheck(ctx, f.project, f.state, phases.Finish, gate.Checks{
		phases.GateHolder: func(state *store.PlanState) error { return f.requireHolder(ctx, state) },
	})
	if err == nil {
		f.config, err = gate.ApprovedConfig(f.project, f.state)
	}
	return err
}

// lockTask acquires the lock of the role of task id, and reloads the plan under it.
func lockTask(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	id int,
) (*store.PlanState, planfile.Task, func(), error) {
	task, _, err := state.Task(id)
	if err != nil {
		return nil, task, nil, err
	}
	role := phases.TaskRole(state.Plan(), task)
	if p.Actor.Role != "" && p.Actor.Role != role {
		return nil, task, nil, phases.Refuse(state.LocateTask(id), phases.CodeOtherRole,
			"task %d is not for %s", id, p.Actor.Role).
			WithNext(phases.OpStatus.Action())
	}
	unlock, err := worktree.Lock(ctx, p, state.ID, role)
	if err != nil {
		return nil, task, nil, err
	}
	if state, err = store.ReloadPlan(ctx, p, state); err == nil {
		task, _, err = state.Task(id)
	}
	if err != nil {
		unlock()
		return nil, task, nil, err
	}
	return state, task, unlock, nil
}

// requireHolder implements the gate Holder.
func (f *finisher) requireHolder(ctx context.Context, state *store.PlanState) error {
	_, stamp, err := state.Task(f.task.ID)
	switch caller := cmp.Or(f.request.Holder, phases.TaskRole(state.Plan(), f.task)); {
	case err != nil:
		return err
	case isHeldBy(*stamp, caller), stamp.PendingQuestion != "" && f.request.isAnswer:
		return nil
	case isLaunchedAgent(f.project, caller):
		return newLostClaimError(state, stamp.ID, caller)
	case store.IsLeaseExpired(f.project, *stamp):
		released := *state
		released.Progress = state.Progress.Clone()
		markPending(released.Progress.Task(stamp.ID))
		state = &released
	}
	if err := requireReady(ctx, f.project, state, f.task); err != nil {
		return err
	}
	// Finishing an unclaimed task claims it, and claims may be paused.
	return gate.Precheck(ctx, f.project, state, phases.Claim, nil)
}

func (f *finisher) role() string { return phases.TaskRole(f.state.Plan(), f.task) }

// retryAction returns the command that repeats the request.
func (f *finisher) retryAction() phases.Action {
	return status.FinishActionAs(f.state, f.task, f.request.Holder)
}

func (f *finisher) commitWork(ctx context.Context) (string, error) {
	subject := markdown.ToSingleLine(f.config.CommitPrefix + " " + f.task.Label())
	message := fmt.Sprintf("%s\n\nTeddy-Plan: %s\nTeddy-Task: %d\nTeddy-Role: %s", subject, f.state.ID, f.task.ID,
		f.role())
	commit, err := f.workspace.Commit(ctx, f.work, f.task.ID, message)
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.Args[0] == "commit" && failure.LockFile == "" {
		return "", phases.Refuse(f.state.LocateTask(f.task.ID), phases.CodeCommitRejected,
			"git did not accept the commit %q of task %d. If its message is at fault, set commit_prefix in CONFIG.md", subject,
			f.task.ID).
			WithOutput(failure.Output).
			WithNext(f.retryAction())
	} else if err != nil {
		return "", err
	}
	if matchesWork, err := f.workspace.CommitMatchesWork(ctx, commit, f.work); err != nil {
		return "", err
	} else if !matchesWork {
		// A commit hook changed the committed content, so the scope and the check are evaluated again.
		if err := f.readWork(ctx, f.work.Start); err != nil {
			return "", err
		}
		if err := f.runCheck(ctx); err != nil {
			return "", err
		}
	}
	_, err = store.CreateBackupRef(ctx, f.project, f.state.ID, fmt.Sprint("tasks/", f.task.ID), commit)
	return commit, err
}

func (f *finisher) stampDone(ctx context.Context, commit string) (*store.PlanState, error) {
	checks := gate.Checks{
		phases.GateHolder:   func(state *store.PlanState) error { return f.requireHolder(ctx, state) },
		phases.GateInScope:  f.requireInScope,
		phases.GateVerified: f.requireVerified,
	}
	return gate.Transition(ctx, f.project, f.state, phases.Finish, checks, func(state *store.PlanState) error {
		stamp := state.Progress.Task(f.task.ID)
		if !isHeldBy(*stamp, cmp.Or(f.request.Holder, f.role())) && !f.request.isAnswer {
			markPending(stamp) // its lease expired, or it was unclaimed
		}
		if stamp.Status != planfile.Running {
			stamp.Holder, stamp.Started = cmp.Or(f.request.Holder, f.role()), f.startTime
		}
		stamp.Status, stamp.PendingQuestion, stamp.Duration = planfile.Done, "", f.project.Now().Sub(stamp.Started)
		stamp.AwaitsManualCheck = false
		stamp.BaseCommit, stamp.Commit, stamp.Verified = f.work.Start, commit, f.task.Verify.Kind == planfile.CheckCommand
		stamp.Note, stamp.Deviations = f.request.Note, f.deviations
		stamp.Handover = cmp.Or(f.request.handover, stamp.Handover)
		if f.request.editStamp != nil {
			f.request.editStamp(stamp)
		}
		return nil
	})
}
