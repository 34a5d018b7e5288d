package apply

import (
	"context"

	"teddy/mdstate/planfile"
	"teddy/mdstate/stamps"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/store"
)

// The changes to a task's stamp that several commands make.

func isHeldBy(stamp planfile.TaskStamp, holder string) bool {
	return stamp.Status == planfile.Running && stamp.Holder == holder && stamp.PendingQuestion == ""
}

func markPending(stamp *planfile.TaskStamp) {
	stamp.Status, stamp.Holder, stamp.PendingQuestion, stamp.Reason = planfile.Pending, "", "", ""
	stamp.Launched, stamp.AwaitsManualCheck = false, false
}

func markBlocked(stamp *planfile.TaskStamp, reason string) {
	markPending(stamp)
	stamp.Status, stamp.Reason = planfile.Blocked, reason
}

// releaseExpiredClaims makes pending the tasks of agents whose runner has exited. Their work stays in the workspace.
func releaseExpiredClaims(p *project.Project, state *store.PlanState) {
	for i, stamp := range state.Progress.Tasks {
		if store.IsLeaseExpired(p, stamp) {
			markPending(&state.Progress.Tasks[i])
		}
	}
}

// releaseClaim makes task id pending again if holder still holds it. Its work stays in the workspace.
func releaseClaim(ctx context.Context, p *project.Project, state *store.PlanState, id int, holder string) error {
	ctx = context.WithoutCancel(ctx)
	_, err := gate.Transition(ctx, p, state, phases.Record, nil, func(state *store.PlanState) error {
		if stamp := state.Progress.Task(id); isHeldBy(*stamp, holder) {
			markPending(stamp)
		}
		return nil
	})
	return err
}

func recordAttempt(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	id int,
	attempt stamps.Attempt,
	editStamp func(*planfile.TaskStamp),
) (*store.PlanState, error) {
	return gate.Transition(context.WithoutCancel(ctx), p, state, phases.Record, nil, func(state *store.PlanState) error {
		stamp := state.Progress.Task(id)
		if stamp.Attempts = append(stamp.Attempts, attempt); editStamp != nil {
			editStamp(stamp)
		}
		return nil
	})
}

// isLaunchedAgent reports whether the actor is an agent that teddy launched, and holder is that agent's name.
func isLaunchedAgent(p *project.Project, holder string) bool {
	return holder != "" && holder == p.Actor.Holder
}
