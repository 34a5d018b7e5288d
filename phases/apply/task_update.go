package apply

import (
	"cmp"
	"context"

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

// TaskUpdate is the state of a task after it was blocked, released, retried or answered.
type TaskUpdate struct {
	ID       int                 `json:"id"`
	Name     string              `json:"name"`
	Status   planfile.TaskStatus `json:"status"`
	SavedRef string              `json:"saved,omitempty"` // the ref that holds its unfinished work
	Next     phases.Action       `json:"next"`
}

func newTaskUpdate(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	id int,
	savedRef string,
) *TaskUpdate {
	stamp := state.Progress.Task(id)
	return &TaskUpdate{id, stamp.Label, stamp.Status, savedRef, status.NextAction(ctx, p, state)}
}

// BlockRequest stops a task for a reason. Its unfinished work is saved under a ref.
type BlockRequest struct {
	Plan           *store.PlanState
	ID             int
	Holder, Reason string
}

// Describe implements service.Request.
func (r BlockRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpBlockTask.ForTask(r.ID), r.Plan.LocateTask(r.ID)
}

// Preview implements service.Request.
func (r BlockRequest) Preview(ctx context.Context, call service.Call) (preview service.Preview[struct{}], err error) {
	return preview, gate.Precheck(ctx, call.Project(), r.Plan, phases.Record, nil)
}

// Execute implements service.Request.
func (r BlockRequest) Execute(ctx context.Context, call service.Call) (*TaskUpdate, error) {
	return r.blockTask(ctx, call.Project())
}

func (r BlockRequest) blockTask(ctx context.Context, p *project.Project) (*TaskUpdate, error) {
	reason := markdown.ToSingleLine(r.Reason)
	if reason == "" {
		return nil, phases.Refuse(r.Plan.LocateTask(r.ID), phases.CodeNoReason, "blocking a task needs a reason").
			WithNext(phases.OpBlockTask.ForTask(r.ID).WithReasonPlaceholder())
	}
	return revokeClaim(ctx, p, r.Plan, r.ID, r.Holder, func(stamp *planfile.TaskStamp) { markBlocked(stamp, reason) })
}

// ReleaseRequest makes a running task pending again. Its unfinished work is saved under a ref.
type ReleaseRequest struct {
	service.NoPreview
	Plan   *store.PlanState
	ID     int
	Holder string
}

// Describe implements service.Request.
func (r ReleaseRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpReleaseTask.ForTask(r.ID), r.Plan.LocateTask(r.ID)
}

// Execute implements service.Request.
func (r ReleaseRequest) Execute(ctx context.Context, call service.Call) (*TaskUpdate, error) {
	p, state, id := call.Project(), r.Plan, r.ID
	if _, stamp, err := state.Task(id); err != nil {
		return nil, err
	} else if stamp.Status == planfile.Pending && state.State.IsActive() {
		return newTaskUpdate(ctx, p, state, id, ""), store.RepairPlan(ctx, p, state)
	} else if stamp.Status == planfile.Blocked {
		return nil, phases.Refuse(state.LocateTask(id), phases.CodeBlocked, "task %d is blocked, and nobody holds it", id).
			WithNext(phases.OpRetryTask.ForTask(id))
	}
	return revokeClaim(ctx, p, state, id, r.Holder, markPending)
}

// revokeClaim saves the unfinished work of task id and applies editStamp to its stamp. If holder is "", the caller is a
// person and may revoke any claim; otherwise a running task must be held by holder.
func revokeClaim(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	id int,
	holder string,
	editStamp func(*planfile.TaskStamp),
) (*TaskUpdate, error) {
	holder = cmp.Or(markdown.ToSingleLine(holder), p.Actor.Holder)
	state, task, unlock, err := lockTask(ctx, p, state, id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	requireRevocable := func(state *store.PlanState) error {
		switch stamp := state.Progress.Task(id); {
		case stamp.Status == planfile.Done, stamp.Status == planfile.Running && holder != "" && stamp.Holder != holder:
			return requireReady(ctx, p, state, task)
		case isLaunchedAgent(p, holder) && stamp.Holder != holder:
			return newLostClaimError(state, id, holder)
		}
		return nil
	}
	if err := cmp.Or(gate.Precheck(ctx, p, state, phases.Record, nil), requireRevocable(state)); err != nil {
		return nil, err
	}
	savedRef := ""
	if state.Progress.Task(id).Status == planfile.Running || requireSchedulable(ctx, p, state, task) == nil {
		if savedRef, err = saveAndResetWorkspace(ctx, p, state, task); err != nil {
			return nil, err
		}
	}
	state, err = gate.Transition(ctx, p, state, phases.Record, nil, func(state *store.PlanState) error {
		if err := requireRevocable(state); err != nil {
			return err
		}
		editStamp(state.Progress.Task(id))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return newTaskUpdate(ctx, p, state, id, savedRef), nil
}

// saveAndResetWorkspace saves task's unfinished work under a ref, which it returns, and excludes that work from the
// next task. The caller holds the role's lock.
func saveAndResetWorkspace(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	task planfile.Task,
) (string, error) {
	role := phases.TaskRole(state.Plan(), task)
	workspace := worktree.Find(ctx, p, state, role)
	if workspace == nil || task.IsCheckpoint() {
		return "", nil
	}
	config, err := p.LoadConfig()
	if err != nil {
		return "", err
	}
	start, err := resolveStartCommit(ctx, p, state, role, nil)
	if err != nil {
		return "", err
	}
	if stamp := state.Progress.Task(task.ID); stamp != nil && stamp.Status == planfile.Running {
		workspace.Claimed = true
	}
	return workspace.SaveAndResetChanges(ctx, state.Plan(), task, config, start)
}

// SaveUnfinishedWork saves and resets the work that the pending task id has in its workspace, for example after its
// agent was stopped. An amendment calls it for each task that is cancelled or assigned to another role.
func SaveUnfinishedWork(ctx context.Context, p *project.Project, state *store.PlanState, id int) error {
	state, task, unlock, err := lockTask(ctx, p, state, id)
	if err != nil {
		return err
	}
	defer unlock()
	if requireSchedulable(ctx, p, state, task) != nil {
		return nil // the changes in the role's workspace belong to another task
	}
	savedRef, err := saveAndResetWorkspace(ctx, p, state, task)
	if savedRef != "" {
		p.Warn("the unfinished work of task %d is saved as %s", id, savedRef)
	}
	return err
}

// RetryRequest makes a blocked task pending again.
type RetryRequest struct {
	service.NoPreview
	Plan *store.PlanState
	ID   int
}

// Describe implements service.Request.
func (r RetryRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpRetryTask.ForTask(r.ID), r.Plan.LocateTask(r.ID)
}

// Execute implements service.Request.
func (r RetryRequest) Execute(ctx context.Context, call service.Call) (*TaskUpdate, error) {
	p, id := call.Project(), r.ID
	state, err := gate.Transition(ctx, p, r.Plan, phases.Retry, nil, func(state *store.PlanState) error {
		task, stamp, err := state.Task(id)
		switch {
		case err != nil:
			return err
		case stamp.Status == planfile.Blocked:
			markPending(stamp)
		case stamp.Status != planfile.Pending:
			return requireReady(ctx, p, state, task)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	updateReadyWorktrees(ctx, p, state)
	return newTaskUpdate(ctx, p, state, id, ""), nil
}
