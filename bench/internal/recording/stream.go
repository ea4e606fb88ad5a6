package recording

import (
	"fmt"
	"io"
	"iter"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// A parser turns one record of a file into events, and may keep state for the next.
type parser func(jsonl.Record) ([]event.Event, error)

// parsing makes a parser of a function that wants its record decoded.
func parsing[T any](convert func(T) []event.Event) parser {
	return func(record jsonl.Record) ([]event.Event, error) {
		var value T
		if err := unmarshal(record.Data, &value); err != nil {
			return nil, err
		}
		return convert(value), nil
	}
}

// stream yields the events of each record as it is read. If rest is not nil, it
// gives the events that parse still held back at the end.
func stream(r io.Reader, parse parser, rest func() []event.Event) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		var readErr error
		for record, err := range jsonl.Read(r) {
			if err != nil {
				readErr = err
				break
			}
			events, err := parse(record)
			if !yieldAll(yield, events) {
				return
			}
			if err != nil && !yield(event.Event{}, event.NewLineError(record, err)) {
				return
			}
		}
		if rest != nil && !yieldAll(yield, rest()) {
			return
		}
		if readErr != nil {
			yield(event.Event{}, readErr)
		}
	}
}

func yieldAll(yield func(event.Event, error) bool, events []event.Event) bool {
	for _, e := range events {
		if !yield(e, nil) {
			return false
		}
	}
	return true
}

func inSession(session string, events []event.Event) []event.Event {
	for i := range events {
		events[i].Session = session
	}
	return events
}

func inContext(context string, events []event.Event) []event.Event {
	for i := range events {
		events[i].Context = context
	}
	return events
}

func said(speaker event.Kind, text string) []event.Event {
	if text == "" {
		return nil
	}
	return []event.Event{{Kind: speaker, Text: text}}
}

func loss() []event.Event { return []event.Event{{Kind: event.Compaction}} }

func isLoss(e event.Event) bool { return e.Kind == event.Compaction }

// sessionNames keeps apart the runs that a file holds under one name, such as
// several attempts at one task.
type sessionNames map[string]int

func (n sessionNames) next(name string) string {
	n[name]++
	if n[name] > 1 {
		return n.next(fmt.Sprintf("%s#%d", name, n[name]))
	}
	return name
}

// together regroups events whose sessions may take turns, keeping the order
// within each. A first pass finds where each session ends, so that only the
// events that come too early are held.
func together(read func() iter.Seq2[event.Event, error]) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		first, second := twice(read)
		queue := newSessionQueue(first)
		for e, err := range second {
			if err != nil && !yield(e, err) {
				return
			}
			if err == nil && !yieldAll(yield, queue.add(e)) {
				return
			}
		}
		for _, session := range queue.order {
			if !yieldAll(yield, queue.held[session]) {
				return
			}
		}
	}
}

// sessionQueue holds each session's events back until the sessions before it have ended.
type sessionQueue struct {
	// order lists the sessions that are not through yet, by their first events.
	order []string
	// left counts each session's events that are still to come.
	left map[string]int
	held map[string][]event.Event
}

func newSessionQueue(events iter.Seq2[event.Event, error]) *sessionQueue {
	q := &sessionQueue{left: map[string]int{}, held: map[string][]event.Event{}}
	for e, err := range events {
		if err != nil {
			continue
		}
		if q.left[e.Session] == 0 {
			q.order = append(q.order, e.Session)
		}
		q.left[e.Session]++
	}
	return q
}

// add takes the next event, and returns those whose turn has come.
func (q *sessionQueue) add(e event.Event) (ready []event.Event) {
	// What was appended to the file since the first pass is left out.
	if q.left[e.Session] == 0 {
		return nil
	}
	q.left[e.Session]--
	q.held[e.Session] = append(q.held[e.Session], e)
	for len(q.order) > 0 {
		first := q.order[0]
		ready = append(ready, q.held[first]...)
		delete(q.held, first)
		if q.left[first] > 0 {
			break
		}
		q.order = q.order[1:]
	}
	return ready
}
