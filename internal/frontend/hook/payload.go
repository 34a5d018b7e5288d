package hook

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"teddy/phases/session"
)

// Some clients never close stdin, and some send nothing on it.
const (
	firstByteTimeout = time.Second
	payloadTimeout   = 5 * time.Second
	maxPayloadSize   = 64 << 20
)

// payload is the union of all clients' hook inputs. Each client sets a subset of the fields.
type payload struct {
	EventName       string `json:"hook_event_name"`
	Cwd             string
	WorkspaceRoots  []string `json:"workspace_roots"`
	Source          string
	Prompt          string
	BackgroundTasks []json.RawMessage `json:"background_tasks"`

	SessionID      string `json:"session_id"`
	ConversationID string `json:"conversation_id"`
	TranscriptPath string `json:"transcript_path"`
	AgentID        string `json:"agent_id"`
	AgentType      string `json:"agent_type"`

	ToolName  string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`

	PermissionMode string `json:"permission_mode"`
	Timestamp      json.RawMessage

	// Cursor
	CursorVersion string `json:"cursor_version"`
	GenerationID  string `json:"generation_id"`
	Command       string
	Status        string

	// Copilot. The OpenCode plugin names a sub-agent's parent in the same way.
	CamelSessionID string `json:"sessionId"`
	CamelAgentType string `json:"agentType"`
	CamelToolName  string `json:"toolName"`
	ToolArgs       json.RawMessage
	ParentAgentID  string `json:"parentAgentId"`

	// OpenCode: the arguments of a plugin's callback, or an event
	Input      struct{ SessionID, Tool string }
	Properties struct{ SessionID string }
	Output     struct {
		Args  json.RawMessage
		Parts []struct{ Text string }
	}

	// Pi: the arguments of an extension's callback
	Ctx   struct{ Cwd, SessionID string }
	Event struct {
		Prompt, ToolName, Reason string
		Input                    json.RawMessage
	}
}

// readPayload decodes the first JSON value from stdin without waiting for EOF.
func readPayload(stdin io.Reader) (payload, error) {
	type result struct {
		payload
		err error
	}
	started, done := make(chan struct{}), make(chan result, 1)
	go func() {
		var r result
		reader := bufio.NewReader(io.LimitReader(stdin, maxPayloadSize))
		if first, _ := reader.Peek(1); len(first) == 1 && first[0] == 0xEF {
			_, _ = reader.Discard(len("\ufeff")) // UsesPowerShell prepends a byte-order mark
		}
		close(started)
		r.err = json.NewDecoder(reader).Decode(&r.payload)
		done <- r
	}()
	select {
	case <-started:
	case <-time.After(firstByteTimeout):
		return payload{}, nil
	}
	select {
	case r := <-done:
		// The decoder skips a field of an unexpected type, and the other fields remain valid.
		if _, isTypeError := errors.AsType[*json.UnmarshalTypeError](r.err); isTypeError || errors.Is(r.err, io.EOF) {
			r.err = nil
		}
		return r.payload, r.err
	case <-time.After(payloadTimeout):
		return payload{}, fmt.Errorf("the JSON on stdin is incomplete after %s", payloadTimeout)
	}
}

// listDirectories returns the working directory and workspace roots that the client reports. The first may be "".
func (p payload) listDirectories() []string {
	if cwd := cmp.Or(p.Cwd, p.Ctx.Cwd); cwd != "" || len(p.WorkspaceRoots) == 0 {
		return append([]string{cwd}, p.WorkspaceRoots...)
	}
	return slices.Clone(p.WorkspaceRoots)
}

func (p payload) callerID() string {
	return cmp.Or(p.SessionID, p.CamelSessionID, p.Input.SessionID, p.Properties.SessionID, p.Ctx.SessionID,
		p.ConversationID)
}

// sessionKey returns the key of the caller's session. A sub-agent has its parent's key.
func (p payload) sessionKey(client string) string {
	id := cmp.Or(p.ParentAgentID, p.callerID())
	if id == "" && p.TranscriptPath != "" {
		sum := sha256.Sum256([]byte(p.TranscriptPath))
		id = "transcript_" + hex.EncodeToString(sum[:12])
	}
	return session.FormatKey(client, id)
}

// subagentID returns the id of the sub-agent that is calling, or "" for the main agent.
func (p payload) subagentID() string {
	if p.ParentAgentID != "" {
		return p.callerID()
	}
	return p.AgentID
}

func (p payload) agentType() string { return cmp.Or(p.AgentType, p.CamelAgentType) }

// prompt returns what the user typed.
func (p payload) prompt() string {
	text := cmp.Or(p.Prompt, p.Event.Prompt, os.Getenv("USER_PROMPT"))
	for _, part := range p.Output.Parts {
		text += part.Text + "\n"
	}
	if _, typed, found := strings.Cut(text, "</hook_context>"); found { // Gemini prepends the session's context
		return typed
	}
	return text
}

// detectForeignClient returns "cursor" or "copilot" if that client sent the payload, or "". Both also run the hooks
// registered for Claude Code.
func (p payload) detectForeignClient() string {
	switch {
	case p.CursorVersion != "":
		return "cursor"
	case p.Timestamp != nil && p.PermissionMode == "" &&
		(p.TranscriptPath == "" || strings.HasSuffix(p.TranscriptPath, "events.jsonl")):
		return "copilot"
	}
	return ""
}
