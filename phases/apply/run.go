package apply

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"teddy/mdstate/configfile"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// pollInterval is how often the scheduler reloads the plan to detect an answer, an amendment or a lost claim.
const pollInterval = 250 * time.Millisecond

// taskScheduler runs agents on the tasks of one plan.
type taskScheduler struct {
	project      *project.Project
	requested    attempt.AgentConfig // before CONFIG's defaults and the roles' own settings
	config       *configfile.Config
	holderSuffix string // makes its holders' names differ from those of every earlier scheduler

	warnedOfHooks sync.Map // the clients already reported as running without hooks
}

// runningTask is a task that one of the scheduler's agents works on.
type runningTask struct {
	role, holder string
	cancel       context.CancelCauseFunc
}

type taskResult struct {
	id  int
	err error
}

var errClaimLost = errors.New("the agent no longer holds the task")

// newTaskScheduler checks that every role has a client that is installed. It returns nil if no agent is named anywhere.
func newTaskScheduler(
	p *project.Project,
	state *store.PlanState,
	requested attempt.AgentConfig,
) (*taskScheduler, error) {
	config, err := p.LoadConfig()
	if err != nil {
		return nil, err
	}
	namesAgent := func(role planfile.Role) bool { return role.Agent != "" }
	if !requested.WithDefaults(config).HasAgent() && !slices.ContainsFunc(state.Plan().Roles, namesAgent) {
		return nil, nil
	}
	s := &taskScheduler{project: p, requested: requested, config: config, holderSuffix: strings.ToLower(rand.Text()[:4])}
	for _, role := range phases.ListRoles(state.Plan()) {
		if _, _, err := s.newExecutor(state, role); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *taskScheduler) newExecutor(
	state *store.PlanState,
	name string,
) (attempt.Executor, attempt.AgentConfig, error) {
	role, _ := state.Plan().Role(name)
	config, location := s.requested.ForRole(s.config, role), state.Plan().Locate(role.Name.Offset)
	if !config.HasAgent() {
		return nil, config, phases.Refuse(location, phases.CodeNoAgent, "the role %s has no agent", name).
			WithNext(phases.OpApply.Action(state.ID).WithPlaceholder("agent", "NAME"))
	}
	executor, err := attempt.NewLocalExecutor(s.project, config, location)
	return executor, config, err
}

// run schedules agents on a started plan until it is settled or waits for a person. After any interruption the next run
// can resume the plan. The caller holds the runner lock.
func (s *taskScheduler) run(ctx context.Context, state *store.PlanState) (*store.PlanState, error) {
	p := s.project
	state, err := gate.Transition(ctx, p, state, phases.Record, nil, func(state *store.PlanState) error {
		for i, stamp := range state.Progress.Tasks {
			if isHeldBy(stamp, stamp.Holder) && stamp.Launched { // its runner has exited, because the runner lock was free
				markPending(&state.Progress.Tasks[i])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := store.RecordLaunch(p, state.ID, s.requested.AddFlags(phases.OpApply.Action(state.ID))); err != nil {
		return nil, err
	}
	if state, err = s.scheduleTasks(ctx, state); state.State == phases.Cancelled {
		return state, phases.Refuse(state.LocateEntry(planfile.UnifiedKey), phases.CodeCancelled,
			"plan %s was cancelled, and its agents are stopped", state.ID).
			WithNext(status.NextAction(ctx, p, nil))
	} else if err != nil || state.Plan().IsSolo() {
		return state, err
	}
	if changedFiles, err := worktree.NewCheckoutWorkspace(p, state.ID).
		ListUncommittedChanges(ctx); err == nil &&
		len(changedFiles) > 0 {
		p.Warn("these files changed in your checkout while the team worked, and are no part of the plan: %s",
			phases.JoinTruncated(changedFiles))
	}
	return state, nil
}

func (s *taskScheduler) scheduleTasks(ctx context.Context, state *store.PlanState) (*store.PlanState, error) {
	running, results := map[int]runningTask{}, make(chan taskResult)
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var failure error // once it is set no task starts, but running tasks may finish
	for {
		if current, err := store.ReloadPlan(ctx, s.project, state); err == nil {
			state = current
		} else {
			failure = cmp.Or(failure, err)
		}
		for id, task := range running {
			if stamp := state.Progress.Task(id); stamp == nil || stamp.Holder != task.holder {
				task.cancel(errClaimLost)
			}
		}
		if failure = cmp.Or(failure, context.Cause(ctx)); failure == nil && state.State == phases.Applying {
			failure = s.startReadyTasks(ctx, state, running, results)
		}
		if len(running) == 0 {
			return state, failure
		}
		select {
		case result := <-results:
			delete(running, result.id)
			failure = cmp.Or(failure, result.err)
		case <-poll.C:
		}
	}
}

func (s *taskScheduler) startReadyTasks(
	ctx context.Context,
	state *store.PlanState,
	running map[int]runningTask,
	results chan<- taskResult,
) error {
	var busyRoles []string
	for _, task := range running {
		busyRoles = append(busyRoles, task.role)
	}
	limits := s.requested.WithDefaults(s.config)
	for _, task := range state.Schedule().StartableTasks(state.Progress, busyRoles, limits.Jobs) {
		if _, err := attempt.RemainingBudget(limits.Budget, phases.SumUsage(state.Progress.Tasks...).Cost); err != nil {
			return s.newOverBudgetError(state)
		}
		role, actor := phases.TaskRole(state.Plan(), task), s.project.Actor
		actor.Holder = store.RoleSlug(role) + " (agent " + s.holderSuffix + ")"
		p := s.project.WithActor(actor)
		claimed, task, err := ClaimRequest{Plan: state, ID: task.ID}.stampClaim(ctx, p)
		if phases.AsRefusal(err) != nil && !phases.HasCode(err, phases.CodeWrongBranch, phases.CodeInterrupted) {
			continue // someone else claimed it first, or edited the plan
		} else if err != nil {
			return err
		}
		taskCtx, cancel := context.WithCancelCause(ctx)
		running[task.ID] = runningTask{role, actor.Holder, cancel}
		go func() {
			defer cancel(nil)
			job := &taskJob{scheduler: s, project: p, state: claimed, task: task, role: role}
			results <- taskResult{task.ID, job.run(taskCtx)}
		}()
	}
	return nil
}

func (s *taskScheduler) newOverBudgetError(state *store.PlanState) error {
	retry := s.requested
	retry.Budget = 0
	return phases.Refuse(state.LocateEntry(planfile.AppliedKey), phases.CodeOverBudget,
		"plan %s has spent $%.2f of its $%.2f",
		state.ID, phases.SumUsage(state.Progress.Tasks...).Cost, s.requested.WithDefaults(s.config).Budget).
		WithNext(retry.AddFlags(phases.OpApply.Action(state.ID)).WithPlaceholder("budget", "DOLLARS"))
}
