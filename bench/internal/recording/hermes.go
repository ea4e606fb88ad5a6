package recording

import (
	"cmp"
	"database/sql"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/ibid/ibid/internal/replay/event"
)

func isHermesDump(o object) bool {
	return o.has("session_id") && o.has("reason") && o.child("request").has("body")
}

func readHermesDumps(r io.Reader, path string) iter.Seq2[event.Event, error] {
	type dump struct {
		Session string      `json:"session_id"`
		Request messageList `json:"request"`
	}
	sessions := histories{}
	return streamSeries(r, path, parsing(func(d dump) []event.Event {
		return sessions.advance(cmp.Or(d.Session, filepath.Base(path)), d.Request.events())
	}))
}

func isHermesExport(o object) bool {
	return o.isString("id") && o.has("source") && o.has("started_at") && o.has("messages")
}

func readHermesExport(r io.Reader, _ string) iter.Seq2[event.Event, error] {
	type export struct {
		ID       string    `json:"id"`
		Parent   string    `json:"parent_session_id"`
		Config   any       `json:"model_config"`
		Messages []message `json:"messages"`
	}
	families, sessions := hermesFamilies{}, histories{}
	return stream(r, parsing(func(x export) (events []event.Event) {
		again := sessions[x.ID] != nil
		s := families.begin(x.ID, x.Parent, fmt.Sprint(x.Config))
		if again {
			// A second export of a session is no copy to leave out, but a later state.
			s.inherited = nil
		}
		for _, m := range x.Messages {
			events = append(events, s.add(m, hermesActive)...)
		}
		return sessions.advance(x.ID, events)
	}), nil)
}

func readHermesStore(db *sql.DB) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		sessions, err := allRows(db, `SELECT id, parent_session_id, model_config FROM sessions ORDER BY started_at, rowid`)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		families := hermesFamilies{}
		for _, session := range sessions {
			s := families.begin(session.text("id"), session.text("parent_session_id"), session.text("model_config"))
			for r, err := range rows(db, `SELECT * FROM messages WHERE session_id = ? ORDER BY id`, s.id) {
				if err != nil {
					yield(event.Event{}, err)
					return
				}
				m, err := hermesMessage(r)
				if err != nil && !yield(event.Event{}, rowError(s.id, r["id"], err)) || err == nil && !yieldAll(yield, s.add(m, hermesStateOf(r))) {
					return
				}
			}
		}
	}
}

func hermesMessage(r row) (message, error) {
	m := message{Role: r.text("role"), ToolCallID: r.text("tool_call_id"), Name: r.text("tool_name")}
	m.Content = anthropicContent{{Type: "text", Text: r.text("content")}}
	if blocks, ok := strings.CutPrefix(r.text("content"), "\x00json:"); ok {
		if err := unmarshal([]byte(blocks), &m.Content); err != nil {
			return m, err
		}
	}
	err := unmarshal([]byte(cmp.Or(r.text("tool_calls"), "null")), &m.ToolCalls)
	return m, err
}

func hermesStateOf(r row) hermesState {
	switch {
	case r["active"] != int64(0):
		return hermesActive
	case r["compacted"] == int64(1):
		return hermesCompacted
	}
	return hermesUndone
}
