package openai

import (
	"net/http"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/body"
)

// ReadUsage updates usage from a reply of either API or one event of its stream, and
// reports whether that said anything of it.
func ReadUsage(usage *llm.Usage, event body.Value) bool {
	if response := event.Get("response"); response.Exists() {
		event = response
	}
	counts := event.Get("usage")
	input := counts.Get("input_tokens", "prompt_tokens")
	if !input.Exists() {
		return false
	}
	details := counts.Get("input_tokens_details", "prompt_tokens_details")
	usage.CacheRead = details.Get("cached_tokens").Count()
	usage.CacheWrite = details.Get("cache_write_tokens").Count()
	usage.Input = max(input.Count()-usage.CacheRead-usage.CacheWrite, 0)
	usage.Output = counts.Get("output_tokens", "completion_tokens").Count()
	return true
}

// Error returns what a reply with this status holds, to be written as JSON.
func Error(status int, message string) any {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return map[string]any{"error": map[string]any{"type": kind, "message": message, "param": nil, "code": nil}}
}
