package family

import (
	"context"
	"iter"
	"time"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/bench/internal/recording/sqlite"
	"github.com/ibid/ibid/internal/replay/event"
)

// member is what a first reading found in a file. It holds no text, and only a few numbers a context.
type member struct {
	path string
	// piped is a file that cannot be opened again, and unopened says why there is no file.
	piped    *recording.File
	unopened error
	sessions []outline
	// links are the digests that join this file to any other that has one of them.
	links []digest
	// unread means that the file holds results, of which its reader found none.
	unread bool
}

// outline describes what one file has of one session.
type outline struct {
	// parent is zero unless the session is a sub-agent's.
	key, parent sessionKey
	// subagent means that the file has nothing of a user's own thread.
	subagent, forked bool
	first, last      time.Time
	events           int
}

// sessionKey tells sessions apart. A host's ids hold in all its files, and other names only in their own.
type sessionKey struct{ host, file, id string }

func keyOf(file *recording.File, path, id string) sessionKey {
	if file.Host == "" {
		return sessionKey{file: path, id: id}
	}
	return sessionKey{host: file.Host, id: id}
}

func (k sessionKey) digest() digest { return digestOf("session", k.host, k.file, k.id) }

func survey(ctx context.Context, path string) *member {
	m := &member{path: path}
	file, err := recording.Open(path, sqlite.Open)
	if err != nil {
		m.unopened = err
		return m
	}
	var results recording.ResultCheck
	for events := range sessionsOf(ctx, file, func(error) {}) {
		m.note(file, events)
		results.Add(events)
	}
	m.unread = results.Missed(file)
	if file.Piped {
		m.piped = file
	} else {
		file.Close()
	}
	return m
}

func (m *member) note(file *recording.File, events []event.Event) {
	o := outline{key: keyOf(file, m.path, events[0].Session), subagent: true, events: len(events)}
	for _, e := range events {
		if e.SpawnedBy != "" && e.SpawnedBy != e.Session {
			o.parent = keyOf(file, m.path, e.SpawnedBy)
		} else if e.Context == event.MainContext {
			o.subagent = false
		}
		o.forked = o.forked || e.Forked
		if o.first.IsZero() {
			o.first = e.At
		}
		if e.At.After(o.last) {
			o.last = e.At
		}
	}
	m.sessions = append(m.sessions, o)
	m.links = append(m.links, o.key.digest())
	if o.parent.id != "" {
		m.links = append(m.links, o.parent.digest())
	}
	if file.Host == "" {
		m.links = append(m.links, wholeOf(events))
	}
	for _, t := range threadsOf(o.key, events) {
		m.links = append(m.links, t.openings()...)
	}
}

// openings returns the proofs at the places where a copy can begin: the thread's start, and each
// loss. A fork that does not name its parent still has one of these in common with it.
func (t thread) openings() (proofs []digest) {
	wanted := true
	for _, s := range t.steps {
		if s.kind == event.Compaction {
			wanted = true
			continue
		}
		if wanted {
			proofs = append(proofs, s.proofs...)
			wanted = s.kind == event.User
		}
	}
	return proofs
}

// sessionsOf yields the events of each session in a file, and passes on what was skipped.
// A nil error says that more was read after the last one.
func sessionsOf(ctx context.Context, file *recording.File, skipped func(error)) iter.Seq[[]event.Event] {
	return func(yield func([]event.Event) bool) {
		var events []event.Event
		for e, err := range file.Events() {
			if ctx.Err() != nil {
				return
			}
			skipped(err)
			if err != nil {
				continue
			}
			if len(events) > 0 && events[0].Session != e.Session {
				if !yield(events) {
					return
				}
				events = nil
			}
			events = append(events, e)
		}
		if len(events) > 0 {
			yield(events)
		}
	}
}
