// Package apply implements the APPLY phase: it starts a plan, assigns its tasks, checks and commits their work, and
// runs agents on them.
package apply

import (
	"context"

	"teddy/internal/adapter/git"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/checkbox"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// StartPreview is the preview of a StartRequest: the base commit and the branches that the plan will use.
type StartPreview struct {
	Plan     string            `json:"plan"`
	Branch   string            `json:"branch"`
	Base     string            `json:"base"`
	Branches map[string]string `json:"branches"`

	LaunchesAgents bool `json:"-"`
}

// StartRequest records the branch and commit where APPLY begins, creates each role's workspace and, if an agent is
// configured, runs agents on the tasks. On a plan that has started it creates the missing workspaces, and releases the
// expired claims.
type StartRequest struct {
	Plan             *store.PlanState
	Agents           attempt.AgentConfig
	NoAgents         bool   // launch no agent
	SkipSkillsReason string // the reason to start without the required skills
}

// StartResult is the result of a StartRequest.
type StartResult struct {
	Plan      *store.PlanState
	RanAgents bool
}

// Describe implements service.Request.
func (r StartRequest) Describe() (phases.Action, markdown.SourceLocation) {
	action := phases.OpApply.Action(r.Plan.ID)
	if r.SkipSkillsReason != "" {
		action = action.WithSwitch("skip-skills")
	}
	return action, r.Plan.LocateEntry(planfile.AppliedKey)
}

func (r StartRequest) gateChecks(ctx context.Context, p *project.Project) gate.Checks {
	return gate.Checks{
		phases.GateDependenciesUnified: func(state *store.PlanState) error {
			_, err := requireDependencies(ctx, p, state)
			return err
		},
		phases.GateSkillsInstalled: func(state *store.PlanState) error {
			_, err := requireSkills(ctx, p, state, r.SkipSkillsReason)
			return err
		},
	}
}

// prepare returns the scheduler, which is nil if no agent is launched, and the commit that the plan starts from.
func (r StartRequest) prepare(
	ctx context.Context,
	p *project.Project,
) (scheduler *taskScheduler, start *planfile.Start, err error) {
	if err := p.RequireRepo(); err != nil {
		return nil, nil, err
	}
	if err := gate.Precheck(ctx, p, r.Plan, phases.Apply, r.gateChecks(ctx, p)); err != nil {
		return nil, nil, err
	}
	if !r.NoAgents {
		scheduler, err = newTaskScheduler(p, r.Plan, r.Agents)
	}
	if start = r.Plan.Progress.Started; start == nil && err == nil {
		start, err = resolveStartPoint(ctx, p, r.Plan)
	}
	return scheduler, start, err
}

// Preview implements service.Request.
func (r StartRequest) Preview(ctx context.Context, call service.Call) (service.Preview[*StartPreview], error) {
	p := call.Project()
	scheduler, start, err := r.prepare(ctx, p)
	if err != nil {
		return service.Preview[*StartPreview]{}, err
	}
	setup := &StartPreview{r.Plan.ID, start.Branch, git.AbbreviateHash(start.Base), map[string]string{}, scheduler != nil}
	for _, role := range phases.ListRoles(r.Plan.Plan()) {
		setup.Branches[role] = store.RoleBranch(p, r.Plan.ID, role)
	}
	return service.Preview[*StartPreview]{Details: setup}, nil
}

// Execute implements service.Request.
func (r StartRequest) Execute(ctx context.Context, call service.Call) (StartResult, error) {
	p := call.Project()
	scheduler, start, err := r.prepare(ctx, p)
	if err != nil {
		return StartResult{}, err
	}
	state, err := gate.Transition(ctx, p, r.Plan, phases.Apply, r.gateChecks(ctx, p), func(state *store.PlanState) error {
		if releaseExpiredClaims(p, state); state.Progress.Started != nil {
			return nil
		}
		return r.recordStart(ctx, p, state, start)
	})
	if err == nil {
		err = ensureWorkspaces(ctx, p, state)
	}
	if err == nil && scheduler != nil {
		err = checkbox.RunAgents(ctx, p, func() (err error) {
			state, err = scheduler.run(ctx, state)
			return err
		})
	}
	return StartResult{state, scheduler != nil}, err
}

func (r StartRequest) recordStart(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	start *planfile.Start,
) error {
	failed, err := requireDependencies(ctx, p, state)
	if err != nil {
		return err
	}
	for _, id := range failed {
		p.Warn("plan %s depends on %s, which was unified with a FAIL", state.ID, id)
	}
	state.Progress.Started = start
	if state.Progress.Overrides, err = requireSkills(ctx, p, state, r.SkipSkillsReason); err != nil {
		return err
	}
	checkout := worktree.NewCheckoutWorkspace(p, state.ID)
	if err := checkout.DeleteBaseline(); err != nil {
		return err
	}
	return checkout.RecordBaseline(ctx, worktree.NoTaskID)
}

func ensureWorkspaces(ctx context.Context, p *project.Project, state *store.PlanState) error {
	for _, role := range phases.ListRoles(state.Plan()) {
		unlock, err := worktree.Lock(ctx, p, state.ID, role)
		if err != nil {
			return err
		}
		start, err := resolveStartCommit(ctx, p, state, role, nil)
		if err == nil {
			_, err = worktree.Ensure(ctx, p, state, role, start)
		}
		if unlock(); err != nil {
			return err
		}
	}
	return nil
}
