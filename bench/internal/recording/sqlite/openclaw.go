package sqlite

import (
	"database/sql"
	"fmt"
	"iter"

	"github.com/klauspost/compress/zstd"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/replay/event"
)

// maxOpenClawEntry is well above the size up to which OpenClaw compresses an entry.
const maxOpenClawEntry = 64 << 20

func readOpenClaw(db *sql.DB) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		unzstd, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxOpenClawEntry))
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		defer unzstd.Close()
		// A fork or rewind opens a session with a copy of an older one, so that comes first.
		sessions, err := allRows(db, `SELECT * FROM session_windows ORDER BY created_at, rowid`)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		reader := recording.NewPiEntries()
		entries := table{
			query: `SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq`, idColumn: "seq",
			events: func(r row) ([]event.Event, error) { return openClawEvents(r, reader, unzstd) },
		}
		// A key names a chat, which has a new session after each reset.
		latest := map[string]string{}
		for _, session := range sessions {
			header := recording.Header{Session: session.text("session_id")}
			if parent := session.text("spawned_by"); parent != "" {
				header.SpawnedBy = latest[parent]
			}
			latest[session.text("session_key")] = header.Session
			reader.Begin(header)
			if !entries.yieldSession(db, session.text("session_id"), yield) {
				return
			}
		}
		// Older stores have no such table.
		if cold, _ := allRows(db, `SELECT session_id FROM session_transcript_cold_archives`); len(cold) > 0 {
			yield(event.Event{}, fmt.Errorf("sessions that OpenClaw has moved to cold archives are not read: %d", len(cold)))
		}
	}
}

func openClawEvents(r row, reader recording.PiEntries, unzstd *zstd.Decoder) ([]event.Event, error) {
	plain := r.text("event_json")
	packed, isPacked := r["event_zstd"].([]byte)
	if plain != "" || !isPacked {
		return reader.Add([]byte(plain))
	}
	data, err := unzstd.DecodeAll(packed, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot unpack zstd data: %w", err)
	}
	return reader.Add(data)
}
