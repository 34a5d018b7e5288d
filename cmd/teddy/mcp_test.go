package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCPEnforcesTaskGates(t *testing.T) {
	p := newHookProject(t)
	p.startPlan(":1:a.txt", ":2:b.txt")
	transport := &sdk.CommandTransport{Command: p.newCommand("exec teddy mcp")}
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for tool, err := range client.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	expected := []string{"block", "check", "claim", "context", "done", "note", "status"}
	if !slices.Equal(names, expected) {
		t.Errorf("the tools are %q, expected %q", names, expected)
	}
	call := func(name string, args map[string]any, refused bool, expected string) {
		t.Helper()
		result, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: args})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*sdk.TextContent).Text; result.IsError != refused || !strings.Contains(text, expected) {
			t.Errorf("%s %v returned %s, expected %s", name, args, text, expected)
		}
	}
	call("status", nil, false, `"state":"applying"`)
	call("check", nil, false, `"diagnostics":[`)

	p.runScript("teddy hook pre-tool --platform claude", buildHookPayload("session_id=s", "tool_name=mcp__teddy__claim"))
	call("claim", nil, false, "# Task 1 of plan 01-01")
	holderResponse := p.runScript("teddy hook stop --platform claude", `{"session_id": "s"}`)
	otherResponse := p.runScript("teddy hook stop --platform claude", `{"session_id": "t"}`)
	if holderResponse == "" || otherResponse != "" {
		t.Errorf("expected a stop response only for the holder's session, got %q and %q", holderResponse, otherResponse)
	}
	p.runScript("teddy hook pre-tool --platform claude", buildHookPayload("session_id=s", "tool_name=mcp__teddy__context"))
	call("context", nil, false, `"tasks":[{"id":1`)

	call("done", map[string]any{"id": 1}, true, `"next":`)
	call("done", map[string]any{"id": 1, "accept": true}, true, "accept")
	if err := os.WriteFile(filepath.Join(p.dir, "a.txt"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	call("done", map[string]any{"id": 1}, false, `"evidence":"verified"`)
	call("note", map[string]any{"text": "Use $1", "kind": "decision"}, false, "Use $1")
	call("note", map[string]any{"text": "x", "kind": "approval"}, true, "kind is note")
	call("block", map[string]any{"id": 2, "reason": "no time"}, false, `"status":"blocked"`)
	if err := client.Close(); err != nil {
		t.Errorf("the server did not exit cleanly: %v", err)
	}
}
