package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// describeResponseShape lists the keys of the JSON response text, nested keys with a leading dot, and the values of the
// enumerated keys.
func describeResponseShape(text string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &fields) != nil {
		return text
	}
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch value := string(fields[key]); key {
		case "hookSpecificOutput":
			keys = append(keys, "."+strings.ReplaceAll(describeResponseShape(value), " ", " ."))
		case "hookEventName", "decision", "permissionDecision":
			keys = append(keys, key+"="+strings.Trim(value, `"`))
		default:
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, " ")
}

// getExpectedResponse returns the hook event for a recorded payload, and the shape and a substring of the expected
// response. name is the file name without the client prefix.
func getExpectedResponse(client, name, payload string) (event, shape, text string) {
	nameContains := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToLower(name), part) })
	}
	selectShape := func(shapes map[string]string) string {
		if nameContains("pascal") {
			return shapes["pascal"]
		} else if client == "opencode" || client == "pi" {
			return shapes["shim"]
		} else if shape, ok := shapes[client]; ok {
			return shape
		}
		return shapes[""]
	}
	nested := ".additionalContext .hookEventName=" + strings.Split(name, "-")[0]
	context := selectShape(map[string]string{
		"":        nested,
		"copilot": "additionalContext",
		"pascal":  "additionalContext " + nested,
		"shim":    "context",
	})
	const denial = ".hookEventName=PreToolUse .permissionDecision=deny .permissionDecisionReason"
	switch {
	case nameContains("start") && nameContains("subagent"):
		return "subagent", context, "# Task 1 of plan 01-01"
	case nameContains("sessionstart", "session_start", "session.created"):
		return "session-start", context, "Yours: task 1"
	case nameContains("prompt", "beforeagent", "before_agent", "chat.message") && nameContains("subagent"):
		return "prompt", context, "You are a teammate."
	case nameContains("prompt", "beforeagent", "before_agent", "chat.message"):
		return "prompt", context, "APPLY is running."
	case nameContains("stop-in-subagent"), nameContains("shell.env"), nameContains("skill"):
		return map[bool]string{true: "stop", false: "pre-tool"}[nameContains("stop")], "", ""
	case nameContains("stop", "afteragent", "idle", "agent_end"):
		return "stop", selectShape(map[string]string{"": "decision=block reason", "shim": "resume"}), "teddy task done 1"
	case nameContains("spawn") && slices.Contains([]string{"claude", "codex", "copilot"}, client):
		return "pre-tool", "", "" // their sub-agent hook delivers the brief
	case nameContains("spawn"):
		return "pre-tool", selectShape(map[string]string{
			"":       ".hookEventName=PreToolUse .updatedInput",
			"gemini": ".hookEventName=BeforeTool .tool_input",
			"shim":   "input",
		}), `\n\n---\n\nCHILD_TASK`
	case strings.Contains(payload, ".txt"):
		shapes := map[string]string{
			"":        denial,
			"pascal":  denial,
			"gemini":  "decision=deny reason",
			"copilot": "permissionDecision=deny permissionDecisionReason",
			"shim":    "deny",
		}
		return "pre-tool", selectShape(shapes), "is under DO NOT CHANGE"
	}
	return "", "", ""
}

func TestEveryRecordedPayload(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/reference/payloads/*.json")
	if len(files) == 0 {
		t.Skip("the recorded payloads are not in ../shared")
	}
	p := newHookProject(t)
	p.startPlan(":1:a.go", "protect=allowed.txt", "protect=child.txt")
	p.runScript(`printf -- '---\nhooks: {stop_limit: 99}\n---\n' >.teddy/CONFIG.md; teddy approve 01-01 --yes`, "")
	sessionID := regexp.MustCompile(`(?i)"(?:parentAgentId|session_?id)": *"([^"]+)"`)
	for _, file := range files {
		client, name, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".json"), "-")
		t.Run(client+"-"+name, func(t *testing.T) {
			p.T = t
			src, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			// The recorded command, printenv, is always allowed, so replace it with a write to a protected file.
			payload := strings.NewReplacer(`"/repo`, `"`+p.dir, `"printenv"`, `"echo >allowed.txt"`).Replace(string(src))
			event, shape, text := getExpectedResponse(client, name, payload)
			ids := sessionID.FindAllStringSubmatch(payload, -1)
			if event == "" || len(ids) == 0 {
				t.Fatal("getExpectedResponse has no case for this payload, or it has no session ID")
			}
			p.runScript(fmt.Sprintf("TEDDY_SESSION=%s_%s teddy task claim 1 --as me", client, ids[len(ids)-1][1]), "")
			out := p.runScript("teddy hook "+event+" --platform "+client, payload)
			if describeResponseShape(out) != shape || !strings.Contains(out, text) {
				t.Errorf("got %s\nexpected the keys %q and the text %q", out, shape, text)
			}
		})
	}
}
