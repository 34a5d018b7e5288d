package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"teddy/internal/adapter/jsoncodec"
	"teddy/internal/client"
)

type responseKind int

const (
	responseNone responseKind = iota
	responseInject
	responseDeny
	responseAsk
	responseRewrite
	responseResume
)

// response is the result of a hook, independent of any client's dialect.
type response struct {
	kind      responseKind
	text      string
	toolInput json.RawMessage // the rewritten arguments
}

func newInjection(text string) response {
	if text == "" {
		return response{}
	}
	return response{kind: responseInject, text: text}
}

func newDenial(format string, args ...any) response {
	return response{kind: responseDeny, text: "teddy: " + fmt.Sprintf(format, args...)}
}

// writeResponse writes result in the client's dialect, and returns the exit code.
func (c *invocation) writeResponse(result response, stdout, stderr io.Writer) int {
	dialect := c.client.Dialect
	template := map[responseKind]string{
		responseInject:  dialect.Context,
		responseDeny:    dialect.Deny,
		responseAsk:     dialect.Ask,
		responseRewrite: dialect.Rewrite,
		responseResume:  dialect.Resume,
	}[result.kind]
	text := truncateWithSuffix(result.text, c.client.MaxContextSize, "[cut short]")
	switch template {
	case "":
	case client.DenyByExitCode:
		fmt.Fprintln(stderr, text)
		return 2
	case "$text":
		fmt.Fprintln(stdout, text)
	default:
		name := c.client.HookName(c.event)
		if c.client.Name == "copilot" {
			name = c.payload.EventName
		}
		replacer := strings.NewReplacer(
			`"$event"`, jsoncodec.Format(cmp.Or(name, c.payload.EventName, "SubagentStart")),
			`"$text"`, jsoncodec.Format(text),
			"$input", string(result.toolInput),
		)
		fmt.Fprintln(stdout, replacer.Replace(template))
	}
	return 0
}

// truncateWithSuffix limits text to limit bytes. Truncated text ends with suffix on a line of its own, and is cut
// at a line break if there is one in its last 400 bytes.
func truncateWithSuffix(text string, limit int, suffix string) string {
	if len(text) <= limit {
		return text
	}
	text = truncateBytes(text, limit-len(suffix)-1)
	if end := strings.LastIndexByte(text, '\n'); end > len(text)-400 && end > 0 {
		text = text[:end]
	}
	return text + "\n" + suffix
}

// truncateBytes limits text to limit bytes, including a final "…", without splitting a UTF-8 sequence.
func truncateBytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}
