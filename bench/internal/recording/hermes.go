package recording

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"path/filepath"

	"github.com/ibid/ibid/internal/replay/event"
)

func isHermesDump(o object) bool {
	return o.has("session_id") && o.has("reason") && o.child("request").has("body")
}

func readHermesDumps(r io.Reader, path string) iter.Seq2[event.Event, error] {
	type dump struct {
		Session string      `json:"session_id"`
		Logged  moment      `json:"timestamp"`
		Request messageList `json:"request"`
	}
	sessions := histories{}
	return streamSeries(r, path, parsing(func(d dump) []event.Event {
		return sessions.advance(cmp.Or(d.Session, filepath.Base(path)), d.Logged.stamp(d.Request.events()))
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
		Folder   string    `json:"cwd"`
		Messages []message `json:"messages"`
	}
	families, sessions := hermesFamilies{}, histories{}
	return stream(r, parsing(func(x export) (events []event.Event) {
		again := sessions[x.ID] != nil
		s := families.begin(x.ID, x.Parent, fmt.Sprint(x.Config), x.Folder)
		if again {
			// A second export of a session is no copy to leave out, but a later state.
			s.inherited = nil
		}
		for _, m := range x.Messages {
			events = append(events, s.add(m, hermesActive)...)
		}
		return s.header.apply(sessions.advance(x.ID, events))
	}), nil)
}
