package apply

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/service"
	"teddy/phases/status"
	"teddy/phases/store"
)

// AnswerRequest resolves a task that waits for a person: it completes a checkpoint, attests a manual check, or records
// the answer to an agent's question and makes the task pending again.
type AnswerRequest struct {
	service.NoPreview
	Plan *store.PlanState
	ID   int
	Text string
}

// Describe implements service.Request.
func (r AnswerRequest) Describe() (phases.Action, markdown.SourceLocation) {
	return phases.OpAnswer.ForTask(r.ID), r.Plan.LocateTask(r.ID)
}

// Execute implements service.Request.
func (r AnswerRequest) Execute(ctx context.Context, call service.Call) (*TaskUpdate, error) {
	p, state, id, text := call.Project(), r.Plan, r.ID, markdown.ToSingleLine(r.Text)
	_, stamp, err := state.Task(id)
	if err = cmp.Or(err, p.RequireRepo()); err != nil {
		return nil, err
	}
	if text == "" {
		return nil, phases.Refuse(state.LocateTask(id), phases.CodeUsage, "the answer is empty").
			WithNext(phases.AnswerAction(id))
	}
	signature, err := p.Signature(ctx)
	if err != nil {
		return nil, err
	}
	answer := signature + ": " + text
	isSameAnswer := func(recorded string) bool { return strings.HasSuffix(recorded, answer) }
	switch {
	case stamp.Note == answer || stamp.PendingQuestion == "" && slices.ContainsFunc(stamp.Answers, isSameAnswer):
		return newTaskUpdate(ctx, p, state, id, ""), store.RepairPlan(ctx, p, state)
	case stamp.AwaitsManualCheck:
		state, _, err = FinishRequest{Plan: state, ID: id, Note: answer, isAnswer: true}.finishTask(ctx, p)
	default:
		state, err = gate.Transition(ctx, p, state, phases.Record, nil, func(state *store.PlanState) error {
			return recordAnswer(ctx, p, state, id, signature, answer)
		})
	}
	if err != nil {
		return nil, err
	}
	updateReadyWorktrees(ctx, p, state)
	return newTaskUpdate(ctx, p, state, id, ""), nil
}

func recordAnswer(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	id int,
	signature, answer string,
) error {
	task, stamp, err := state.Task(id)
	switch {
	case err != nil:
		return err
	case stamp.PendingQuestion != "":
		stamp.Answers = append(stamp.Answers, stamp.PendingQuestion+" → "+answer)
		markPending(stamp)
		return nil
	case !task.IsCheckpoint() || stamp.Status != planfile.Pending:
		return phases.Refuse(state.LocateTask(id), phases.CodeNoQuestion,
			"task %d is %s, and has no pending question", id, stamp.Status).
			WithNext(status.NextAction(ctx, p, state))
	}
	err = cmp.Or(requireSchedulable(ctx, p, state, task), gate.Precheck(ctx, p, state, phases.Claim, nil))
	if err != nil {
		return err
	}
	commit, err := resolveStartCommit(ctx, p, state, phases.TaskRole(state.Plan(), task), nil)
	stamp.Status, stamp.Commit, stamp.BaseCommit = planfile.Done, commit, commit
	stamp.Holder, stamp.Started, stamp.Answers = signature, p.Now(), append(stamp.Answers, answer)
	return err
}
