package sqlite

import (
	"database/sql"
	"iter"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/replay/event"
)

func readHermes(db *sql.DB) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		sessions, err := allRows(db, `SELECT * FROM sessions ORDER BY started_at, rowid`)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		reader := recording.NewHermesRows()
		messages := table{
			query: `SELECT * FROM messages WHERE session_id = ? ORDER BY id`, idColumn: "id",
			events: func(r row) ([]event.Event, error) { return reader.Add(hermesRow(r)) },
		}
		for _, session := range sessions {
			parent := session.text("parent_session_id")
			reader.Begin(session.text("id"), parent, session.text("model_config"), session.text("cwd"))
			if !messages.yieldSession(db, session.text("id"), yield) {
				return
			}
		}
	}
}

func hermesRow(r row) recording.HermesRow {
	return recording.HermesRow{
		Role: r.text("role"), Content: r.text("content"),
		ToolCallID: r.text("tool_call_id"), ToolName: r.text("tool_name"), ToolCalls: r.text("tool_calls"),
		Timestamp: r["timestamp"],
		// Older stores have neither column, and all their rows are active.
		Active: r["active"] != int64(0), Compacted: r["compacted"] == int64(1),
	}
}
