package hook

import (
	"context"

	"teddy/internal/frontend/trellis"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/session"
	"teddy/phases/status"
)

// View is the context that the hooks would inject into a session.
type View struct {
	session.Identity
	Root     string        `json:"root"`
	State    string        `json:"state"`
	Plan     string        `json:"plan"`
	Role     string        `json:"role,omitempty"`
	Tasks    []TaskView    `json:"tasks"` // the tasks that the session holds
	Trellis  *trellis.Task `json:"trellis_task,omitempty"`
	Overview string        `json:"overview"`
	Block    string        `json:"block"`
	Problem  string        `json:"problem,omitempty"`
	Next     phases.Action `json:"next"`
}

// TaskView is a task that a session holds.
type TaskView struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Role     string `json:"role"`
	Holder   string `json:"holder"`
	Worktree string `json:"worktree"`
	Brief    string `json:"brief"`
}

// BuildView returns the view for the session identity. If taskID is not 0, it lists only that task, and returns a
// refusal if the session does not hold it.
func (s *SessionContext) BuildView(ctx context.Context, identity session.Identity, taskID int) (View, error) {
	s.Session = identity.Key
	current := s.readSessionState(ctx)
	view := View{
		Identity: identity, Root: s.Root(), State: string(phases.Idle),
		Overview: s.formatOverview(ctx, current, ""),
		Block:    s.formatStateBlock(current, false, false), Next: phases.OpDoctor.Action(),
	}
	if current.trellisTask.ID != "" {
		view.State, view.Trellis = current.trellisTask.Status, &current.trellisTask
	}
	if s.Teddy != nil {
		view.Role, view.Next = s.Teddy.Actor.TeammateRole(), status.NextAction(ctx, s.Teddy, current.plan)
	}
	if current.readErr != nil {
		view.Problem, view.Next = current.readErr.Error(), phases.OpCheck.Action()
	}
	if state := current.plan; state != nil {
		view.State, view.Plan = string(state.State), state.ID
	}
	for _, h := range session.ListClaimedTasks(ctx, s.Teddy, current.plan, s.Session) {
		if taskID != 0 && taskID != h.Task.ID {
			continue
		}
		brief, err := apply.RenderBrief(s.Teddy, current.plan, h.Task, h.Dir, "")
		if err != nil {
			return view, err
		}
		view.Tasks = append(view.Tasks, TaskView{h.Task.ID, h.Task.Label(), h.Role, h.Stamp.Holder, h.Dir, brief})
		view.Next = status.FinishAction(current.plan, h.Task)
	}
	if taskID != 0 && len(view.Tasks) == 0 {
		return view, phases.Refuse(markdown.SourceLocation{}, phases.CodeNotYours,
			"this session does not hold task %d", taskID).WithNext(phases.OpClaimTask.ForTask(taskID))
	}
	return view, nil
}
