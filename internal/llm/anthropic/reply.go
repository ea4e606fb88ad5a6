package anthropic

import (
	"net/http"
	"strings"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/body"
)

// ReadUsage updates usage from a reply or one event of its stream, and reports whether that said anything of it.
func ReadUsage(usage *llm.Usage, event body.Value) bool {
	if message := event.Get("message"); message.Exists() {
		event = message
	}
	voided := voidsThinking(event) || voidsThinking(event.Get("delta"))
	usage.ThinkingVoided = usage.ThinkingVoided || voided

	counts := event.Get("usage")
	update(&usage.Input, counts.Get("input_tokens"))
	update(&usage.CacheRead, counts.Get("cache_read_input_tokens"))
	update(&usage.CacheWrite, counts.Get("cache_creation_input_tokens"))
	update(&usage.CacheWriteHour, counts.Get("cache_creation").Get("ephemeral_1h_input_tokens"))
	update(&usage.Output, counts.Get("output_tokens"))
	return voided || counts.Exists()
}

// update takes a running total. A stream's later events leave out the ones that have not changed.
func update(total *int64, count body.Value) {
	*total = max(*total, count.Count())
}

func voidsThinking(event body.Value) bool {
	for change := range event.Get("input_transformations").Objects() {
		// Thinking is also dropped when the user changes the model, which is none of our doing.
		reason := change.Get("reason").Text()
		if reason == "" || strings.Contains(reason, "prefix") {
			return true
		}
	}
	return strings.Contains(event.Get("error").Get("message").Text(), "bound to a different conversation")
}

// Error returns what a reply with this status holds, to be written as JSON.
func Error(status int, message string) any {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusForbidden:
		kind = "permission_error"
	case status == http.StatusNotFound:
		kind = "not_found_error"
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	return map[string]any{"type": "error", "error": map[string]any{"type": kind, "message": message}}
}
