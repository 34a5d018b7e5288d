package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/session"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// ClaimRequest claims a ready task atomically, and prepares its workspace. Every field except Plan is optional.
type ClaimRequest struct {
	service.NoPreview
	Plan    *store.PlanState
	ID      int
	Role    string
	Holder  string // the holder's name; the role's by default
	Session string // the agent session that the hooks treat as the task's owner
}

// Describe implements service.Request.
func (r ClaimRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpClaimTask.Action(), markdown.StartOfFile(r.Plan.Path)
}

// ClaimResult is the result of a ClaimRequest.
type ClaimResult struct {
	ID       int           `json:"id"`
	Name     string        `json:"name"`
	Role     string        `json:"role"`
	Holder   string        `json:"holder"`
	Worktree string        `json:"worktree"`
	Brief    string        `json:"brief"`
	Next     phases.Action `json:"next"`
}

// Execute implements service.Request.
func (r ClaimRequest) Execute(ctx context.Context, call service.Call) (*ClaimResult, error) {
	p := call.Project()
	for {
		state, task, err := r.stampClaim(ctx, p)
		if err != nil {
			return nil, err
		}
		workspace, err := prepareClaimedWorkspace(ctx, p, state, task)
		if phases.HasCode(err, phases.CodeDependencyConflict) && r.ID == 0 {
			p.Warn("%s", phases.AsRefusal(err).Message)
			continue
		} else if err != nil {
			return nil, err
		}
		holder := state.Progress.Task(task.ID).Holder
		session.RecordClaim(p, state.ID, task.ID, holder, r.Session)
		brief, err := RenderBrief(p, state, task, workspace.Root, "")
		return &ClaimResult{
			ID:       task.ID,
			Name:     task.Label(),
			Role:     task.Role.Value,
			Holder:   holder,
			Worktree: workspace.Root,
			Brief:    brief,
			Next:     status.FinishAction(state, task),
		}, err
	}
}

// stampClaim stamps a task as running.
func (r ClaimRequest) stampClaim(ctx context.Context, p *project.Project) (*store.PlanState, planfile.Task, error) {
	var task planfile.Task
	state := r.Plan
	r.Holder, r.Role = cmp.Or(markdown.ToSingleLine(r.Holder), p.Actor.Holder), cmp.Or(r.Role, p.Actor.TeammateRole())
	if strings.Contains(r.Holder, ",") || len(r.Holder) > 100 {
		return nil, task, phases.Refuse(markdown.SourceLocation{}, phases.CodeUsage,
			"--as %q is invalid: expected at most 100 bytes and no comma", r.Holder).
			WithNext(phases.OpClaimTask.Action().WithPlaceholder("as", "NAME"))
	}
	claimed, err := gate.Transition(ctx, p, state, phases.Claim, nil, func(state *store.PlanState) (err error) {
		releaseExpiredClaims(p, state)
		if task, err = selectTask(ctx, p, state, r); err != nil {
			return err
		}
		if stamp := state.Progress.Task(task.ID); stamp.Status != planfile.Running {
			stamp.Status, stamp.Started = planfile.Running, p.Now()
			stamp.Holder = cmp.Or(r.Holder, phases.TaskRole(state.Plan(), task))
			stamp.Launched = isLaunchedAgent(p, stamp.Holder)
		}
		return nil
	})
	if refusal := phases.AsRefusal(err); refusal != nil && refusal.Code == phases.CodeWrongState && r.ID == 0 {
		if current, _ := store.ReloadPlan(ctx, p, state); current != nil &&
			(current.State == phases.Applied || !current.State.IsOpen()) {
			refusal.Code = phases.CodeNothingReady
			refusal.Message = "no task is ready: plan " + state.ID + " is " + string(current.State)
		}
	}
	return claimed, task, err
}

// prepareClaimedWorkspace prepares the workspace of a task that was just claimed. On failure it releases the claim.
func prepareClaimedWorkspace(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	task planfile.Task,
) (workspace *worktree.Workspace, err error) {
	unlock, err := worktree.Lock(ctx, p, state.ID, phases.TaskRole(state.Plan(), task))
	if err == nil {
		defer unlock()
		workspace, _, err = prepareWorkspace(ctx, p, state, task)
	}
	if err = blockOnConflict(ctx, p, state, task.ID, err); err != nil {
		return nil, errors.Join(err, releaseClaim(ctx, p, state, task.ID, state.Progress.Task(task.ID).Holder))
	}
	return workspace, nil
}

func selectTask(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	request ClaimRequest,
) (planfile.Task, error) {
	plan := state.Plan()
	if request.Role != "" && !slices.Contains(phases.ListRoles(plan), request.Role) {
		return planfile.Task{}, phases.Refuse(markdown.StartOfFile(state.Path), phases.CodeUnknownRole,
			"plan %s has no role %q, only %s", state.ID, request.Role, phases.JoinTruncated(phases.ListRoles(plan))).
			WithNext(phases.OpStatus.Action())
	}
	if request.ID != 0 {
		task, stamp, err := state.Task(request.ID)
		if err == nil && request.Role != "" && request.Role != phases.TaskRole(plan, task) && !task.IsCheckpoint() {
			err = phases.Refuse(state.LocateTask(task.ID), phases.CodeOtherRole,
				"task %d is for %s, not %s", task.ID, task.Role.Value, request.Role).
				WithNext(phases.OpClaimTask.Action().WithFlag("role", request.Role))
		}
		if err != nil || request.Holder != "" && isHeldBy(*stamp, request.Holder) {
			return task, err
		}
		return task, requireReady(ctx, p, state, task)
	}
	for _, task := range state.Schedule().ReadyTasks(state.Progress) {
		if !task.IsCheckpoint() && (request.Role == "" || request.Role == phases.TaskRole(plan, task)) {
			return task, nil
		}
	}
	return planfile.Task{}, newNothingReadyError(ctx, p, state, request.Role)
}

func newNothingReadyError(ctx context.Context, p *project.Project, state *store.PlanState, role string) error {
	next := status.NextAction(ctx, p, state)
	if next.Operation == phases.OpClaimTask {
		next = phases.OpStatus.Action()
	}
	message := "no task is ready"
	if role != "" {
		message += " for " + role
	}
	for _, task := range state.Plan().Tasks {
		if stamp := state.Progress.Task(task.ID); phases.TaskRole(state.Plan(), task) == role &&
			isHeldBy(*stamp, stamp.Holder) {
			message += fmt.Sprintf(": its task %d is held by %s", task.ID, stamp.Holder)
		}
	}
	return phases.Refuse(state.LocateEntry(planfile.AppliedKey), phases.CodeNothingReady, "%s", message).WithNext(next)
}

// requireReady returns a refusal with the reason if task cannot be claimed now.
func requireReady(ctx context.Context, p *project.Project, state *store.PlanState, task planfile.Task) error {
	stamp, location := state.Progress.Task(task.ID), state.LocateTask(task.ID)
	switch {
	case stamp.PendingQuestion != "", task.IsCheckpoint() && stamp.Status == planfile.Pending:
		return phases.Refuse(location, phases.CodeNeedsPerson, "task %d waits for a person's answer", task.ID).
			WithNext(phases.AnswerAction(task.ID))
	case stamp.Status == planfile.Running && stamp.Launched:
		return phases.Refuse(location, phases.CodeHeld,
			"task %d is held by %s, and teddy checks it when that agent ends", task.ID, stamp.Holder).
			WithNext(phases.OpStatus.Action())
	case stamp.Status == planfile.Running:
		return phases.Refuse(location, phases.CodeHeld, "task %d is held by %s", task.ID, stamp.Holder).
			WithNext(status.FinishAction(state, task))
	case stamp.Status == planfile.Blocked:
		return phases.Refuse(location, phases.CodeBlocked, "task %d is blocked: %s", task.ID, stamp.Reason).
			WithNext(phases.OpRetryTask.ForTask(task.ID))
	case stamp.Status == planfile.Done:
		return phases.Refuse(location, phases.CodeDone, "task %d is done", task.ID).WithNext(status.NextAction(ctx, p, state))
	}
	return requireSchedulable(ctx, p, state, task)
}

func requireSchedulable(ctx context.Context, p *project.Project, state *store.PlanState, task planfile.Task) error {
	schedule := state.Schedule()
	if slices.ContainsFunc(schedule.ReadyTasks(state.Progress), func(t planfile.Task) bool { return t.ID == task.ID }) {
		return nil
	}
	blocker := "its role's running task"
	if unmet := schedule.UnmetDependencies(task.ID, state.Progress); len(unmet) > 0 {
		blocker = "task " + phases.JoinTruncated(phases.FormatIDs(unmet))
	}
	return phases.Refuse(state.LocateTask(task.ID), phases.CodeNotReady, "task %d waits for %s", task.ID, blocker).
		WithNext(status.NextAction(ctx, p, state))
}

func newLostClaimError(state *store.PlanState, id int, holder string) error {
	return phases.Refuse(state.LocateTask(id), phases.CodeLostClaim, "%s no longer holds task %d", holder, id).
		WithNext(phases.OpStatus.Action())
}
