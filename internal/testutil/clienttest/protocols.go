//go:build clients

package clienttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type reply struct {
	id     int
	model  string
	stream bool
	text   string
	call   *toolCall
}

type object = map[string]any

func selectResponder(path string) func(http.ResponseWriter, reply) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return respondMessages
	case strings.HasSuffix(path, "/responses"):
		return respondResponses
	case strings.HasSuffix(path, "/chat/completions"):
		return respondChat
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return func(w http.ResponseWriter, r reply) { sendEvents(w, newGeminiResponse(r)) }
	case strings.HasSuffix(path, ":generateContent"):
		return func(w http.ResponseWriter, r reply) { sendJSON(w, http.StatusOK, newGeminiResponse(r)) }
	}
	return nil
}

func (r reply) formatID(prefix string) string { return fmt.Sprintf("%s_%d", prefix, r.id) }

func respondMessages(w http.ResponseWriter, r reply) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.text}, "end_turn"
	if r.call != nil {
		block = object{"type": "tool_use", "id": r.formatID("toolu"), "name": r.call.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encodeJSON(r.call.args)}, "tool_use"
	}
	sendEvents(w,
		object{"type": "message_start", "message": object{
			"id": r.formatID("msg"), "type": "message", "role": "assistant", "model": r.model, "content": []object{},
			"usage": object{"input_tokens": TokensIn, "output_tokens": 1},
		}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": TokensOut}},
		object{"type": "message_stop"},
	)
}

func respondResponses(w http.ResponseWriter, r reply) {
	var item object
	switch {
	case r.call == nil:
		item = object{
			"type":    "message",
			"id":      r.formatID("msg"),
			"role":    "assistant",
			"content": []object{{"type": "output_text", "text": r.text}},
		}
	case r.call.freeform != "":
		item = object{
			"type":    "custom_tool_call",
			"call_id": r.formatID("call"),
			"name":    r.call.name,
			"input":   r.call.freeform,
		}
	default:
		item = object{
			"type":      "function_call",
			"call_id":   r.formatID("call"),
			"name":      r.call.name,
			"arguments": encodeJSON(r.call.args),
		}
		if r.call.namespace != "" {
			item["namespace"] = r.call.namespace
		}
	}
	usage := object{"input_tokens": TokensIn, "output_tokens": TokensOut, "total_tokens": TokensIn + TokensOut}
	sendEvents(w,
		object{"type": "response.created", "response": object{"id": r.formatID("resp")}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": r.formatID("resp"), "usage": usage}},
	)
}

func respondChat(w http.ResponseWriter, r reply) {
	message, finish := object{"role": "assistant", "content": r.text}, "stop"
	if r.call != nil {
		function := object{"name": r.call.name, "arguments": encodeJSON(r.call.args)}
		message = object{
			"role":       "assistant",
			"tool_calls": []object{{"index": 0, "id": r.formatID("call"), "type": "function", "function": function}},
		}
		finish = "tool_calls"
	}
	newResponse := func(kind string, choice object) object {
		choice["index"] = 0
		value := object{"id": r.formatID("chat"), "object": kind, "created": 1, "model": r.model, "choices": []object{choice}}
		if choice["finish_reason"] != nil {
			value["usage"] = object{
				"prompt_tokens":     TokensIn,
				"completion_tokens": TokensOut,
				"total_tokens":      TokensIn + TokensOut,
			}
		}
		return value
	}
	if !r.stream {
		sendJSON(w, http.StatusOK, newResponse("chat.completion", object{"message": message, "finish_reason": finish}))
		return
	}
	sendEvents(w,
		newResponse("chat.completion.chunk", object{"delta": message}),
		newResponse("chat.completion.chunk", object{"delta": object{}, "finish_reason": finish}),
	)
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

func newGeminiResponse(r reply) object {
	part := object{"text": r.text}
	if r.call != nil {
		part = object{"functionCall": object{"name": r.call.name, "args": r.call.args}}
	}
	return object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount":     TokensIn,
			"candidatesTokenCount": TokensOut,
			"totalTokenCount":      TokensIn + TokensOut,
		},
	}
}

// respondError sends an error whose message does not mention a rate limit, so that a test observes how the client
// itself interprets the status code.
func respondError(w http.ResponseWriter, step Step) {
	errorBody := object{"type": "api_error", "code": step.status, "message": "scripted failure"}
	if step.resetTime.IsZero() {
		w.Header().Set("Retry-After", "1")
	} else {
		errorBody = object{"type": "usage_limit_reached", "resets_at": step.resetTime.Unix()}
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(step.resetTime.Unix()))
	}
	sendJSON(w, step.status, object{"type": "error", "error": errorBody})
}

func sendJSON(w http.ResponseWriter, status int, value object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprint(w, encodeJSON(value))
}

func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encodeJSON(event))
	}
}

func encodeJSON(value map[string]any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
