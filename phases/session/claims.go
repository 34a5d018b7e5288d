package session

import (
	"context"
	"fmt"
	"os"
	"strings"

	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
	"teddy/phases/worktree"
)

// HumanKey is the session key of a human who claims a task at a terminal.
const HumanKey = "person"

func claimPathSegments(plan string, task int) []string {
	return []string{"claims", fmt.Sprint(store.SanitizeRefName(plan), "+", task)}
}

// RecordClaim records that the session key, which may be "", claimed task under the name holder.
func RecordClaim(p *project.Project, plan string, task int, holder, key string) {
	if err := NewStore(p.Store).Write([]byte(key+"\n"+holder), claimPathSegments(plan, task)...); err != nil {
		p.Warn("cannot record the session that claimed task %d for the hooks: %v", task, err)
	}
}

// FindClaimSession returns the session that claimed a running task, or "" if that is not known.
func FindClaimSession(p *project.Project, plan string, stamp planfile.TaskStamp) string {
	text, _ := os.ReadFile(NewStore(p.Store).path(claimPathSegments(plan, stamp.ID)...))
	if key, holder, _ := strings.Cut(string(text), "\n"); holder == stamp.Holder {
		return key
	}
	return ""
}

// ClaimedTask is a running task, with its working directory.
type ClaimedTask struct {
	Task  planfile.Task
	Stamp planfile.TaskStamp
	Role  string
	Dir   string
}

// ListClaimedTasks returns the running tasks of the session key: those it was launched for, those it claimed, and one
// whose session is unknown if the session works in that task's directory.
func ListClaimedTasks(ctx context.Context, p *project.Project, state *store.PlanState, key string) []ClaimedTask {
	if state == nil || !state.State.IsActive() {
		return nil
	}
	var claimed []ClaimedTask
	for _, stamp := range state.Progress.Tasks {
		task := state.Plan().Task(stamp.ID)
		if task == nil || stamp.Status != planfile.Running {
			continue
		}
		role := phases.TaskRole(state.Plan(), *task)
		if !isOwnedBySession(p, state, stamp, role, key) {
			continue
		}
		if workspace := worktree.Find(ctx, p, state, role); workspace != nil {
			claimed = append(claimed, ClaimedTask{*task, stamp, role, workspace.Root})
		}
	}
	return claimed
}

func isOwnedBySession(p *project.Project, state *store.PlanState, stamp planfile.TaskStamp, role, key string) bool {
	actor := p.Actor
	switch {
	case actor.Holder != "" || stamp.Launched:
		return actor.Holder == stamp.Holder
	case actor.WorktreePlan != "" && actor.WorktreePlan != state.ID,
		actor.TeammateRole() != "" && actor.TeammateRole() != role:
		return false
	}
	if owner := FindClaimSession(p, state.ID, stamp); owner != "" {
		return owner == key
	}
	return actor.TeammateRole() == role || state.Plan().IsSolo()
}
