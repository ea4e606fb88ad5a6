package recording

import (
	"cmp"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/textfile/unpack"
)

// This file is what package sqlite needs from this one. That package queries the hosts'
// tables, and the rows mean what the same hosts' text formats do.

const sqliteMagic = "SQLite format 3\x00"

// sqliteCompanions are the endings of the files that SQLite keeps beside a database.
var sqliteCompanions = []string{"-wal", "-journal", "-shm"}

// Database is a host's open store of sessions.
type Database interface {
	Format() string
	Events() iter.Seq2[event.Event, error]
	Close() error
}

// DatabaseOpener opens the SQLite file at path, which has no links in it. Each call of
// content gives the file from its start, unpacked.
type DatabaseOpener func(path string, content func() (io.Reader, error)) (Database, error)

func (f *File) unpacked() (io.Reader, error) { return unpack.NewReader(f.fromStart()) }

func (f *File) isSQLite() bool {
	r, err := f.unpacked()
	if err != nil {
		return false
	}
	head := make([]byte, len(sqliteMagic))
	_, err = io.ReadFull(r, head)
	return err == nil && string(head) == sqliteMagic
}

// PiEntries turns the entries of OpenClaw's store, which are pi's, into events.
type PiEntries struct{ log *piLog }

// NewPiEntries returns a reader for one store.
func NewPiEntries() PiEntries { return PiEntries{newPiLog()} }

// Begin starts the next session.
func (p PiEntries) Begin(header Header) { p.log.begin(header) }

// Add returns the events of the session's next entry, which is JSON.
func (p PiEntries) Add(data []byte) ([]event.Event, error) {
	var entry piEntry
	if err := unmarshal(data, &entry); err != nil {
		return nil, err
	}
	return p.log.add(entry), nil
}

// OpenCodeRows turns the messages of OpenCode's store into events.
type OpenCodeRows struct{ log *openCodeLog }

// NewOpenCodeRows returns a reader for one store.
func NewOpenCodeRows() OpenCodeRows { return OpenCodeRows{newOpenCodeLog()} }

// Begin starts the next session.
func (o OpenCodeRows) Begin(header Header) { o.log.begin(header) }

// Add returns the events of the session's next message. info is a JSON object, and parts an array.
func (o OpenCodeRows) Add(info, parts []byte) ([]event.Event, error) {
	var m openCodeMessage
	if err := cmp.Or(unmarshal(info, &m.Info), unmarshal(parts, &m.Parts)); err != nil {
		return nil, err
	}
	return o.log.add(m), nil
}

// HermesRow is a row of Hermes's table of messages.
type HermesRow struct {
	Role, Content, ToolCallID, ToolName, ToolCalls string
	// Timestamp is in seconds since 1970.
	Timestamp         any
	Active, Compacted bool
}

// HermesRows turns the rows of Hermes's store into events.
type HermesRows struct {
	families hermesFamilies
	session  *hermesSession
}

// NewHermesRows returns a reader for one store.
func NewHermesRows() *HermesRows { return &HermesRows{families: hermesFamilies{}} }

// Begin starts the next session.
func (h *HermesRows) Begin(session, parent, modelConfig, folder string) {
	h.session = h.families.begin(session, parent, modelConfig, folder)
}

// Add returns the events of the session's next row.
func (h *HermesRows) Add(row HermesRow) ([]event.Event, error) {
	var text any = row.Content
	if blocks, ok := strings.CutPrefix(row.Content, "\x00json:"); ok {
		var parts jsontext.Value
		if err := unmarshal([]byte(blocks), &parts); err != nil {
			return nil, err
		}
		text = parts
	}
	var calls jsontext.Value
	if err := unmarshal([]byte(cmp.Or(row.ToolCalls, "null")), &calls); err != nil {
		return nil, err
	}
	m, err := messageOf(map[string]any{
		"role": row.Role, "content": text, "tool_calls": calls, "tool_call_id": row.ToolCallID, "name": row.ToolName,
		"timestamp": row.Timestamp,
	})
	if err != nil {
		return nil, err
	}
	return h.session.add(m, row.state()), nil
}

func (r HermesRow) state() hermesState {
	switch {
	case r.Active:
		return hermesActive
	case r.Compacted:
		return hermesCompacted
	}
	return hermesUndone
}
