package recording

import (
	"fmt"
	"io"
	"iter"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/textfile"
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
		text, failure := textfile.NewReader(r)
		if failure != nil {
			yield(event.Event{}, failure)
			return
		}
		for record, err := range jsonl.Split(text) {
			if failure = err; failure != nil {
				break
			}
			events, err := parse(record)
			if !yieldAll(yield, events) || err != nil && !yield(event.Event{}, event.NewLineError(record, err)) {
				return
			}
		}
		if (rest == nil || yieldAll(yield, rest())) && failure != nil {
			yield(event.Event{}, failure)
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

// sessionNames keeps apart the runs that a file holds under one name, such as
// several attempts at one task.
type sessionNames map[string]int

func (n sessionNames) next(name string) string {
	if n[name]++; n[name] > 1 {
		return n.next(fmt.Sprintf("%s#%d", name, n[name]))
	}
	return name
}

// together regroups events whose sessions may take turns, keeping the order
// within each. A first pass finds where each session ends, so that only the
// events that come too early are held.
func together(read func() iter.Seq2[event.Event, error]) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		left := map[string]int{}
		var order []string
		for e, err := range read() {
			if err == nil {
				if left[e.Session]++; left[e.Session] == 1 {
					order = append(order, e.Session)
				}
			}
		}
		held := map[string][]event.Event{}
		for e, err := range read() {
			if err != nil && !yield(e, err) {
				return
			}
			// What was appended to the file since the first pass is left out.
			if err != nil || left[e.Session] == 0 {
				continue
			}
			left[e.Session]--
			held[e.Session] = append(held[e.Session], e)
			for ; len(order) > 0; order = order[1:] {
				if !yieldAll(yield, held[order[0]]) {
					return
				}
				if delete(held, order[0]); left[order[0]] > 0 {
					break
				}
			}
		}
		for _, session := range order {
			if !yieldAll(yield, held[session]) {
				return
			}
		}
	}
}
