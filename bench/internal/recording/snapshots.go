package recording

import (
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ibid/ibid/internal/replay/event"
)

func digest(parts ...string) uint64 {
	d := xxhash.New()
	for _, part := range parts {
		_, _ = d.WriteString(part)
		_, _ = d.WriteString("\x00")
	}
	return d.Sum64()
}

// digests gives one number an event. Usage is left out, as a log has it
// in a reply but not when that reply is sent back.
func digests(events []event.Event) []uint64 {
	var list []uint64
	for _, e := range events {
		if e.Kind != event.Usage {
			list = append(list, digest(string(e.Kind), e.CallID, string(e.Args), e.Text))
		}
	}
	return list
}

func startsWith(list, prefix []uint64) bool {
	return len(list) >= len(prefix) && slices.Equal(list[:len(prefix)], prefix)
}

// history turns successive copies of one message list into a log that has each message once.
type history struct {
	latest []uint64
	// times is how often an event has stood in one copy, at most.
	times map[uint64]int
}

// advance returns what is new in a copy, after a loss unless the copy only adds to the last.
func (h *history) advance(snapshot []event.Event) []event.Event {
	list := digests(snapshot)
	if startsWith(h.latest, list) {
		return nil
	}
	var events []event.Event
	rewritten := !startsWith(list, h.latest)
	if rewritten {
		events = loss()
	}
	h.latest = list
	if h.times == nil {
		h.times = map[uint64]int{}
	}
	times := map[uint64]int{}
	for _, e := range snapshot {
		var key uint64
		if e.Kind == event.Usage {
			key = digest(fmt.Sprint(e.Usage))
		} else {
			key, list = list[0], list[1:]
		}
		if e.CallID != "" {
			// A host that shortens an old call or result keeps its id.
			key = digest(string(e.Kind), e.CallID)
		}
		times[key]++
		if times[key] > h.times[key] {
			h.times[key] = times[key]
			events = append(events, e)
		}
	}
	if rewritten {
		// An id that has left the list may come into use again.
		h.times = times
	}
	return events
}

// histories holds one history a session.
type histories map[string]*history

func (h histories) advance(session string, snapshot []event.Event) []event.Event {
	if h[session] == nil {
		h[session] = &history{}
	}
	return inSession(session, h[session].advance(snapshot))
}
