// Package openai reads the wire formats of OpenAI's Chat Completions and Responses APIs.
package openai

import (
	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/body"
)

// ReadChat adds all of a Chat Completions request to b.
func ReadChat(b *body.Builder, request body.Value) error {
	messages, err := body.History(request, "messages")
	if err != nil {
		return err
	}
	for message := range messages.Objects() {
		ReadChatMessage(b, message.Get("role").Text(), message)
	}
	for tool := range request.Get("tools").Objects() {
		b.Offer(tool.Get("function", "custom").Get("name").Text())
	}
	for function := range request.Get("functions").Objects() {
		b.Offer(function.Get("name").Text())
	}
	return nil
}

// ReadChatMessage adds one message of a Chat Completions request to b.
func ReadChatMessage(b *body.Builder, role string, message body.Value) {
	content := message.Get("content")
	switch role {
	case "user":
		b.User(content.Texts()...)
	case "assistant":
		// Gateways carry Claude's thinking in these.
		b.ThinkingBlocks(content)
		b.Thinking(message.Get("reasoning_details"), "[]")
		b.Thinking(message.Get("thinking_blocks"), "[]")
		b.Assistant(content.Texts()...)
		readChatCalls(b, message)
	case "tool":
		b.Result(llm.Message{CallID: message.Get("tool_call_id").Text()}, content)
	case "function":
		b.Result(llm.Message{CallID: message.Get("name").Text()}, content)
	}
}

func readChatCalls(b *body.Builder, message body.Value) {
	for call := range message.Get("tool_calls").Objects() {
		function := call.Get("function", "custom")
		b.Call(call.Get("id").Text(), function.Get("name").Text(), function.Get("arguments", "input"))
	}
	// The older form has one call a turn and no id, so the name serves as one.
	function := message.Get("function_call")
	if name := function.Get("name").Text(); name != "" {
		b.Call(name, name, function.Get("arguments"))
	}
}
