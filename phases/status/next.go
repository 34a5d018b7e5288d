package status

import (
	"context"
	"slices"

	"teddy/internal/adapter/git"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/mdstate/ticketfile"
	"teddy/phases"
	"teddy/phases/project"
	"teddy/phases/store"
)

// NextAction returns the next command for the plan or, if state is nil or closed, for the project.
func NextAction(ctx context.Context, p *project.Project, state *store.PlanState) phases.Action {
	if entry, _ := store.ReadJournal(p); entry != nil {
		return entry.ResumeAction()
	}
	if state == nil || !state.State.IsOpen() {
		files, _ := p.ListPlans()
		if state, _ = store.CurrentPlan(ctx, p, files); state == nil {
			return IdleAction(p)
		}
	}
	if onBranch, _ := store.IsOnPlanBranch(ctx, p, state); !onBranch {
		return SwitchBranchAction(ctx, p, state)
	}
	if config, err := p.LoadConfig(); err != nil {
		return phases.OpCheck.Action()
	} else if state.State != phases.Draft && !state.IsConfigApproved(config) {
		return RenewApprovalAction(state)
	}
	switch state.State {
	case phases.Draft:
		return phases.OpApprove.Action(state.ID)
	case phases.Approved:
		return phases.OpApply.Action(state.ID)
	case phases.Amending:
		return phases.AmendAction()
	case phases.Applying:
		return nextTaskAction(p, state)
	}
	for _, stamp := range state.Progress.Tasks {
		if stamp.Status == planfile.Blocked {
			return phases.OpRetryTask.ForTask(stamp.ID)
		}
	}
	return phases.OpUnify.Action(state.ID)
}

// IdleAction is the next step when no plan is open.
func IdleAction(p *project.Project) phases.Action {
	if entry, _ := store.ReadJournal(p); entry != nil {
		return entry.ResumeAction()
	}
	switch {
	case p.IsTicketWorktree():
		return phases.OpShowTicket.Action()
	case hasOpenTicket(p):
		return phases.OpListTickets.Action()
	}
	return phases.NewPlanAction()
}

func nextTaskAction(p *project.Project, state *store.PlanState) phases.Action {
	ready := state.Schedule().ReadyTasks(state.Progress)
	if waiting := ListQuestions(state, ready); len(waiting) > 0 {
		return phases.AnswerAction(waiting[0].Task)
	}
	if p.IsLocked(store.RunnerLock) && p.Actor.Role == "" {
		return phases.OpStatus.Action()
	}
	for _, stamp := range state.Progress.Tasks {
		if role := p.Actor.TeammateRole(); stamp.Status == planfile.Running && !store.IsLeaseExpired(p, stamp) {
			if task := state.Plan().
				Task(stamp.ID); len(ready) == 0 && role == "" ||
				role == phases.TaskRole(state.Plan(), *task) {
				return FinishAction(state, *task)
			}
		}
	}
	if launch := store.LastLaunch(p, state.ID); !launch.IsZero() && p.Actor.TeammateRole() == "" {
		return launch
	}
	return phases.OpClaimTask.Action()
}

// FinishAction finishes a task for its current holder.
func FinishAction(state *store.PlanState, task planfile.Task) phases.Action {
	if stamp := state.Progress.Task(task.ID); stamp != nil && !stamp.Launched {
		return FinishActionAs(state, task, stamp.Holder)
	}
	return FinishActionAs(state, task, "") // a launched agent's name is in its environment
}

// FinishActionAs finishes a task under a holder's name, which may be "".
func FinishActionAs(state *store.PlanState, task planfile.Task, holder string) phases.Action {
	action := phases.OpFinishTask.ForTask(task.ID)
	if holder != phases.TaskRole(state.Plan(), task) {
		action = action.WithFlag("as", holder)
	}
	if task.Verify.Kind == planfile.CheckManual {
		action = action.WithPlaceholder("note", `"WHAT YOU CHECKED"`)
	}
	return action
}

// AnswerHint is printed with every question, because teddy does not interpret the text of an answer.
const AnswerHint = `Any answer passes a checkpoint or check. To fail one: teddy task block ID --reason "WHY"`

// Question is a prompt of a task that awaits a person's answer.
type Question struct {
	Task int    `json:"task"`
	Text string `json:"text"`
}

// ListQuestions lists the checkpoints, questions and manual checks that await a person's answer.
func ListQuestions(state *store.PlanState, ready []planfile.Task) []Question {
	var questions []Question
	if !state.State.IsActive() {
		return questions
	}
	for _, stamp := range state.Progress.Tasks {
		if stamp.Status == planfile.Running && stamp.PendingQuestion != "" {
			questions = append(questions, Question{stamp.ID, stamp.PendingQuestion})
		}
	}
	for _, task := range ready {
		if task.IsCheckpoint() {
			questions = append(questions, Question{task.ID, task.Question()})
		}
	}
	return questions
}

// SwitchBranchAction returns a switch to the plan's solo branch, unless that would change the managed files:
// after a rollback only the base branch has them. Otherwise it returns a switch to the base branch, from which
// teddy switches itself.
func SwitchBranchAction(ctx context.Context, p *project.Project, state *store.PlanState) phases.Action {
	solo, base := store.RoleBranch(p, state.ID, phases.SoloRole), state.Progress.Started.Branch
	if tip, _ := p.Repo.ResolveRef(
		ctx,
		git.BranchRefPrefix+solo,
	); tip != "" && state.Plan().IsSolo() &&
		state.State.IsActive() &&
		hasSameManagedFiles(ctx, p, tip) {
		return phases.ShellAction("git switch %s", shell.Quote(solo))
	}
	if tip, _ := p.Repo.ResolveRef(ctx, git.BranchRefPrefix+base); tip == "" { // it was renamed or deleted
		return phases.ShellAction("git switch -c %s", shell.Quote(base))
	}
	return phases.ShellAction("git switch %s", shell.Quote(base))
}

// hasSameManagedFiles reports whether the managed files of commit equal those of HEAD.
func hasSameManagedFiles(ctx context.Context, p *project.Project, commit string) bool {
	if head, _ := p.Repo.Head(ctx); head == commit {
		return true
	}
	_, managed, err := store.SplitChanges(ctx, p, "HEAD", commit)
	return err == nil && len(managed) == 0
}

// RenewApprovalAction approves a plan again after the commands in CONFIG.md changed.
func RenewApprovalAction(state *store.PlanState) phases.Action {
	if state.State == phases.Amending {
		return phases.AmendAction()
	}
	return phases.OpApprove.Action(state.ID)
}

// hasOpenTicket reads only the newest maxScanned tickets, so that its cost does not grow with the history.
func hasOpenTicket(p *project.Project) bool {
	const maxScanned = 8
	ids, _ := p.ListFileStems(mdstate.TicketsDir) // the ticket commands report what cannot be read
	return slices.ContainsFunc(ids[max(0, len(ids)-maxScanned):], func(id string) bool {
		src, _ := p.Read(ticketfile.FilePath(id))
		record := ticketfile.Parse(ticketfile.FilePath(id), src).Record
		return record.Closed == nil && !record.HasEnded()
	})
}
