package hook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"teddy/internal/adapter/jsoncodec"
	"teddy/internal/adapter/shell"
	"teddy/mdstate"
	"teddy/mdstate/planfile"
	"teddy/mdstate/statefile"
	"teddy/phases"
	"teddy/phases/session"
	"teddy/phases/status"
	"teddy/phases/store"
)

const (
	maxOverviewSize  = 1900 // bytes as JSON; under 2,000 with the client's envelope
	maxBlockersShown = 3
)

func (c *invocation) handleSessionStart(ctx context.Context) response {
	c.Store().RecordHookRun(c.client.Name)
	c.Store().PruneCaches()
	c.exportSession()
	c.memory.DeleteNamespace(indexTopic)
	if cmp.Or(c.payload.Source, c.payload.Event.Reason) != "resume" {
		c.memory.DeleteNamespace(c.scopeTopic(loadedTopic)) // a new or compacted context holds no skill
	}
	if os.Getenv(strings.ToUpper(c.client.Name)+"_NON_INTERACTIVE") == "1" {
		return response{}
	}
	current := c.readSessionState(ctx)
	var block string
	if c.client.Name == "cursor" { // Cursor's first prompt would otherwise get no block
		block = c.formatStateBlock(current, false, false)
	}
	return newInjection(c.formatOverview(ctx, current, block))
}

// exportSession exports the session key to Trellis' scripts through CLAUDE_ENV_FILE, which Claude Code's shell
// sources.
func (c *invocation) exportSession() {
	path := os.Getenv("CLAUDE_ENV_FILE")
	if path == "" || c.Session == "" || c.client.Name != "claude" || !c.Trellis.Exists(".trellis/scripts") {
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		fmt.Fprintf(file, "export TRELLIS_CONTEXT_ID=%s\n", shell.Quote(c.Session))
		file.Close()
	}
}

// formatOverview summarises the project's state, most important lines first. It names files instead of quoting
// them.
func (s *SessionContext) formatOverview(ctx context.Context, current sessionState, block string) string {
	var lines []string
	if current.readErr != nil {
		lines = append(lines, formatReadError(current.readErr, "What it says of the current work was left out"))
	}
	var details []string
	switch {
	case s.Teddy == nil || current.trellisTask.ID != "":
		lines = append(lines, s.formatTrellisSummary(current)...)
	case current.plan != nil:
		lines, details = append(lines, s.formatPlanSummary(ctx, current.plan)...), s.formatUnfinishedTasks(ctx, current.plan)
	case current.ticketStage != "":
		lines = append(lines, "This is the workspace of a ticket at the stage "+current.ticketStage+". No plan is open.",
			"Next: teddy ticket show")
	case current.readErr == nil:
		lines = append(lines, "No plan is open.", "Next: "+status.IdleAction(s.Teddy).String())
	}
	if block != "" {
		lines = append(lines, block)
	}
	truncationNote := "… and more: see " + mdstate.WorkflowFile
	if s.Teddy != nil {
		truncationNote = "… and more: run `teddy status`."
		const introduction = "This project uses teddy, which enforces PLAN → APPLY → UNIFY. " +
			"Its goals and decisions are in .teddy/PROJECT.md, ROADMAP.md and STATE.md."
		lines = append([]string{introduction}, lines...)
		details = append(details, s.formatBlockers()...)
	}
	text := strings.Join(append(lines, details...), "\n")
	limit := maxOverviewSize
	for len(jsoncodec.Format(truncateWithSuffix(text, limit, truncationNote))) > maxOverviewSize {
		limit -= limit / 8
	}
	return truncateWithSuffix(text, limit, truncationNote)
}

func (s *SessionContext) formatPlanSummary(ctx context.Context, state *store.PlanState) []string {
	p := s.Teddy
	lines := []string{
		fmt.Sprintf("Plan %s, %q, is %s: %s",
			state.ID, truncateBytes(state.Written.Title, 120), state.State, p.Abs(state.Path)),
	}
	role := p.Actor.TeammateRole()
	if role != "" {
		lines = append(lines,
			fmt.Sprintf("You are the teammate %s. Change only your task's files, in %s.", role, s.checkoutRoot()))
	}
	heldTasks := session.ListClaimedTasks(ctx, p, state, s.Session)
	for _, h := range heldTasks {
		lines = append(lines, fmt.Sprintf("Yours: task %d, %q, in %s. `teddy context --task %[1]d` prints its brief.",
			h.Task.ID, truncateBytes(h.Task.Label(), 80), h.Dir))
	}
	switch {
	case len(heldTasks) > 0 && heldTasks[0].Stamp.Launched:
		return append(lines[:len(lines)-1],
			fmt.Sprintf("Next: finish task %d as your brief says, and stop.", heldTasks[0].Task.ID))
	case len(heldTasks) > 0 && state.State == phases.Applying:
		return append(lines, "Next: finish the work, then "+status.FinishAction(state, heldTasks[0].Task).String())
	}
	next := status.NextAction(ctx, p, state)
	if next.Operation == phases.OpFinishTask { // of a task that another session holds
		next = phases.OpStatus.Action()
	}
	return append(lines, "Next: "+next.String())
}

// formatUnfinishedTasks lists the tasks that are not done, so that a lead can resume after a context reset.
func (s *SessionContext) formatUnfinishedTasks(ctx context.Context, state *store.PlanState) []string {
	if !state.State.IsActive() || s.Teddy.Actor.TeammateRole() != "" {
		return nil
	}
	status := status.GetPlanStatus(ctx, s.Teddy, state)
	var urgent, pending []string
	for _, question := range status.Waiting {
		urgent = append(urgent, fmt.Sprintf("- %d waits for the user: %s", question.Task, truncateBytes(question.Text, 160)))
	}
	doneCount := 0
	for _, task := range status.Tasks {
		line := fmt.Sprintf("- %d. %s: %s", task.ID, truncateBytes(task.Name, 60), task.Status)
		switch {
		case task.Status == planfile.Done:
			doneCount++
		case task.Waiting:
		case task.Status == planfile.Running:
			urgent = append(urgent,
				strings.TrimSuffix(line+", held by "+task.Holder+", in "+status.Worktrees[task.Role], ", in "))
		case task.Status == planfile.Blocked:
			urgent = append(urgent, line+", "+truncateBytes(task.Reason, 120))
		case task.Ready:
			pending = append(pending, strings.TrimSuffix(line+", ready for "+task.Role, " for "))
		}
	}
	summary := fmt.Sprintf("%d of %s done.", doneCount, phases.Pluralize(len(status.Tasks), "task"))
	return slices.Concat([]string{summary}, urgent, pending)
}

func (s *SessionContext) formatBlockers() []string {
	src, _ := s.Teddy.Read(mdstate.StateFile) // loadCurrentPlan reports a read error
	notes := statefile.Parse(mdstate.StateFile, src).Notes(statefile.Blocker)
	var lines []string
	for _, note := range notes[max(0, len(notes)-maxBlockersShown):] {
		lines = append(lines, "Blocker: "+truncateBytes(note.Text, 200))
	}
	return lines
}

func (s *SessionContext) formatTrellisSummary(current sessionState) []string {
	lines := []string{"This session has no Trellis task. Open ones are in .trellis/tasks/."}
	if task := current.trellisTask; task.Path != "" {
		lines = []string{
			fmt.Sprintf("This session's Trellis task is %s, %q (%s): %s/",
				task.ID, truncateBytes(task.Title, 120), task.Status, task.Path),
		}
	} else if task.ID != "" {
		lines = []string{fmt.Sprintf("This session's Trellis task, %s, cannot be found (%s).", task.ID, task.Status)}
	}
	lines = append(lines, fmt.Sprintf("Next: follow %s for the status %s.",
		mdstate.WorkflowFile, cmp.Or(current.trellisTask.Status, "no_task")))
	if indexes := s.Trellis.ListSpecIndexes(); len(indexes) > 0 {
		lines = append(lines, "Read the spec of a layer before you change it:\n- "+strings.Join(indexes, "\n- "))
	}
	return lines
}
