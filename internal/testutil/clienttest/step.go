//go:build clients

package clienttest

import (
	"net/http"
	"path/filepath"
	"strings"
	"time"
)

// Step is one reply of the scripted model.
type Step struct {
	text      string
	status    int
	resetTime time.Time // when an exhausted quota resets
	call      func(client, dir string) toolCall
}

// Args are a tool call's arguments.
type Args map[string]any

type toolCall struct {
	name, namespace string
	args            Args
	freeform        string // Codex's patch tool takes text instead of arguments
}

// Reply ends the model's turn with this message.
func Reply(text string) Step { return Step{text: text} }

// Fail responds with the HTTP error status, to the request and to every retry.
func Fail(status int) Step { return Step{status: status} }

// FailWithQuotaExhausted responds as Anthropic and OpenAI do when a subscription's quota is exhausted until resetTime.
func FailWithQuotaExhausted(resetTime time.Time) Step {
	return Step{status: http.StatusTooManyRequests, resetTime: resetTime}
}

// CallTool calls one of the client's tools by its own name.
func CallTool(name string, args Args) Step {
	return Step{call: func(string, string) toolCall { return toolCall{name: name, args: args} }}
}

// WriteFile creates a file with the client's own tool. A relative path is resolved against the client's working
// directory.
func WriteFile(path, content string) Step {
	return Step{call: func(client, dir string) toolCall {
		absolute := path
		if !filepath.IsAbs(path) {
			absolute = filepath.Join(dir, path)
		}
		switch client {
		case "codex":
			lines := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
			return toolCall{
				name:     "apply_patch",
				freeform: "*** Begin Patch\n*** Add File: " + path + "\n+" + lines + "\n*** End Patch\n",
			}
		case "gemini":
			return toolCall{name: "write_file", args: Args{"file_path": path, "content": content}}
		case "pi":
			return toolCall{name: "write", args: Args{"path": path, "content": content}}
		case "opencode":
			return toolCall{name: "write", args: Args{"filePath": absolute, "content": content}}
		case "copilot":
			return toolCall{name: "create", args: Args{"path": absolute, "file_text": content}}
		}
		return toolCall{name: "Write", args: Args{"file_path": absolute, "content": content}}
	}}
}

// RunShell runs a command with the client's own tool.
func RunShell(command string) Step {
	return Step{call: func(client, _ string) toolCall {
		switch client {
		case "codex":
			return toolCall{name: "exec_command", args: Args{"cmd": command}}
		case "gemini":
			return toolCall{name: "run_shell_command", args: Args{"command": command}}
		case "pi":
			return toolCall{name: "bash", args: Args{"command": command}}
		case "opencode", "copilot":
			return toolCall{name: "bash", args: Args{"command": command, "description": "run"}}
		}
		return toolCall{name: "Bash", args: Args{"command": command}}
	}}
}

// SpawnSubagent starts a sub-agent, whose replies come from the script that its prompt
// selects. Pi has none, and Codex does not wait for it.
func SpawnSubagent(prompt string) Step {
	return Step{call: func(client, _ string) toolCall {
		switch client {
		case "codex":
			return toolCall{name: "spawn_agent", namespace: "multi_agent_v1", args: Args{"message": prompt}}
		case "gemini":
			return toolCall{name: "invoke_agent", args: Args{"agent_name": "generalist", "prompt": prompt}}
		case "opencode":
			return toolCall{name: "task", args: Args{"description": "child", "prompt": prompt, "subagent_type": "general"}}
		case "copilot":
			return toolCall{
				name: "task",
				args: Args{
					"name":        "child",
					"description": "child",
					"prompt":      prompt,
					"agent_type":  "general-purpose",
					"mode":        "sync",
				},
			}
		}
		return toolCall{
			name: "Agent",
			args: Args{"description": "child", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false},
		}
	}}
}
