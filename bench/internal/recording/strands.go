package recording

import (
	"cmp"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/lazy"
)

func isStrandsSnapshot(o object) bool {
	return o.has("scope") && (o.has("schemaVersion") || o.has("schema_version")) && o.child("data").has("messages")
}

type strandsSnapshot struct {
	Saved         moment `json:"createdAt"`
	SavedByPython moment `json:"created_at"`
	Data          struct {
		Messages []strandsMessage `json:"messages"`
	} `json:"data"`
}

type strandsMessage struct {
	Role     string         `json:"role"`
	Content  []strandsBlock `json:"content"`
	Metadata struct {
		Usage strandsUsage `json:"usage"`
	} `json:"metadata"`
}

type strandsUsage struct {
	Input      count         `json:"inputTokens"`
	Output     count         `json:"outputTokens"`
	Total      count         `json:"totalTokens"`
	CacheRead  optionalCount `json:"cacheReadInputTokens"`
	CacheWrite optionalCount `json:"cacheWriteInputTokens"`
}

// cacheIsBeside knows the usage of a provider that does not count the cache within the input.
// Bedrock's total gives that away. Anthropic's does not, but it always has a count of writes.
func (m strandsMessage) cacheIsBeside() bool {
	u := m.Metadata.Usage
	return u.Input+u.Output != u.Total || u.Input < u.CacheRead.n || u.CacheWrite.known
}

type strandsBlock struct {
	Text    string `json:"text"`
	ToolUse *struct {
		ID    string         `json:"toolUseId"`
		Name  string         `json:"name"`
		Input jsontext.Value `json:"input"`
	} `json:"toolUse"`
	ToolResult *struct {
		ID      string   `json:"toolUseId"`
		Status  string   `json:"status"`
		Content []object `json:"content"`
	} `json:"toolResult"`
}

func (m strandsMessage) events(cacheWithin bool) (events []event.Event) {
	speaker := event.User
	if m.Role == "assistant" {
		u := m.Metadata.Usage
		if cacheWithin {
			u.Input -= u.CacheRead.n + u.CacheWrite.n
		}
		speaker, events = event.Assistant, usageEvents(tokensOf("", u.Input, u.CacheRead, u.CacheWrite, u.Output))
	}
	for _, b := range m.Content {
		events = append(events, said(speaker, b.Text)...)
		if use := b.ToolUse; use != nil {
			events = append(events, callEvent(use.ID, use.Name, use.Input))
		}
		if result := b.ToolResult; result != nil {
			events = append(events, event.Event{
				Kind: event.Result, CallID: result.ID, Text: strandsText(result.Content), IsError: result.Status == "error",
			})
		}
	}
	return events
}

func strandsText(blocks []object) string {
	parts := make([]string, len(blocks))
	for i, b := range blocks {
		switch {
		case b.has("text"):
			parts[i] = b.text("text")
		case b.has("json"):
			parts[i] = string(compact(b["json"]))
		case b.has("image"):
			parts[i] = "[image]"
		default:
			parts[i] = "[document]"
		}
	}
	return strings.Join(parts, "\n")
}

// strandsFolder finds the session and agent, which only a snapshot's path names.
var strandsFolder = lazy.Regexp(`([^/]+)/scopes/agent/([^/]+)/snapshots/`)

func readStrands(r io.Reader, path string) iter.Seq2[event.Event, error] {
	session, sessions := filepath.Base(path), histories{}
	if names := strandsFolder().FindStringSubmatch(filepath.ToSlash(resolve(path))); names != nil {
		session = names[1] + "/" + names[2]
	}
	return streamSeries(r, path, parsing(func(snapshot strandsSnapshot) (events []event.Event) {
		cacheWithin := !slices.ContainsFunc(snapshot.Data.Messages, strandsMessage.cacheIsBeside)
		for _, m := range snapshot.Data.Messages {
			events = append(events, m.events(cacheWithin)...)
		}
		return cmp.Or(snapshot.Saved, snapshot.SavedByPython).stamp(sessions.advance(session, events))
	}))
}
