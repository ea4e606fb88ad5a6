// Package anthropic reads the wire format of Anthropic's Messages API, which Vertex also uses for Claude.
package anthropic

import (
	"strings"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/body"
)

// Read adds all of a request to b.
func Read(b *body.Builder, request body.Value) error {
	messages, err := body.History(request, "messages")
	if err != nil {
		return err
	}
	for message := range messages.Objects() {
		ReadMessage(b, message.Get("role").Text(), message)
	}
	for tool := range request.Get("tools").Objects() {
		b.Offer(tool.Get("name").Text())
	}
	for edit := range request.Get("context_management").Get("edits").Objects() {
		if strings.HasPrefix(edit.Get("type").Text(), "clear_tool_uses") {
			b.MayBeCleared = true
		}
	}
	b.Partial = request.Get("thread").Exists()
	return nil
}

// ReadMessage adds one of a request's messages to b.
func ReadMessage(b *body.Builder, role string, message body.Value) {
	switch role {
	case "user":
		readUser(b, message.Get("content"))
	case "assistant":
		readAssistant(b, message.Get("content"))
	}
}

func readUser(b *body.Builder, content body.Value) {
	if content.IsString() {
		b.User(content)
	}
	for block := range content.Objects() {
		switch block.Get("type").Text() {
		case "tool_result":
			result := llm.Message{CallID: block.Get("tool_use_id").Text(), IsError: block.Get("is_error").IsTrue()}
			b.Result(result, block.Get("content"))
		case "compaction":
			readCompaction(b, block)
		default:
			b.User(block.Texts()...)
		}
	}
}

func readAssistant(b *body.Builder, content body.Value) {
	b.ThinkingBlocks(content)
	b.Assistant(content)
	for block := range content.Objects() {
		switch block.Get("type").Text() {
		case "tool_use":
			b.Call(block.Get("id").Text(), block.Get("name").Text(), block.Get("input"))
		case "compaction":
			readCompaction(b, block)
		default:
			b.Assistant(block.Texts()...)
		}
	}
}

// readCompaction passes over a block without a summary: that compaction failed, and hides nothing.
func readCompaction(b *body.Builder, block body.Value) {
	if block.Get("content").Exists() || block.Get("encrypted_content").Exists() {
		b.Compaction()
	}
}
