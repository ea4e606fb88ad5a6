//go:build unix

package hosttest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
)

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(value))
}

func writeAnthropic(w http.ResponseWriter, answer Answer, signature string, stream bool) {
	if answer.Overflow {
		writeJSON(w, http.StatusBadRequest, object{"type": "error", "error": object{
			"type": "invalid_request_error", "message": "prompt is too long: 250000 tokens > 200000 maximum",
		}})
		return
	}
	blocks := []object{{"type": "thinking", "thinking": "The script says what to do.", "signature": signature}}
	stop := "end_turn"
	if answer.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": answer.Text})
	}
	for _, call := range answer.Calls {
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Tool, "input": call.Args})
		stop = "tool_use"
	}
	usage := answer.bill.asAnthropic()
	message := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": answer.model,
		"content": blocks, "stop_reason": stop, "usage": usage,
	}
	if !stream {
		writeJSON(w, http.StatusOK, message)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event))
	}
	message["content"], message["stop_reason"] = []object{}, nil
	soFar := answer.bill
	soFar.Output = 1
	message["usage"] = soFar.asAnthropic()
	send("message_start", object{"message": message})
	for i, b := range blocks {
		deltas := takeDeltas(b)
		send("content_block_start", object{"index": i, "content_block": b})
		for _, delta := range deltas {
			send("content_block_delta", object{"index": i, "delta": delta})
		}
		send("content_block_stop", object{"index": i})
	}
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	send("message_stop", object{})
}

// takeDeltas empties a block, and returns the deltas that fill it again.
func takeDeltas(b object) (deltas []object) {
	if b["type"] == "tool_use" {
		deltas = append(deltas, object{"type": "input_json_delta", "partial_json": encode(b["input"])})
		b["input"] = object{}
	}
	for _, field := range []string{"text", "thinking", "signature"} {
		if value, ok := b[field]; ok {
			deltas = append(deltas, object{"type": field + "_delta", field: value})
			b[field] = ""
		}
	}
	return deltas
}

func writeOpenAI(w http.ResponseWriter, answer Answer, stream bool) {
	if answer.Overflow {
		writeJSON(w, http.StatusBadRequest, object{"error": object{
			"type": "invalid_request_error", "code": "context_length_exceeded",
			"message": "This model's maximum context length was exceeded.",
		}})
		return
	}
	message, finish := object{"role": "assistant", "content": answer.Text}, "stop"
	var calls []object
	for i, call := range answer.Calls {
		function := object{"name": call.Tool, "arguments": encode(call.Args)}
		calls = append(calls, object{"index": i, "id": call.ID, "type": "function", "function": function})
		message["tool_calls"] = calls
		finish = "tool_calls"
	}
	completion := object{
		"id": "chatcmpl-" + rand.Text(), "object": "chat.completion", "created": 1, "model": answer.model,
	}
	usage := answer.bill.asOpenAI("prompt", "completion")
	if !stream {
		completion["choices"] = []object{{"index": 0, "message": message, "finish_reason": finish}}
		completion["usage"] = usage
		writeJSON(w, http.StatusOK, completion)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	completion["object"] = "chat.completion.chunk"
	completion["choices"] = []object{{"index": 0, "delta": message}}
	fmt.Fprintf(w, "data: %s\n\n", encode(completion))
	completion["choices"] = []object{{"index": 0, "delta": object{}, "finish_reason": finish}}
	completion["usage"] = usage
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", encode(completion))
}
