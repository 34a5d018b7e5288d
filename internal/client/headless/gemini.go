package headless

import (
	"regexp"
	"slices"
	"strings"

	"teddy/internal/adapter/jsoncodec"
)

func buildGeminiInvocation(req Request, files *scratchWriter) Invocation {
	const allowRuleHeader = "[[rule]]\ndecision = \"allow\"\npriority = 100\n"
	var policy strings.Builder
	policy.WriteString(allowRuleHeader + "toolName = \"activate_skill\"\n")
	for _, command := range req.Commands {
		// A JSON string is a TOML string too.
		pattern := jsoncodec.Format(regexp.QuoteMeta(formatCommandField(command)))
		policy.WriteString(
			allowRuleHeader + "toolName = \"run_shell_command\"\nallowRedirection = true\nargsPattern = " + pattern + "\n",
		)
	}
	return Invocation{
		Argv: slices.Concat(
			[]string{"--output-format=stream-json", "--approval-mode=auto_edit"},
			optionalFlag("--policy", files.write("policy.toml", policy.String())),
			optionalFlag("--model", req.Model),
			optionalFlag("--resume", req.Session),
		),
		// --skip-trust would also work, but would skip the project's hooks.
		Env: []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
	}
}

type geminiEvent struct {
	Type, Role, Content, Status string
	Session                     string `json:"session_id"`
	Error                       struct{ Message string }
	Stats                       struct {
		In    int `json:"input_tokens"`
		Total int `json:"total_tokens"`
	}
}

func parseGeminiOutput(_ Request, stdout, _ []byte) turnResult {
	var t turnResult
	var message strings.Builder
	for event := range decodeObjects[geminiEvent](stdout) {
		switch event.Type {
		case "init":
			t.session = event.Session
		case "tool_use":
			message.Reset()
		case "message":
			if event.Role == "assistant" {
				message.WriteString(event.Content)
			}
		case "result":
			t.finished, t.failure = event.Status == "success", event.Error.Message
			// output_tokens excludes thinking tokens, which are billed as output.
			t.usage = usage{inputTokens: event.Stats.In, outputTokens: event.Stats.Total - event.Stats.In}
		}
	}
	t.message = message.String()
	return t
}
