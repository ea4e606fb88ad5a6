package recording

import (
	"database/sql"
	"fmt"
	"iter"

	"github.com/klauspost/compress/zstd"

	"github.com/ibid/ibid/internal/replay/event"
)

// maxOpenClawEntry is well above the size up to which OpenClaw compresses an entry.
const maxOpenClawEntry = 64 << 20

func readOpenClawStore(db *sql.DB) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		unzstd, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxOpenClawEntry))
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		defer unzstd.Close()
		log := newPiLog()
		// A fork or rewind opens a session with a copy of an older one, so that comes first.
		sessions, err := allRows(db, `SELECT session_id FROM session_windows ORDER BY created_at, rowid`)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		for _, session := range sessions {
			log.begin(session.text("session_id"))
			for r, err := range rows(db, `SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq`, log.session) {
				if err != nil {
					yield(event.Event{}, err)
					return
				}
				entry, err := openClawEntry(r, unzstd)
				if err != nil && !yield(event.Event{}, rowError(log.session, r["seq"], err)) || err == nil && !yieldAll(yield, log.add(entry)) {
					return
				}
			}
		}
		// Older stores have no such table.
		if cold, _ := allRows(db, `SELECT session_id FROM session_transcript_cold_archives`); len(cold) > 0 {
			yield(event.Event{}, fmt.Errorf("sessions that OpenClaw has moved to cold archives are not read: %d", len(cold)))
		}
	}
}

func openClawEntry(r row, unzstd *zstd.Decoder) (entry piEntry, err error) {
	data := []byte(r.text("event_json"))
	if packed, ok := r["event_zstd"].([]byte); ok && len(data) == 0 {
		if data, err = unzstd.DecodeAll(packed, nil); err != nil {
			return entry, fmt.Errorf("cannot unpack zstd data: %w", err)
		}
	}
	err = unmarshal(data, &entry)
	return entry, err
}
