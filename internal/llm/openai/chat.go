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
		ReadChatMessage(b, message)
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
func ReadChatMessage(b *body.Builder, message body.Value) {
	texts := message.Get("content").Texts("text")
	switch message.Get("role").Text() {
	case "user":
		b.User(texts...)
	case "assistant":
		b.Assistant(texts...)
		readChatCalls(b, message)
	case "tool":
		b.Result(llm.Message{CallID: message.Get("tool_call_id").Text()}, texts...)
	case "function":
		b.Result(llm.Message{CallID: message.Get("name").Text()}, texts...)
	}
}

func readChatCalls(b *body.Builder, message body.Value) {
	for call := range message.Get("tool_calls").Objects() {
		function := call.Get("function", "custom")
		b.Call(call.Get("id").Text(), function.Get("name").Text(), function.Get("arguments", "input"))
	}
	// The older form has one call a turn and no id, so the name serves as one.
	if function := message.Get("function_call"); function.Exists() {
		name := function.Get("name").Text()
		b.Call(name, name, function.Get("arguments"))
	}
}
