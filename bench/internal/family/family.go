package family

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/bench/internal/recording/sqlite"
	"github.com/ibid/ibid/internal/replay/event"
)

// Family is some files that have nothing in common with any others.
type Family struct{ members []*member }

// Session is all that a family has of one session. Its sub-agents are among its contexts.
type Session struct {
	// File is the first that had a part of it, and Format is that file's.
	File, Format string
	Events       []event.Event
}

// File is what came of reading one file.
type File struct {
	Path string
	// Recording is false for a file that is none, or could not be opened.
	Recording bool
	// Skipped has the cause for each thing that was left out.
	Skipped []string
	// Broken means that more of a recording could not be read than a last line cut short.
	Broken bool
}

// reading is one pass over a family.
type reading struct {
	deliver func(Session)
	parents map[sessionKey]sessionKey
	// awaited counts the parts of each session that are still to come, and held has those that came.
	awaited map[sessionKey]int
	held    map[sessionKey]*Session
	// earlier is nil in a family of one file.
	earlier known
}

// Read delivers each session as soon as it is whole. It can be called once.
func (f *Family) Read(ctx context.Context, deliver func(Session)) []File {
	r := reading{
		deliver: deliver, parents: map[sessionKey]sessionKey{}, awaited: map[sessionKey]int{},
		held: map[sessionKey]*Session{},
	}
	if len(f.members) > 1 {
		r.earlier = known{}
	}
	var outlines []outline
	for _, m := range f.members {
		outlines = append(outlines, m.sessions...)
	}
	for _, o := range outlines {
		if o.parent.id != "" {
			r.parents[o.key] = o.parent
		}
	}
	for _, o := range outlines {
		r.awaited[r.rootOf(o.key)]++
	}
	var files []File
	for _, m := range f.members {
		files = append(files, r.read(ctx, m))
	}
	// A file may have changed since it was first read.
	for _, session := range r.held {
		deliver(*session)
	}
	return files
}

// rootOf follows a sub-agent up to the session that a user started, which need not have a file.
func (r *reading) rootOf(key sessionKey) sessionKey {
	// The bound ends a chain that leads in a circle.
	for range len(r.parents) {
		parent, spawned := r.parents[key]
		if !spawned {
			break
		}
		key = parent
	}
	return key
}

func (m *member) open() (*recording.File, error) {
	if m.piped != nil || m.unopened != nil {
		return m.piped, m.unopened
	}
	return recording.Open(m.path, sqlite.Open)
}

func (r *reading) read(ctx context.Context, m *member) File {
	outcome := File{Path: m.path}
	file, err := m.open()
	if errors.Is(err, recording.ErrNoSession) {
		return outcome
	}
	if err != nil {
		outcome.Skipped = []string{strings.TrimPrefix(err.Error(), m.path+": ")}
		return outcome
	}
	defer file.Close()
	outcome.Recording = true
	cutShort := false
	skipped := func(err error) {
		// Only the very last line can have been cut short by a host that is still writing.
		outcome.Broken = outcome.Broken || cutShort || err != nil && !errors.Is(err, event.ErrCutShort)
		cutShort = err != nil
		if err != nil {
			outcome.Skipped = append(outcome.Skipped, err.Error())
		}
	}
	// Copies within one file are its reader's to know.
	found := known{}
	for events := range sessionsOf(ctx, file, skipped) {
		key := keyOf(file, m.path, events[0].Session)
		r.add(key, Session{File: m.path, Format: file.Format, Events: r.unseen(key, events, found)})
	}
	maps.Copy(r.earlier, found)
	if m.unread && len(outcome.Skipped) == 0 {
		outcome.Skipped = []string{"it seems to hold tool results, but none in a form that is known for " + file.Format}
	}
	return outcome
}

// unseen returns the events that no earlier file had, and notes them all in found.
func (r *reading) unseen(key sessionKey, events []event.Event, found known) []event.Event {
	if r.earlier == nil {
		return events
	}
	threads, whole := threadsOf(key, events), wholeOf(events)
	found.add(threads)
	found[whole] = true
	if r.earlier[whole] {
		return nil
	}
	return r.earlier.withoutCopies(threads, events)
}

// add joins a part to its session.
func (r *reading) add(key sessionKey, part Session) {
	root := r.rootOf(key)
	if root != key {
		asSubagent(part.Events, root.id)
	}
	if session := r.held[root]; session != nil {
		session.Events = append(session.Events, part.Events...)
	} else if len(part.Events) > 0 {
		r.held[root] = &part
	}
	r.awaited[root]--
	if session := r.held[root]; session != nil && r.awaited[root] <= 0 {
		delete(r.held, root)
		r.deliver(*session)
	}
}

func asSubagent(events []event.Event, session string) {
	for i, e := range events {
		events[i].Session, events[i].Context = session, e.Session
		if e.Context != event.MainContext {
			events[i].Context += "/" + e.Context
		}
	}
}
