package recording

import (
	"cmp"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

func isClaudeStream(o object) bool {
	kind := o.text("type")
	return (kind == "user" || kind == "assistant") && o.isString("session_id") && o.child("message").has("content")
}

// claudeStreamLine leaves out tool_use_result, a second copy that no model saw.
type claudeStreamLine struct {
	Type       string         `json:"type"`
	Subtype    string         `json:"subtype"`
	UUID       string         `json:"uuid"`
	Session    string         `json:"session_id"`
	ParentCall string         `json:"parent_tool_use_id"`
	Logged     moment         `json:"timestamp"`
	Folder     string         `json:"cwd"`
	Version    string         `json:"claude_code_version"`
	Message    jsontext.Value `json:"message"`
}

func readClaudeStream(r io.Reader, _ string) iter.Seq2[event.Event, error] {
	// seen holds the lines that were read, and the messages whose usage was counted.
	seen := map[string]bool{}
	headers := map[string]Header{}
	isNew := func(id string) bool {
		known := seen[id]
		seen[id] = id != ""
		return !known
	}
	return stream(r, func(record jsonl.Record) ([]event.Event, error) {
		var line claudeStreamLine
		if err := unmarshal(record.Data, &line); err != nil {
			return nil, err
		}
		if line.Subtype == "init" {
			headers[line.Session] = Header{Project: line.Folder, Version: line.Version}
		}
		row, err := (&claudeJSON{Type: line.Type, Subtype: line.Subtype, Message: line.Message}).row()
		if err != nil || len(row.events)+len(row.usage) == 0 || !isNew(line.UUID) {
			return nil, err
		}
		if row.usage != nil && isNew(row.messageID) {
			row.events = append(row.usage, row.events...)
		}
		events := headers[line.Session].apply(line.Logged.stamp(row.events))
		return inSession(line.Session, inContext(cmp.Or(line.ParentCall, event.MainContext), events)), nil
	}, nil)
}
