package phases

import (
	"slices"

	"teddy/mdstate/markdown"
	"teddy/mdstate/planfile"
)

// Amendment is the difference between an edited plan and the approved one, as task ids.
type Amendment struct {
	Changed   []int             `json:"changed"`
	Added     []int             `json:"added"`
	Cancelled []int             `json:"cancelled"`
	Progress  planfile.Progress `json:"-"` // the stamps after the amendment
}

// ComputeAmendment returns the amendment from approved to edited, and the errors that forbid it: a done or running task
// must not change. A blocked task that changed becomes pending.
func ComputeAmendment(approved, edited *planfile.Plan, progress planfile.Progress) (Amendment, []markdown.Diagnostic) {
	amendment := Amendment{Progress: progress.Clone()}
	var problems []markdown.Diagnostic
	for i := range amendment.Progress.Tasks {
		stamp := &amendment.Progress.Tasks[i]
		before, after := approved.Task(stamp.ID), edited.Task(stamp.ID)
		switch frozen := stamp.Status == planfile.Done || stamp.Status == planfile.Running; {
		case before == nil, after != nil && approved.IsSameTask(*before, edited, *after):
		case frozen && after == nil:
			entry, _ := edited.Checklist.Entry(stamp.Key())
			problems = append(
				problems,
				edited.Errorf(entry.Offset, "frozen-task", "task %d is %s, and cannot be removed", stamp.ID, stamp.Status).
					WithFix("restore its approved text"),
			)
		case frozen:
			problems = append(
				problems,
				edited.Errorf(after.Start, "frozen-task", "task %d is %s, and cannot change", stamp.ID, stamp.Status).
					WithFix("restore its approved text, and add a new task"),
			)
		case after == nil:
			stamp.Status, stamp.Reason = planfile.Cancelled, ""
			amendment.Cancelled = append(amendment.Cancelled, stamp.ID)
		default:
			stamp.Status, stamp.Reason, stamp.Label = planfile.Pending, "", after.Label()
			amendment.Changed = append(amendment.Changed, stamp.ID)
		}
	}
	for _, task := range edited.Tasks {
		if amendment.Progress.Task(task.ID) == nil {
			amendment.Progress.Tasks = append(
				amendment.Progress.Tasks,
				planfile.TaskStamp{ID: task.ID, Label: task.Label(), Status: planfile.Pending},
			)
			amendment.Added = append(amendment.Added, task.ID)
		}
	}
	slices.SortFunc(amendment.Progress.Tasks, func(x, y planfile.TaskStamp) int { return x.ID - y.ID })
	if approved.IsSolo() != edited.IsSolo() {
		problems = append(
			problems,
			edited.Errorf(0, "frozen-team", "a running plan cannot switch between solo and a team").
				WithFix("unify or cancel it, and write a new plan"),
		)
	}
	return amendment, problems
}
