package recording

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// An export has a session twice. events.jsonl is the one to read, as OpenClaw
// cuts session-branch.json short after a few results.

func isOpenClawTrace(o object) bool {
	return o.text("traceSchema") == "openclaw-trajectory" && o.text("source") == "transcript"
}

func isOpenClawBranch(o object) bool { return o.has("header") && o.has("leafId") && o.has("entries") }

func besideOpenClawTrace(path string) error {
	if trace := filepath.Join(filepath.Dir(path), "events.jsonl"); isRegular(trace) || isRegular(trace+".gz") {
		return errors.New("it is a second copy of the session in events.jsonl beside it")
	}
	return nil
}

func readOpenClawTrace(r io.Reader, _ string) iter.Seq2[event.Event, error] {
	type line struct {
		Source  string         `json:"source"`
		Type    string         `json:"type"`
		Session string         `json:"sessionId"`
		Entry   string         `json:"entryId"`
		Folder  string         `json:"workspaceDir"`
		Logged  moment         `json:"ts"`
		Data    jsontext.Value `json:"data"`
	}
	log := newPiLog()
	return stream(r, func(record jsonl.Record) ([]event.Event, error) {
		var l line
		// The runtime's lines, and those for calls, repeat what the messages have.
		if err := unmarshal(record.Data, &l); err != nil || l.Source != "transcript" || l.Type == "tool.call" {
			return nil, err
		}
		var entry piEntry
		if err := unmarshal(l.Data, &entry); err != nil {
			return nil, err
		}
		entry.ID, entry.Type = l.Entry, "message"
		if kind, ok := strings.CutPrefix(l.Type, "session."); ok {
			entry.Type = kind
		}
		log.begin(Header{Session: l.Session, Project: l.Folder})
		return l.Logged.stamp(log.add(entry)), nil
	}, nil)
}

func readOpenClawBranch(r io.Reader, _ string) iter.Seq2[event.Event, error] {
	log := newPiLog()
	return stream(r, func(record jsonl.Record) (events []event.Event, err error) {
		var branch struct {
			Header  piEntry          `json:"header"`
			Entries []jsontext.Value `json:"entries"`
		}
		if err := unmarshal(record.Data, &branch); err != nil {
			return nil, err
		}
		log.begin(Header{Session: branch.Header.ID, Project: branch.Header.Folder})
		cut := 0
		for _, data := range branch.Entries {
			var entry piEntry
			if unmarshal(data, &entry) != nil {
				cut++
				continue
			}
			events = append(events, log.add(entry)...)
		}
		if cut > 0 {
			err = fmt.Errorf("%d of %d entries were cut short in this file; the export's events.jsonl has them whole",
				cut, len(branch.Entries))
		}
		return events, err
	}, nil)
}
