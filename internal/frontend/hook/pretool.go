package hook

import (
	"context"
	"path/filepath"
	"strings"

	"teddy/internal/frontend/trellis"
	"teddy/phases/session"
)

func (c *invocation) handlePreTool(ctx context.Context) (response, error) {
	switch t := c.payload.parseToolCall(); t.kind {
	case editTool:
		return c.checkEdits(ctx, t.parseEdits(), t)
	case shellTool:
		return c.checkShellCall(ctx, t)
	case spawnTool:
		return c.handleSpawn(ctx, t), nil
	case skillTool:
		c.recordLoadedSkill(t.arguments.getString("skill", "name", "command"))
	case readTool:
		c.recordSkillFileRead(t.arguments.path())
	case mcpTool:
		for _, name := range []string{session.ClaimCommand, session.ContextCommand} {
			if c.Root() != "" && strings.HasSuffix(t.name, name) {
				c.Store().IssueToken(name, c.Session)
			}
		}
	}
	return response{}, nil
}

func (c *invocation) checkShellCall(ctx context.Context, t toolCall) (response, error) {
	dir := t.arguments.getString("workdir", "dirpath", "cwd", "workingdirectory", "workingdir")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.cwd, dir)
	}
	s := parseScript(t.arguments.getString("command", "cmd"), dir)
	result, err := c.checkEdits(ctx, s.edits, t)
	for _, command := range s.commands {
		var commandResult response
		switch command.program() {
		case "teddy":
			commandResult = c.checkTeddyCommand(ctx, command)
		case "git":
			commandResult = c.checkGitCommand(ctx, command)
		}
		if commandResult.kind == responseDeny || result.kind == responseNone {
			result = commandResult
		}
	}
	if result.kind != responseDeny {
		c.passSessionToCommands(s, dir)
	}
	return result, err
}

// passSessionToCommands makes the session key available to the commands of s, and records the skill files that they
// read.
func (c *invocation) passSessionToCommands(s *script, cwd string) {
	// Cursor reports a shell command twice.
	if c.Root() == "" || c.Session == "" || c.client.Name == "cursor" && c.payload.EventName == "preToolUse" {
		return
	}
	var subcommands []trellis.Subcommand
	for _, command := range s.commands {
		for _, word := range command.words[1:] {
			c.recordSkillFileRead(word)
		}
		if sub, found := trellis.FindSubcommand(command.words); found {
			subcommands = append(subcommands, sub)
		}
		if command.program() == "teddy" {
			c.passSessionToTeddy(parseTeddyCall(command))
		}
	}
	if len(subcommands) > 0 {
		_ = c.Trellis.IssueTicket(c.Session, cwd, s.text, subcommands) // on failure, task.py reports that it has no session
	}
}

// passSessionToTeddy issues a session ticket for a teddy command that needs the session key, unless an environment
// variable of the agent's shell provides the key.
func (c *invocation) passSessionToTeddy(call teddyCall) {
	command := session.ContextCommand
	if call.isSubcommand("task", "claim") {
		command = session.ClaimCommand
	} else if !call.isSubcommand("context") && !call.isSubcommand("doctor") {
		return
	}
	// Cursor's IDE sets no variable.
	if len(c.client.SessionVars) == 0 || c.client.Name == "cursor" ||
		c.payload.subagentID() != "" && c.client.HasOwnSubagentIDs {
		c.Store().IssueToken(command, c.Session)
	} else {
		c.Store().MarkSessionSeen(c.Session)
	}
}
