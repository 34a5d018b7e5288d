package headless

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"teddy/internal/adapter/jsoncodec"
)

// openCodePermissions is a plugin that rejects commands matched only by wildcard: OpenCode's rules always treat * and ?
// as wildcards.
//
//go:embed opencode-permissions.js
var openCodePermissions string

func buildOpenCodeInvocation(req Request, files *scratchWriter) Invocation {
	// The last rule that matches wins, so the order matters.
	rules := []string{`"*":"deny"`}
	for _, command := range req.Commands {
		rules = append(rules, jsoncodec.Format(command)+`:"allow"`)
	}
	env := []string{
		`OPENCODE_PERMISSION={"edit":"allow","external_directory":"deny","webfetch":"deny","bash":{` + strings.Join(
			rules, ",",
		) + `}}`,
	}
	if strings.ContainsAny(strings.Join(req.Commands, ""), "*?") {
		plugin := files.write("permissions.js", prependAllowedCommands(openCodePermissions, req.Commands))
		env = append(env, `OPENCODE_CONFIG_CONTENT={"plugin":[`+jsoncodec.Format(plugin)+`]}`)
	}
	return Invocation{Env: env, Argv: slices.Concat(
		// Without --dir, OpenCode uses $PWD, which is teddy's working directory.
		[]string{"run", "--format=json", "--dir=" + req.Dir},
		optionalFlag("--model", req.Model),
		optionalFlag("--session", req.Session),
	)}
}

type openCodeEvent struct {
	Type, SessionID string
	Part            struct {
		Text, Reason string
		Cost         float64
		Tokens       struct {
			Input, Output, Reasoning int
			Cache                    struct{ Read, Write int }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

func parseOpenCodeOutput(_ Request, stdout, _ []byte) turnResult {
	var t turnResult
	for event := range decodeObjects[openCodeEvent](stdout) {
		t.session = cmp.Or(t.session, event.SessionID)
		switch event.Type {
		case "text":
			t.message = event.Part.Text
		case "step_finish":
			tokens := event.Part.Tokens
			t.usage.add(tokens.Input+tokens.Cache.Read+tokens.Cache.Write, tokens.Output+tokens.Reasoning, event.Part.Cost)
			t.finished = event.Part.Reason != "tool-calls"
		case "error":
			t.finished, t.httpStatus = false, event.Error.Data.StatusCode
			t.failure = cmp.Or(event.Error.Data.Message, event.Error.Name)
		}
	}
	return t
}
