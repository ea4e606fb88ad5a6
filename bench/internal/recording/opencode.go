package recording

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

func isOpenCodeExport(o object) bool {
	if !o.child("info").isString("id") {
		return false
	}
	first := o.first("messages")
	return first.has("info") && first.has("parts")
}

type openCodeMessage struct {
	Info  openCodeInfo   `json:"info"`
	Parts []openCodePart `json:"parts"`
}

type openCodeInfo struct {
	Role  string `json:"role"`
	Model string `json:"modelID"`
	// Summary is true on a compaction's reply. On a user's message it is an object.
	Summary jsontext.Value `json:"summary"`
	Error   *struct {
		Name string `json:"name"`
	} `json:"error"`
	Path struct {
		Folder string `json:"cwd"`
	} `json:"path"`
	Time struct {
		Created count `json:"created"`
	} `json:"time"`
	Tokens struct {
		Input     count `json:"input"`
		Output    count `json:"output"`
		Reasoning count `json:"reasoning"`
		Cache     struct {
			Read  optionalCount `json:"read"`
			Write optionalCount `json:"write"`
		} `json:"cache"`
	} `json:"tokens"`
}

// openCodePart leaves out a tool's metadata, a second copy that no model saw.
type openCodePart struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Ignored bool   `json:"ignored"`
	Tool    string `json:"tool"`
	CallID  string `json:"callID"`
	State   struct {
		Status string         `json:"status"`
		Input  jsontext.Value `json:"input"`
		Output string         `json:"output"`
		Error  string         `json:"error"`
		Time   struct {
			// Compacted is when the host cleared the result from the context.
			Compacted count `json:"compacted"`
		} `json:"time"`
	} `json:"state"`
}

func (m openCodeMessage) events() []event.Event {
	info := m.Info
	if info.Role == "user" {
		return m.partEvents(event.User)
	}
	counts := info.Tokens
	tokens := tokensOf(info.Model, counts.Input, counts.Cache.Read, counts.Cache.Write, counts.Output+counts.Reasoning)
	tokens.Aside = info.Summary.Kind() == 't'
	events := usageEvents(tokens)
	if info.Error != nil && info.Error.Name != "MessageAbortedError" {
		// A reply that failed is paid for, but is not sent back to the model.
		return events
	}
	if tokens.Aside && info.Error == nil {
		events = append(events, loss()...)
	}
	return append(events, m.partEvents(event.Assistant)...)
}

// partEvents puts the results after all the calls, as the model gets them.
func (m openCodeMessage) partEvents(speaker event.Kind) []event.Event {
	var events, results []event.Event
	for _, part := range m.Parts {
		if part.Type == "text" && !part.Ignored {
			events = append(events, said(speaker, part.Text)...)
		}
		if part.Type != "tool" {
			continue
		}
		state := part.State
		events = append(events, callEvent(part.CallID, part.Tool, state.Input))
		switch state.Status {
		case "completed":
			results = append(results, event.Event{Kind: event.Result, CallID: part.CallID, Text: state.Output})
		case "error":
			results = append(results, event.Event{Kind: event.Result, CallID: part.CallID, Text: state.Error, IsError: true})
		}
	}
	return append(events, results...)
}

// openCodeLog follows the sessions of one export or store.
type openCodeLog struct {
	header Header
	// begun means that the session has had a message of its own, and inherited that it began with copies.
	begun, inherited bool
	// prunings are the times, still to come, at which the host cleared a result.
	prunings []count
	// seen holds every session's messages, since a fork copies them under new ids.
	seen map[uint64]bool
}

func newOpenCodeLog() *openCodeLog { return &openCodeLog{seen: map[uint64]bool{}} }

func (l *openCodeLog) begin(header Header) {
	*l = openCodeLog{header: header, seen: l.seen}
}

func (l *openCodeLog) add(m openCodeMessage) []event.Event {
	events, created := m.events(), m.Info.Time.Created
	key := digest(fmt.Sprint(created, m.Info.Tokens))
	for _, d := range digests(events) {
		key = chain(key, d)
	}
	if l.seen[key] {
		l.inherited = !l.begun
		return nil
	}
	l.seen[key] = true

	isPast := func(pruned count) bool { return pruned <= created }
	if l.inherited || slices.ContainsFunc(l.prunings, isPast) {
		l.prunings = slices.DeleteFunc(l.prunings, isPast)
		events = append(loss(), events...)
	}
	for _, part := range m.Parts {
		if pruned := part.State.Time.Compacted; pruned > 0 {
			l.prunings = append(l.prunings, pruned)
		}
	}
	l.begun, l.inherited = true, false
	l.header.Project = cmp.Or(l.header.Project, m.Info.Path.Folder)
	return l.header.apply(momentOf(fmt.Sprint(created)).stamp(events))
}

func readOpenCodeExport(r io.Reader, _ string) iter.Seq2[event.Event, error] {
	log := newOpenCodeLog()
	return stream(r, func(record jsonl.Record) (events []event.Event, unknown error) {
		var export struct {
			Info struct {
				ID      string `json:"id"`
				Parent  string `json:"parentID"`
				Folder  string `json:"directory"`
				Version string `json:"version"`
			} `json:"info"`
			Messages []openCodeMessage `json:"messages"`
		}
		if err := unmarshal(record.Data, &export); err != nil {
			return nil, err
		}
		info := export.Info
		log.begin(Header{Session: info.ID, Project: info.Folder, Version: info.Version, SpawnedBy: info.Parent})
		for _, m := range export.Messages {
			if role := m.Info.Role; role != "user" && role != "assistant" {
				unknown = fmt.Errorf("messages with the unknown role %.40q", role)
				continue
			}
			events = append(events, log.add(m)...)
		}
		return events, unknown
	}, nil)
}
