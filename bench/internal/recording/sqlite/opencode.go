package sqlite

import (
	"database/sql"
	"iter"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/replay/event"
)

const openCodeMessages = `SELECT id, data,
	(SELECT '[' || coalesce(group_concat(part.data, ',' ORDER BY part.id), '') || ']'
		FROM part WHERE part.message_id = message.id) AS parts
	FROM message WHERE session_id = ? ORDER BY time_created, id`

func readOpenCode(db *sql.DB) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		// A fork opens with a copy of an older session, so that comes first.
		sessions, err := allRows(db, `SELECT * FROM session ORDER BY time_created, rowid`)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		reader := recording.NewOpenCodeRows()
		messages := table{
			query: openCodeMessages, idColumn: "id",
			events: func(r row) ([]event.Event, error) {
				return reader.Add([]byte(r.text("data")), []byte(r.text("parts")))
			},
		}
		for _, session := range sessions {
			reader.Begin(recording.Header{
				Session: session.text("id"), SpawnedBy: session.text("parent_id"),
				Project: session.text("directory"), Version: session.text("version"),
			})
			if !messages.yieldSession(db, session.text("id"), yield) {
				return
			}
		}
	}
}
