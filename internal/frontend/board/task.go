package board

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"teddy/internal/adapter/shell"
	"teddy/internal/frontend/terminal"
	"teddy/mdstate/planfile"
	"teddy/phases"
	"teddy/phases/apply"
	"teddy/phases/project"
	"teddy/phases/status"
	"teddy/phases/store"
)

// The size limits of the diff and the log on a page.
const (
	maxDiffLines  = 2000
	maxLineLength = 500
	maxLogBytes   = 64 << 10
)

type taskView struct {
	status.TaskStatus
	Detail string
	Facts  []phases.EvidenceItem
	Locked bool // the request lacks the access key
	Diff   taskDiff
	Log    taskLog
}

func newTaskView(
	ctx context.Context,
	p *project.Project,
	state *store.PlanState,
	task planfile.Task,
	status status.TaskStatus,
	unlocked bool,
) *taskView {
	v := &taskView{TaskStatus: status, Locked: !unlocked}
	_, v.Detail = terminal.DescribeTask(status)
	v.Detail = cmp.Or(v.Detail, status.DisplayStatus())
	for _, field := range task.Fields {
		if field.Name != "name" && field.Name != "verify" && field.Value != "" {
			label := strings.ToUpper(field.Name[:1]) + strings.ReplaceAll(field.Name[1:], "-", " ")
			v.Facts = append(
				v.Facts,
				phases.EvidenceItem{Label: strings.Replace(label, "Done", "Done when", 1), Text: field.Value},
			)
		}
	}
	stamp := state.Progress.Task(task.ID)
	v.Facts = append(v.Facts, phases.ListEvidence(task, stamp)...)
	if unlocked {
		v.Diff, v.Log = loadTaskDiff(ctx, p, stamp), loadTaskLog(p, apply.TaskLogFile(state.ID, task.ID))
		v.Log.Command = fmt.Sprintf("teddy task log %d --plan %s", task.ID, shell.Quote(state.ID))
	}
	return v
}
