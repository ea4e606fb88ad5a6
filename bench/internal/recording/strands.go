package recording

import (
	"io"
	"iter"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

func isStrandsSnapshot(o object) bool {
	return o.has("scope") && (o.has("schemaVersion") || o.has("schema_version")) && o.child("data").has("messages")
}

type strandsSnapshot struct {
	Data struct {
		Messages []strandsMessage `json:"messages"`
	} `json:"data"`
}

type strandsMessage struct {
	Role     string         `json:"role"`
	Content  []strandsBlock `json:"content"`
	Metadata struct {
		Usage struct {
			Input      count `json:"inputTokens"`
			Output     count `json:"outputTokens"`
			Total      count `json:"totalTokens"`
			CacheRead  count `json:"cacheReadInputTokens"`
			CacheWrite count `json:"cacheWriteInputTokens"`
		} `json:"usage"`
	} `json:"metadata"`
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

func (m strandsMessage) events() (events []event.Event) {
	speaker := event.User
	if m.Role == "assistant" {
		u := m.Metadata.Usage
		// Some providers count the cache within the input, which the total gives away.
		if cached := u.CacheRead + u.CacheWrite; u.Input+u.Output == u.Total && u.Input >= cached {
			u.Input -= cached
		}
		speaker, events = event.Assistant, usageEvents("", u.Input, u.CacheRead, u.CacheWrite, u.Output)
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
var strandsFolder = regexp.MustCompile(`([^/]+)/scopes/agent/([^/]+)/snapshots/`)

func readStrands(r io.Reader, path string) iter.Seq2[event.Event, error] {
	session, sessions := filepath.Base(path), histories{}
	if names := strandsFolder.FindStringSubmatch(filepath.ToSlash(resolve(path))); names != nil {
		session = names[1] + "/" + names[2]
	}
	return streamSeries(r, path, parsing(func(snapshot strandsSnapshot) (events []event.Event) {
		for _, m := range snapshot.Data.Messages {
			events = append(events, m.events()...)
		}
		return sessions.advance(session, events)
	}))
}
