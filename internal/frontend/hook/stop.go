package hook

import (
	"context"
	"fmt"
	"strings"

	"teddy/phases/session"
	"teddy/phases/status"
	"teddy/phases/store"
)

// handleStop resumes an agent that stops while it holds an unfinished task, at most StopLimit times per claim.
func (c *invocation) handleStop(ctx context.Context) (response, error) {
	// A sub-agent reports to its lead, a lead may wait for its sub-agents, and a user may interrupt.
	if c.Teddy == nil || c.payload.subagentID() != "" || len(c.payload.BackgroundTasks) > 0 ||
		c.payload.Status == "aborted" || c.payload.Status == "error" {
		return response{}, nil
	}
	state, err := store.ActivePlan(ctx, c.Teddy)
	if state == nil {
		return response{}, err
	}
	hookConfig, _ := c.readHookConfig() // the prompt hook reports a failure
	var lines []string
	for _, h := range session.ListClaimedTasks(ctx, c.Teddy, state, c.Session) {
		// teddy itself finishes the task of an agent that it launched.
		if h.Stamp.Launched || h.Stamp.PendingQuestion != "" {
			continue
		}
		n := c.memory.Increment("stops", fmt.Sprint(state.ID, h.Task.ID, h.Stamp.Started))
		if n > 0 && n <= hookConfig.StopLimit {
			lines = append(lines,
				fmt.Sprintf("teddy: task %d, %q, is still yours and unfinished. Finish it in %s and run `%s`, "+
					"or run `teddy task block %[1]d --reason \"WHY\"`.",
					h.Task.ID, truncateBytes(h.Task.Label(), 80), h.Dir, status.FinishAction(state, h.Task)))
		}
	}
	if len(lines) == 0 {
		return response{}, nil
	}
	return response{
		kind: responseResume,
		text: strings.Join(lines, "\n") + "\nIf you are waiting for the user, say so and stop.",
	}, nil
}
