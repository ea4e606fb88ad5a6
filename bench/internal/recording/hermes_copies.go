package recording

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/replay/event"
)

type hermesState int

const (
	hermesActive hermesState = iota
	hermesCompacted
	// hermesUndone is also how later versions flag a row that a compaction carries over.
	hermesUndone
)

// hermesFamilies holds the messages of the sessions that descend from one
// another, because a branch begins with a copy of its parent's.
type hermesFamilies map[string]map[uint64]bool

func (f hermesFamilies) begin(id, parent, config, folder string) *hermesSession {
	header := Header{Session: id, Project: folder}
	if strings.Contains(config, "_delegate_from") {
		// A sub-agent has a parent, but starts afresh.
		header.SpawnedBy, parent = parent, ""
	}
	header.Forked = parent != ""
	parent = cmp.Or(parent, id)
	// An export can have a child before its parent.
	family := f[parent]
	if family == nil {
		family = map[uint64]bool{}
	}
	maps.Copy(family, f[id])
	f[id], f[parent] = family, family
	return &hermesSession{
		header: header, family: family, inherited: maps.Clone(family),
		archived: map[uint64]bool{}, calls: map[string]hermesCall{},
	}
}

// hermesSession leaves out the rows that Hermes has inserted a second time. No
// column marks them, nor where one compaction ends and the next begins.
type hermesSession struct {
	header Header
	// leftOut means that the calls so far were copies of a relative's, and called that one was not.
	leftOut, called bool
	// Each of these holds the digests of messages.
	family, inherited, archived map[uint64]bool
	// calls holds the latest call of each id.
	calls map[string]hermesCall
	state hermesState
	// undone holds the digests of the undone rows since the last row of another state.
	undone []uint64
	// compacting says that this last row was a compacted one.
	compacting bool
	// grown says that something new has come since the last loss.
	grown bool
}

type hermesCall struct {
	// answer is the digest that stands for the call's result, whatever its text.
	answer uint64
	copied bool
}

func (s *hermesSession) add(m message, state hermesState) []event.Event {
	var events []event.Event
	lost := s.state != hermesActive && state != s.state && (s.state == hermesUndone || state == hermesActive)
	s.enter(state)
	grown := s.grown
	for _, e := range m.events() {
		key := s.key(e)
		archived := s.archived[key]
		copied := archived || s.inherited[key]
		s.family[key], s.archived[key] = true, archived || s.compacting
		if state == hermesUndone {
			s.undone = append(s.undone, key)
		}
		switch {
		case e.Kind == event.Call:
			s.calls[e.CallID] = hermesCall{answer: chain(key, 1), copied: copied}
			lost = lost || archived
			s.leftOut = s.leftOut || s.inherited[key]
		case e.Kind == event.Result:
			copied = copied && s.calls[e.CallID].copied
		case isHermesSummary(e.Text):
			lost, events = true, append(events, e)
			continue
		default:
			// Text is counted as no result, and the model does have it again.
			events = append(events, e)
			s.grown = s.grown || !copied
			continue
		}
		if !copied {
			events, s.grown = append(events, unbridged(e)), true
		}
	}
	if lost && grown {
		// One compaction shows in several rows, and is one loss.
		events, s.grown = append(loss(), events...), hasCall(events)
	}
	return s.header.apply(s.afterInherited(events))
}

// afterInherited puts a loss between the history that was left out and the session's own first call.
func (s *hermesSession) afterInherited(events []event.Event) []event.Event {
	if s.called || !hasCall(events) {
		return events
	}
	s.called = true
	if s.leftOut && !slices.ContainsFunc(events, isLoss) {
		return append(loss(), events...)
	}
	return events
}

// enter takes undone rows beside compacted ones for carried over, so that their copies are known.
func (s *hermesSession) enter(state hermesState) {
	s.state = state
	if state == hermesUndone {
		return
	}
	s.compacting = state == hermesCompacted
	for _, key := range s.undone {
		s.archived[key] = s.archived[key] || s.compacting
	}
	s.undone = nil
}

func hasCall(events []event.Event) bool {
	return len(events) > 0 && events[len(events)-1].Kind == event.Call
}

// key is the same for a message and its copy, in which compaction may have
// shortened a result or the end of long arguments.
func (s *hermesSession) key(e event.Event) uint64 {
	const kept = 100
	switch e.Kind {
	case event.Call:
		args := compact(append([]byte(nil), e.Args...))
		return digest(e.CallID, e.Tool, asciiStart(args, kept))
	case event.Result:
		return s.calls[e.CallID].answer
	}
	return digest(string(e.Kind), e.Text)
}

// asciiStart stops at the first character that JSON can spell in two ways.
func asciiStart(data []byte, limit int) string {
	text := string(data[:min(len(data), limit)])
	if at := strings.IndexFunc(text, func(r rune) bool { return r > '~' || r == '\\' }); at >= 0 {
		return text[:at]
	}
	return text
}

func isHermesSummary(text string) bool {
	return strings.Contains(text, "[CONTEXT COMPACTION") || strings.HasPrefix(text, "[CONTEXT SUMMARY]")
}
