package client

import (
	"slices"
	"sync"

	"teddy/internal/client/headless"
)

// Context limits in bytes. Claude Code and Codex truncate context near smallContextLimit, which is also used for
// clients whose limit is unknown.
const (
	smallContextLimit = 9500
	largeContextLimit = 30000
)

// pairHookNames pairs names with Events() by index, and skips an event whose name is "".
func pairHookNames(names ...string) []Hook {
	var all []Hook
	for i, event := range Events() {
		if names[i] != "" {
			all = append(all, Hook{event, names[i]})
		}
	}
	return all
}

// All lists the clients.
func All() []Client { return slices.Clone(registry()) }

var registry = sync.OnceValue(listClients)

func listClients() []Client {
	allHooks := pairHookNames("SessionStart", "UserPromptSubmit", "PreToolUse", "SubagentStart", "Stop")
	hooksWithoutSubagent := pairHookNames("SessionStart", "UserPromptSubmit", "PreToolUse", "", "Stop")
	return []Client{
		{
			Name: "claude", Title: "Claude Code",
			ShellVars: []string{"CLAUDE_CODE_SESSION_ID"}, Headless: &headless.Claude,
			HookFile: ".claude/settings.json", Hooks: allHooks, Timeout: 10,
			SkillsDir: ".claude/skills",
			Dialect:   claudeDialect, MaxContextSize: smallContextLimit,
			SessionVars:      []string{"CLAUDE_CODE_SESSION_ID"},
			TrustInstruction: "trust the folder when Claude Code asks",
		},
		{
			Name: "cursor", Title: "Cursor",
			ShellVars: []string{"CURSOR_CONVERSATION_ID", "CURSOR_AGENT"},
			HookFile:  ".cursor/hooks.json", Format: FormatCommandList, SchemaVersion: "1", Timeout: 10, UsesPowerShell: true,
			// Its prompt hook cannot add context, and only its shell hook can ask the user.
			Hooks: append(
				pairHookNames("sessionStart", "postToolUse", "preToolUse", "", "stop"),
				Hook{PreTool, "beforeShellExecution"},
			),
			SkillsDir: ".cursor/skills",
			Dialect:   cursorDialect, MaxContextSize: smallContextLimit,
			SessionVars:      []string{"CURSOR_CONVERSATION_ID"},
			TrustInstruction: "trust the workspace in Cursor",
		},
		{
			Name: "codex", Title: "Codex",
			ShellVars: []string{"CODEX_THREAD_ID"}, Headless: &headless.Codex,
			HookFile: ".codex/hooks.json", Hooks: allHooks, Timeout: 10, WindowsKey: "commandWindows",
			SkillsDir:        ".agents/skills",
			Dialect:          Dialect{Context: claudeDialect.Context, Deny: claudeDialect.Deny, Resume: claudeDialect.Resume},
			MaxContextSize:   smallContextLimit,
			SessionVars:      []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID"},
			TrustInstruction: "trust the project in Codex, then approve each hook in /hooks",
		},
		{
			Name: "opencode", Title: "OpenCode",
			ShellVars: []string{"OPENCODE"}, Headless: &headless.OpenCode,
			HookFile: ".opencode/plugins/teddy.js", Format: FormatPlugin,
			Hooks:     pairHookNames("session.created", "chat.message", "tool.execute.before", "", "session.idle"),
			SkillsDir: ".agents/skills", SlashCommandPath: ".opencode/commands/teddy-%s.md",
			Dialect: Dialect{
				Context: shimDialect.Context, Deny: shimDialect.Deny,
				Rewrite: shimDialect.Rewrite, Resume: shimDialect.Resume,
			},
			MaxContextSize: largeContextLimit,
			SessionVars:    []string{"OPENCODE_SESSION_ID"},
		},
		{
			Name:          "kiro",
			Title:         "Kiro",
			HookFile:      ".kiro/hooks/teddy.json",
			Format:        FormatTriggerList,
			SchemaVersion: `"v1"`,
			Hooks:         hooksWithoutSubagent,
			Timeout:       10,
			SkillsDir:     ".kiro/skills",
			Dialect: Dialect{
				Context: "$text",
				Deny:    DenyByExitCode,
				Resume:  claudeDialect.Resume,
			},
			MaxContextSize: smallContextLimit,
		},
		{
			Name:             "gemini",
			Title:            "Gemini CLI",
			ShellVars:        []string{"GEMINI_CLI"},
			Headless:         &headless.Gemini,
			HookFile:         ".gemini/settings.json",
			Hooks:            pairHookNames("SessionStart", "BeforeAgent", "BeforeTool", "", "AfterAgent"),
			Timeout:          10000,
			AllowsJSONC:      true,
			UsesPowerShell:   true,
			SkillsDir:        ".agents/skills",
			SlashCommandPath: ".gemini/commands/teddy/%s.toml",
			Dialect:          geminiDialect,
			MaxContextSize:   largeContextLimit,
			TrustInstruction: "trust the folder when Gemini CLI asks",
		},
		{
			Name: "qoder", Title: "Qoder",
			HookFile: ".qoder/settings.json", Hooks: allHooks, Timeout: 10,
			SkillsDir: ".qoder/skills", SlashCommandPath: ".qoder/commands/teddy-%s.md",
			Dialect:        Dialect{Context: claudeDialect.Context, Deny: DenyByExitCode, Resume: claudeDialect.Resume},
			MaxContextSize: smallContextLimit,
		},
		{
			Name: "codebuddy", Title: "CodeBuddy",
			ShellVars: []string{"CODEBUDDY_SESSION_ID"},
			// Its SubagentStart fires, but the context never reaches the model.
			HookFile: ".codebuddy/settings.json", Hooks: hooksWithoutSubagent, Timeout: 10,
			SkillsDir: ".codebuddy/skills", SlashCommandPath: ".codebuddy/commands/teddy/%s.md",
			Dialect: claudeDialect, MaxContextSize: largeContextLimit,
			SessionVars: []string{"CODEBUDDY_SESSION_ID"}, HasOwnSubagentIDs: true,
			TrustInstruction: "review the new hooks in CodeBuddy's /hooks",
		},
		{
			Name:              "copilot",
			Title:             "GitHub Copilot",
			ShellVars:         []string{"COPILOT_AGENT_SESSION_ID"},
			Headless:          &headless.Copilot,
			HookFile:          ".github/hooks/teddy.json",
			Format:            FormatPerShell,
			SchemaVersion:     "1",
			Timeout:           10,
			WindowsKey:        "powershell",
			Hooks:             pairHookNames("sessionStart", "userPromptSubmitted", "preToolUse", "subagentStart", "agentStop"),
			SkillsDir:         ".github/skills",
			Dialect:           copilotDialect,
			MaxContextSize:    largeContextLimit,
			SessionVars:       []string{"COPILOT_AGENT_SESSION_ID"},
			HasOwnSubagentIDs: true,
			TrustInstruction:  "trust the folder when Copilot asks",
		},
		{
			Name: "droid", Title: "Factory Droid",
			HookFile: ".factory/settings.json", OverridingFiles: []string{".factory/hooks.json"},
			Hooks: hooksWithoutSubagent, Timeout: 10,
			SkillsDir: ".factory/skills",
			Dialect:   claudeDialect, MaxContextSize: smallContextLimit,
		},
		{
			Name: "pi", Title: "Pi",
			ShellVars: []string{"PI_SESSION_ID"}, Headless: &headless.Pi,
			HookFile: ".pi/extensions/teddy/index.ts", Format: FormatPlugin,
			Hooks:     pairHookNames("session_start", "before_agent_start", "tool_call", "", "agent_end"),
			SkillsDir: ".agents/skills", SlashCommandPath: ".pi/prompts/teddy-%s.md",
			Dialect: Dialect{
				Context: shimDialect.Context, Deny: shimDialect.Deny,
				Ask: shimDialect.Ask, Resume: shimDialect.Resume,
			},
			MaxContextSize:   largeContextLimit,
			SessionVars:      []string{"PI_SESSION_ID"},
			TrustInstruction: "run /trust in Pi",
		},
	}
}
