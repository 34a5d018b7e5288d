// Package gate evaluates the gates of a plan's transitions, and commits a transition once all have passed.
package gate

import (
	"context"
	"path"
	"strings"

	"teddy/mdstate"
	"teddy/mdstate/configfile"
	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

// Checks holds an operation's checks for the gates that are particular to it. Each is a
// predicate on the plan, and on evidence that the operation has already gathered.
type Checks map[phases.Gate]func(*store.PlanState) error

// bind returns the operation's checks and the common ones, bound to state.
func (checks Checks) bind(ctx context.Context, p *project.Project, state *store.PlanState) phases.Checks {
	bound := phases.Checks{
		phases.GateOnBranch:          func() error { return requirePlanBranch(ctx, p, state) },
		phases.GateConfigApproved:    func() error { _, err := ApprovedConfig(p, state); return err },
		phases.GateNoOtherActivePlan: func() error { return requireNoOtherActivePlan(ctx, p, state) },
	}
	for gate, check := range checks {
		bound[gate] = func() error { return check(state) }
	}
	return bound
}

// Precheck evaluates the common gates of an event and those in checks, so that an operation is
// refused before it does any work. It takes no lock, and authorises nothing.
func Precheck(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	event phases.Event,
	checks Checks,
) error {
	if err := requireTransition(ctx, p, state, event); err != nil {
		return err
	}
	return phases.PlanMachine.Precheck(state.State, event, checks.bind(ctx, p, state))
}

// Begin acquires the lock, reloads the plan, and evaluates every gate of event on it. The caller closes the
// transaction.
func Begin(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	event phases.Event,
	checks Checks,
) (*store.Transaction, phases.GateResults, error) {
	var results phases.GateResults
	transaction, err := store.Begin(ctx, p, state)
	if err != nil {
		return nil, results, err
	}
	if err = requireTransition(ctx, p, transaction.Plan, event); err == nil {
		results, err = phases.PlanMachine.Evaluate(transaction.Plan.State, event, checks.bind(ctx, p, transaction.Plan))
	}
	if err != nil {
		transaction.Close()
		return nil, results, err
	}
	return transaction, results, nil
}

// Transition calls Begin, then edit, which changes the stamps, then Commit. It returns the updated plan.
func Transition(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	event phases.Event,
	checks Checks,
	edit func(*store.PlanState) error,
) (*store.PlanState, error) {
	transaction, results, err := Begin(ctx, p, state, event, checks)
	if err != nil {
		return nil, err
	}
	defer transaction.Close()
	if err := edit(transaction.Plan); err != nil {
		return nil, err
	}
	return transaction.Plan, transaction.Commit(ctx, results)
}

// requireTransition refuses an event while the journal has an entry, or in a state that has no transition for it.
func requireTransition(ctx context.Context, p *project.Project, state *store.PlanState, event phases.Event) error {
	if err := requireEmptyJournal(p, state); err != nil {
		return err
	}
	if _, found := phases.PlanMachine.Find(state.State, event); !found {
		return newInvalidTransitionError(ctx, p, state, event)
	}
	return nil
}

func newInvalidTransitionError(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	event phases.Event,
) error {
	key, reason := planfile.ApprovedKey, "it is "+string(state.State)
	switch state.State {
	case phases.Draft:
		if reason = "it is not approved"; state.Edited {
			reason = "it was edited after it was approved"
		} else if state.Written.Progress.Approved != nil {
			reason = "its approval was not given in this clone"
		}
	case phases.Approved:
		key, reason = planfile.AppliedKey, "APPLY has not started"
	case phases.Applying:
		key, reason = planfile.AppliedKey, "its tasks are not all settled"
	case phases.Amending:
		reason = "it was edited after APPLY started, and the change is not accepted yet"
	default:
		key = planfile.UnifiedKey
	}
	if event == phases.Rollback {
		reason = "it is not unified but " + string(state.State)
	}
	verb := map[phases.Event]string{
		phases.Claim:    "claim a task of",
		phases.Finish:   "finish a task of",
		phases.Record:   "change a task of",
		phases.Retry:    "retry a task of",
		phases.Rollback: "roll back",
		phases.Undo:     "undo the rollback of",
	}[event]
	if verb == "" {
		verb = string(event)
	}
	return phases.Refuse(state.LocateEntry(key), phases.CodeWrongState, "cannot %s plan %s: %s", verb, state.ID, reason).
		WithNext(status.NextAction(ctx, p, state))
}

func requirePlanBranch(ctx context.Context, p *project.Project, state *store.PlanState) error {
	onBranch, err := store.IsOnPlanBranch(ctx, p, state)
	if err != nil || onBranch {
		return err
	}
	return phases.Refuse(state.LocateEntry(planfile.AppliedKey), phases.CodeWrongBranch,
		"plan %s runs on the branch %s, which is not checked out", state.ID, state.Progress.Started.Branch).
		WithNext(status.SwitchBranchAction(ctx, p, state))
}

// RequireUserBranch refuses to start new work on a plan's solo branch, from which it would never land.
func RequireUserBranch(ctx context.Context, p *project.Project, location markdown.SourceLocation) error {
	branch, err := p.Repo.CurrentBranch(ctx)
	if err != nil || !strings.HasPrefix(branch, "teddy/") || !strings.HasSuffix(branch, "/"+phases.SoloRole) {
		return err
	}
	next := phases.ShellAction("git switch -")
	if state, _ := store.FindPlan(ctx, p, strings.TrimPrefix(path.Base(path.Dir(branch)), p.Scope+"-")); state != nil &&
		state.Progress.Started != nil {
		next = status.SwitchBranchAction(ctx, p, state)
	}
	return phases.Refuse(location, phases.CodeWrongBranch, "%s is the branch of a plan that is closed", branch).
		WithNext(next)
}

func requireNoOtherActivePlan(ctx context.Context, p *project.Project, state *store.PlanState) error {
	active, err := store.ActivePlan(ctx, p)
	if err != nil || active == nil || active.ID == state.ID {
		return err
	}
	return phases.Refuse(active.LocateEntry(planfile.UnifiedKey), phases.CodeLoopOpen,
		"plan %s is %s; its loop must be closed first", active.ID, active.State).
		WithNext(status.NextAction(ctx, p, active))
}

// ApprovedConfig returns CONFIG.md if its commands are the ones approved with the plan.
func ApprovedConfig(p *project.Project, state *store.PlanState) (*configfile.Config, error) {
	config, err := p.LoadConfig()
	if err == nil && !state.IsConfigApproved(config) {
		err = phases.Refuse(markdown.StartOfFile(mdstate.ConfigFile), phases.CodeSettingsChanged,
			"the commands in CONFIG.md have changed since plan %s was approved", state.ID).
			WithNext(status.RenewApprovalAction(state))
	}
	return config, err
}

func requireEmptyJournal(p *project.Project, state *store.PlanState) error {
	entry, err := store.ReadJournal(p)
	if entry == nil {
		return err
	}
	return entry.NewUnfinishedError(state.LocateEntry(planfile.UnifiedKey))
}
