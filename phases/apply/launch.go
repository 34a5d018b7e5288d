package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teddy/internal/adapter/shell"
	"teddy/mdstate/markdown"
	"teddy/phases"
	"teddy/phases/attempt"
	"teddy/phases/gate"
	"teddy/phases/project"
	"teddy/phases/store"
)

// Prepare implements attempt.Job.
func (j *taskJob) Prepare(context.Context) (spec attempt.Spec, err error) {
	attemptNumber := len(j.stamp().Attempts) + 1
	spec = attempt.Spec{
		Role:     j.role,
		Dir:      j.workspace.Root,
		LogFile:  TaskLogFile(j.state.ID, j.task.ID),
		LogTitle: fmt.Sprint("attempt ", attemptNumber),
		Env: []string{
			project.EnvPlan + "=" + j.state.ID,
			fmt.Sprint(project.EnvTask, "=", j.task.ID),
			project.EnvHolder + "=" + j.project.Actor.Holder,
		},
	}
	if spec.Commands, err = j.listAllowedCommands(); err != nil {
		return spec, err
	}
	if spec.Brief, err = RenderBrief(j.project, j.state, j.task, j.workspace.Root, j.lastFailure); err != nil {
		return spec, err
	}
	j.reportEvent(project.Working, fmt.Sprintf("attempt %d at %s", attemptNumber, j.task.Label()), 0)
	return spec, nil
}

// Execute implements attempt.Executor. It resumes the role's agent session. The session id is stored in a ref and not
// in a file, so that a cloned repository cannot supply one.
func (j *taskJob) Execute(ctx context.Context, spec attempt.Spec) (attempt.Report, error) {
	clientName := j.agent.Agent
	if j.agent.AgentCmd != "" {
		clientName = ""
	}
	sessionRef := store.PlanRef(j.project, j.state.ID, "sessions/"+store.RoleSlug(j.role)+"-"+clientName)
	sessionID, err := j.project.Repo.ReadBlobRef(ctx, sessionRef)
	if err != nil {
		return attempt.Report{}, err
	}
	spec.Session = string(sessionID)
	report, err := j.executor.Execute(ctx, spec)
	if err != nil {
		return report, err
	}
	if report.RanWithoutHooks && report.Failure == "" {
		if _, warned := j.scheduler.warnedOfHooks.LoadOrStore(clientName, true); !warned {
			j.project.Warn("%s ran without teddy's hooks, so its edits are checked only when a task ends; "+
				"`teddy doctor` shows the cause", clientName)
		}
	}
	if report.Session != spec.Session {
		err = j.project.Repo.WriteBlobRef(ctx, sessionRef, []byte(report.Session))
	}
	return report, err
}

// listAllowedCommands returns what the agent may run: the plan's own commands, and removing the task's files.
func (j *taskJob) listAllowedCommands() ([]string, error) {
	config, err := gate.ApprovedConfig(j.project, j.state)
	if err != nil {
		return nil, err
	}
	commands := slices.Clone(config.Setup)
	for _, check := range phases.FilterCommandChecks(phases.ListChecks(j.state.Plan(), config)) {
		commands = append(commands, check.Text)
	}
	for _, file := range markdown.TextValues(j.task.Files) { // some clients have no tool that deletes
		if !phases.IsGlob(file) && !strings.HasSuffix(file, "/") && !strings.HasPrefix(file, "-") {
			commands = append(commands, "rm "+shell.Quote(file))
		}
	}
	return commands, nil
}
