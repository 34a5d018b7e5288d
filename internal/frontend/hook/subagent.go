package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"teddy/internal/adapter/jsoncodec"
	"teddy/internal/client"
	"teddy/internal/frontend/trellis"
	"teddy/phases/apply"
	"teddy/phases/session"
)

// handleSpawn prepends a sub-agent's context to its prompt. If the client has a sub-agent hook, that hook injects
// the context instead, unless the prompt is needed to select one of several tasks.
func (c *invocation) handleSpawn(ctx context.Context, t toolCall) response {
	prompt, ok := t.arguments.lookupString("prompt")
	if !ok || c.Root() == "" || c.client.Dialect.Rewrite == "" || strings.Contains(prompt, trellis.InjectionMarker) {
		return response{}
	}
	agentType := t.arguments.getString("subagenttype", "agenttype", "agentname")
	context := c.buildSubagentContext(ctx, agentType, prompt)
	if context == "" || c.event == client.PreTool && c.client.HookName(client.Subagent) != "" &&
		context == c.buildSubagentContext(ctx, agentType, "") {
		return response{}
	}
	var input map[string]json.RawMessage
	if json.Unmarshal(t.rawArguments, &input) != nil {
		return response{}
	}
	input["prompt"] = json.RawMessage(jsoncodec.Format(context + "\n\n---\n\n" + prompt))
	text, _ := json.Marshal(input) // cannot fail: every value is valid JSON
	return response{kind: responseRewrite, toolInput: text}
}

// buildSubagentContext returns the context to inject into a new sub-agent, or "". prompt is "" if it is unknown.
func (c *invocation) buildSubagentContext(ctx context.Context, agentType, prompt string) string {
	current := c.readSessionState(ctx)
	if job := trellis.ParseJob(agentType); job != "" && (current.plan == nil || !current.plan.State.IsActive()) {
		return c.buildTrellisContext(current, job, prompt)
	}
	heldTasks := session.ListClaimedTasks(ctx, c.Teddy, current.plan, c.Session)
	if mentioned := findMentionedTasks(prompt, heldTasks); len(mentioned) == 1 {
		heldTasks = mentioned
	}
	switch {
	case len(heldTasks) == 0 && current.readErr != nil:
		return formatReadError(current.readErr, "Your task's brief was left out")
	case len(heldTasks) == 0:
		return ""
	case len(heldTasks) > 1:
		lines := []string{
			"The agent that started you holds these teddy tasks. If you were given one, work only in its directory; " +
				"`teddy context --task ID` prints its brief.",
		}
		for _, h := range heldTasks {
			lines = append(lines, fmt.Sprintf("- %d. %s: %s", h.Task.ID, truncateBytes(h.Task.Label(), 80), h.Dir))
		}
		return strings.Join(lines, "\n")
	}
	brief, err := apply.RenderBrief(c.Teddy, current.plan, heldTasks[0].Task, heldTasks[0].Dir, "")
	if err != nil {
		return formatReadError(err, "Your task's brief was left out")
	}
	if title, _, _ := strings.Cut(brief, "\n"); strings.Contains(prompt, title) {
		return "" // the prompt already contains the brief
	}
	const preface = "The agent that started you holds the teddy task below. If you were asked for something else, " +
		"it is only background.\n\n"
	return truncateWithSuffix(preface+brief, c.client.MaxContextSize,
		fmt.Sprintf("[cut short; `teddy context --task %d` prints all of it]", heldTasks[0].Task.ID))
}

// findMentionedTasks returns the tasks that prompt mentions. It tries the patterns from most to least specific, and
// stops at the first that matches any task.
func findMentionedTasks(prompt string, heldTasks []session.ClaimedTask) []session.ClaimedTask {
	for _, pattern := range []func(session.ClaimedTask) string{
		func(h session.ClaimedTask) string { return fmt.Sprintf("# Task %d of plan", h.Task.ID) },
		func(h session.ClaimedTask) string { return h.Dir },
		func(h session.ClaimedTask) string { return fmt.Sprint("task ", h.Task.ID) },
		func(h session.ClaimedTask) string { return h.Role },
	} {
		mentioned := slices.DeleteFunc(slices.Clone(heldTasks), func(h session.ClaimedTask) bool {
			return !hasWord(prompt, pattern(h))
		})
		if len(mentioned) > 0 {
			return mentioned
		}
	}
	return nil
}

func (c *invocation) buildTrellisContext(current sessionState, job, prompt string) string {
	task, err := current.trellisTask, current.readErr
	if taskRef, hasTaskRef := strings.CutPrefix(prompt, "Active task: "); hasTaskRef && task.Path == "" {
		taskRef, _, _ = strings.Cut(taskRef, "\n")
		task, err = c.Trellis.ReadTask(strings.TrimSpace(taskRef))
	}
	switch {
	case err != nil:
		return formatReadError(err, "The task's PRD and specs were left out")
	case task.Path == "" && job != "research":
		return "teddy found no Trellis task for this session, so no PRD or spec was injected. " +
			"Read them from the task directory that your prompt names."
	}
	config, _ := c.Trellis.ReadConfig() // the prompt hook reports a failure
	return c.Trellis.BuildContext(task, job, config, c.client.MaxContextSize)
}
