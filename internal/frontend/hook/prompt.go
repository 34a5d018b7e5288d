package hook

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"teddy/internal/frontend/trellis"
	"teddy/mdstate"
	"teddy/mdstate/workflowfile"
)

const (
	fallbackBlock = "Refer to workflow.md for current step."
	// teammateBlock is the workflow block that teammates and sub-agents get instead of the current state's block.
	teammateBlock = "teammate"
)

func (c *invocation) handlePrompt(ctx context.Context) response {
	if c.client.Name == "cursor" && !c.detectNewCursorTurn() {
		return response{}
	}
	prompt := c.payload.prompt()
	c.memory.DeleteNamespace(c.scopeTopic(gateDenialsTopic))
	c.recordSlashCommand(prompt)
	hookConfig, readErr := c.readHookConfig()
	config, err := c.Trellis.ReadConfig()
	if hasWord(prompt, hookConfig.SkipKeyword) || hasWord(prompt, config.Prompt.SkipKeyword) {
		return response{}
	}
	inline := c.client.Name == "codex" && config.IsCodexInline()
	lines := []string{c.formatStateBlock(c.readSessionState(ctx), c.payload.subagentID() != "", inline)}
	if readErr = cmp.Or(readErr, err); readErr != nil {
		lines = append(lines, formatReadError(readErr, "Its settings for hooks were left out"))
	}
	if c.payload.subagentID() == "" {
		lines = append(lines, c.suggestSkill(prompt))
	}
	return newInjection(strings.TrimSpace(strings.Join(lines, "\n")))
}

// detectNewCursorTurn returns true once per turn, after the first tool call, because Cursor's prompt hook cannot
// inject context.
func (c *invocation) detectNewCursorTurn() bool {
	if c.payload.EventName != "postToolUse" {
		return c.payload.EventName != "beforeSubmitPrompt"
	}
	if last, seen := c.memory.Get("turn", ""); seen && string(last) == c.payload.GenerationID {
		return false
	}
	c.memory.Set("turn", "", []byte(c.payload.GenerationID))
	return true
}

// formatStateBlock returns the <workflow-state> element: a header that names the state, then its block of
// workflow.md.
func (s *SessionContext) formatStateBlock(current sessionState, subagent, inline bool) string {
	status, header := trellis.NoTask, "Status: "+trellis.NoTask
	switch state := current.plan; {
	case current.trellisTask.ID != "":
		status = current.trellisTask.Status
		header = fmt.Sprintf("Task: %s (%s)", current.trellisTask.ID, status)
	case state != nil:
		status, header = string(state.State), fmt.Sprintf("Plan: %s (%s)", state.ID, state.State)
	case current.ticketStage != "":
		status, header = current.ticketStage, "Status: "+current.ticketStage
	case current.readErr != nil: // "no plan is open" would prompt the agent to create a second plan
		status, header = "", "Status: unreadable"
	}
	if s.Teddy != nil && current.trellisTask.ID == "" {
		if s.Teddy.Actor.TeammateRole() != "" || subagent && current.plan != nil && current.plan.State.IsActive() {
			status = teammateBlock
		} else if subagent {
			return "" // the lead's next step does not apply to a sub-agent
		}
	}
	var lines []string
	if current.readErr != nil {
		lines = append(lines, formatReadError(current.readErr, "What it says of the current work was left out"))
	}
	// The workspace's own workflow.md may be stale, or absent.
	if current.stageBlock != "" && status == current.ticketStage {
		lines = append(lines, current.stageBlock)
	} else if status != "" {
		body, err := s.readWorkflowBlock(status, inline)
		if lines = append(lines, body); err != nil {
			lines = append(lines, formatReadError(err, "The block for "+status+" was left out"))
		}
	}
	return "<workflow-state>\n" + header + "\n" + strings.Join(lines, "\n") + "\n</workflow-state>"
}

// readWorkflowBlock returns the block for status in workflow.md. If there is none it returns fallbackBlock, with an
// error if the file is unreadable or invalid.
func (s *SessionContext) readWorkflowBlock(status string, inline bool) (string, error) {
	src, err := s.Trellis.Read(mdstate.WorkflowFile)
	workflow := workflowfile.Parse(mdstate.WorkflowFile, src)
	if body, found := workflow.Block(status + "-inline"); found && inline {
		return body, nil
	}
	if body, found := workflow.Block(status); found {
		return body, nil
	}
	return fallbackBlock, cmp.Or(err, findFirstError(workflow.Problems))
}

// hasWord reports whether text contains word, ignoring case, with no adjacent letter, digit, _ or -.
func hasWord(text, word string) bool {
	isWordRune := func(r rune, _ int) bool { return r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	text, word = strings.ToLower(text), strings.ToLower(word)
	for offset := 0; word != ""; offset++ {
		index := strings.Index(text[offset:], word)
		if index < 0 {
			break
		}
		offset += index
		if !isWordRune(utf8.DecodeLastRuneInString(text[:offset])) &&
			!isWordRune(utf8.DecodeRuneInString(text[offset+len(word):])) {
			return true
		}
	}
	return false
}
