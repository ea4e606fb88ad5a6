package gemini

import (
	"net/http"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/body"
)

// ReadUsage updates usage from a reply or one chunk of its stream, and reports whether that said anything of it.
func ReadUsage(usage *llm.Usage, chunk body.Value) bool {
	// Code Assist wraps its replies.
	if response := chunk.Get("response"); response.Exists() {
		chunk = response
	}
	counts := chunk.Get("usageMetadata")
	prompt := counts.Get("promptTokenCount")
	if !prompt.Exists() {
		return false
	}
	usage.CacheRead = counts.Get("cachedContentTokenCount").Count()
	usage.Input = max(prompt.Count()-usage.CacheRead, 0) + counts.Get("toolUsePromptTokenCount").Count()
	usage.Output = counts.Get("candidatesTokenCount").Count() + counts.Get("thoughtsTokenCount").Count()
	return true
}

// Error returns what a reply with this status holds, to be written as JSON.
func Error(status int, message string) any {
	kind := "INVALID_ARGUMENT"
	switch {
	case status == http.StatusForbidden:
		kind = "PERMISSION_DENIED"
	case status == http.StatusNotFound:
		kind = "NOT_FOUND"
	case status >= http.StatusInternalServerError:
		kind = "UNAVAILABLE"
	}
	return map[string]any{"error": map[string]any{"code": status, "message": message, "status": kind}}
}
