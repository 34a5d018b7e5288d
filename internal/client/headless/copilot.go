package headless

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"teddy/internal/adapter/jsoncodec"
)

const (
	copilotUsageFile = "usage.json"
	copilotHooks     = `{"version": 1, "hooks": {"preToolUse": [{"type": "command", "matcher": "bash", "bash": %s}]}}`
)

// A allows req.Commands through a plugin hook, because a Copilot rule names a program and allows it any arguments.
func buildCopilotInvocation(req Request, files *scratchWriter) Invocation {
	files.write(
		"plugin/hooks.json",
		fmt.Sprintf(copilotHooks, jsoncodec.Format(buildAllowHook(req.Commands, files, `{"permissionDecision":"allow"}`))),
	)
	manifest := files.write("plugin/plugin.json", `{"name": "teddy-commands", "hooks": "hooks.json"}`)
	argv := slices.Concat(
		[]string{"--output-format=json", "--allow-tool=write", "--no-ask-user", "--disallow-temp-dir"},
		optionalFlag("--plugin-dir", filepath.Dir(manifest)),
		optionalFlag("--usage-output-file", filepath.Join(req.ScratchDir, copilotUsageFile)),
		optionalFlag("--model", req.Model),
	)
	if req.Session == "" {
		return Invocation{Argv: append(argv, "--trust-folder")}
	}
	// A resumed conversation rejects --trust-folder, and without this variable would skip the project's hooks.
	return Invocation{
		Argv: append(argv, "--resume="+req.Session),
		Env:  []string{"GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true"},
	}
}

type copilotEvent struct {
	Type, SessionID string
	ExitCode        int
	Data            struct {
		Content, Message string
		StatusCode       int
	}
}

type copilotUsage struct {
	ModelMetrics map[string]struct {
		Usage struct{ InputTokens, OutputTokens int }
	}
}

func parseCopilotOutput(req Request, stdout, _ []byte) turnResult {
	var t turnResult
	for event := range decodeObjects[copilotEvent](stdout) {
		switch event.Type {
		case "assistant.message":
			t.message = event.Data.Content
		case "session.error":
			t.failure, t.httpStatus = event.Data.Message, event.Data.StatusCode
		case "result":
			t.finished, t.session = event.ExitCode == 0, event.SessionID
		}
	}
	usageJSON, _ := os.ReadFile(filepath.Join(req.ScratchDir, copilotUsageFile)) // missing after a crash
	for report := range decodeObjects[copilotUsage](usageJSON) {
		for _, model := range report.ModelMetrics {
			t.usage.add(model.Usage.InputTokens, model.Usage.OutputTokens, 0)
		}
	}
	return t
}
