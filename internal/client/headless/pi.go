package headless

import (
	"cmp"
	_ "embed"
)

// piPermissions is an extension that enforces the command allowlist, because Pi has no permission system.
//
//go:embed pi-permissions.js
var piPermissions string

func buildPiInvocation(req Request, files *scratchWriter) Invocation {
	path := files.write("permissions.js", prependAllowedCommands(piPermissions, req.Commands))
	// --approve trusts the project's extensions, which contain its hooks.
	argv := []string{
		"-p", "--mode", "json", "--approve", "--tools", "read,grep,find,ls,edit,write,bash", "--extension", path,
	}
	// Pi does not accept --flag=value.
	if req.Model != "" {
		argv = append(argv, "--model", req.Model)
	}
	if req.Session != "" {
		argv = append(argv, "--session", req.Session)
	}
	return Invocation{Argv: argv}
}

type piEvent struct {
	Type, ID string
	Message  struct {
		Role, StopReason, ErrorMessage string
		Content                        []struct{ Text string }
		Usage                          struct {
			Input, Output, CacheRead, CacheWrite int
			Cost                                 struct{ Total float64 }
		}
	}
}

func parsePiOutput(_ Request, stdout, _ []byte) turnResult {
	var t turnResult
	for event := range decodeObjects[piEvent](stdout) {
		message := event.Message
		switch {
		case event.Type == "session":
			t.session = event.ID
		case event.Type == "message_end" && message.Role == "assistant":
			t.usage.add(
				message.Usage.Input+message.Usage.CacheRead+message.Usage.CacheWrite,
				message.Usage.Output, message.Usage.Cost.Total,
			)
			t.finished, t.failure, t.message = message.StopReason == "stop", message.ErrorMessage, ""
			if !t.finished {
				t.failure = cmp.Or(t.failure, "pi stopped early: "+message.StopReason)
			}
			for _, block := range message.Content {
				t.message += block.Text
			}
		}
	}
	return t
}
