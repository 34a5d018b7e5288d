package client

// Dialect holds the template of each response that a client supports, and "" for one that it does not. In a
// template, "$event" and "$text" are placeholders for JSON strings, and $input for a tool's arguments. Clients
// ignore a response that has an unknown key.
type Dialect struct {
	Context string // inject context
	Deny    string // refuse a tool call
	Ask     string // ask the user to confirm a tool call
	Rewrite string // change a tool call's arguments
	Resume  string // resume an agent that stopped
}

// DenyByExitCode is the Deny of a client that expects exit code 2 and the reason on stderr.
const DenyByExitCode = "exit 2"

var (
	claudeDialect = Dialect{
		Context: `{"hookSpecificOutput":{"hookEventName":"$event","additionalContext":"$text"}}`,
		Deny: `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` +
			`"permissionDecision":"deny","permissionDecisionReason":"$text"}}`,
		Ask: `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` +
			`"permissionDecision":"ask","permissionDecisionReason":"$text"}}`,
		Rewrite: `{"hookSpecificOutput":{"hookEventName":"PreToolUse","updatedInput":$input}}`,
		Resume:  `{"decision":"block","reason":"$text"}`,
	}
	// Gemini supports Ask, but in headless mode it then blocks forever, and a hook cannot detect that mode.
	geminiDialect = Dialect{
		Context: claudeDialect.Context,
		Deny:    `{"decision":"deny","reason":"$text"}`,
		Rewrite: `{"hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":$input}}`,
		Resume:  claudeDialect.Resume,
	}
	copilotDialect = Dialect{
		Context: `{"additionalContext":"$text"}`,
		Deny:    `{"permissionDecision":"deny","permissionDecisionReason":"$text"}`,
		Ask:     `{"permissionDecision":"ask","permissionDecisionReason":"$text"}`,
		Rewrite: `{"modifiedArgs":$input}`,
		Resume:  claudeDialect.Resume,
	}
	cursorDialect = Dialect{
		Context: `{"additional_context":"$text"}`,
		Deny:    `{"permission":"deny","user_message":"$text","agent_message":"$text"}`,
		Ask:     `{"permission":"ask","user_message":"$text","agent_message":"$text"}`,
		Rewrite: `{"permission":"allow","updated_input":$input}`,
		Resume:  `{"followup_message":"$text"}`,
	}
	// shimDialect is the format that teddy's own plugins read.
	shimDialect = Dialect{
		Context: `{"context":"$text"}`,
		Deny:    `{"deny":"$text"}`,
		Ask:     `{"ask":"$text"}`,
		Rewrite: `{"input":$input}`,
		Resume:  `{"resume":"$text"}`,
	}
)

// CopilotAsClaude is the dialect of Copilot when it uses Claude Code's event names:
// in VS Code, and when it runs the hooks of .claude/settings.json. The two read different keys.
var CopilotAsClaude = Dialect{
	Context: `{"additionalContext":"$text","hookSpecificOutput":{"hookEventName":"$event","additionalContext":"$text"}}`,
	Deny:    claudeDialect.Deny,
	Ask:     claudeDialect.Ask,
	Rewrite: claudeDialect.Rewrite,
	Resume: `{"decision":"block","reason":"$text",` +
		`"hookSpecificOutput":{"hookEventName":"Stop","decision":"block","reason":"$text"}}`,
}
