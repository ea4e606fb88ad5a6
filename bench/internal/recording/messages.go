package recording

import (
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// roles ends with that of a row in which Hermes notes its settings.
var roles = []string{"system", "developer", "user", "assistant", "tool", "function", "session_meta"}

func isMessage(o object) bool {
	role := o.text("role")
	return role == "session_meta" || slices.Contains(roles, role) && (o.has("content") || o.has("tool_calls"))
}

func isMessageList(o object) bool {
	request := o.child("request")
	places := []object{o, o.child("body"), request, request.child("body")}
	return isMessage(o) || slices.ContainsFunc(places, func(o object) bool {
		return isMessage(o.first("messages")) || isMessage(o.first("traj")) || isMessage(o.first("input"))
	})
}

// messageList is a request to a model, or a finished conversation kept in that form.
type messageList struct {
	Messages []message    `json:"messages"`
	Traj     []message    `json:"traj"`
	Input    itemList     `json:"input"`
	Request  *messageList `json:"request"`
	Body     *messageList `json:"body"`
}

func (l *messageList) events() []event.Event { return eventsOf(l.messages()) }

func (l *messageList) messages() []message {
	if l == nil {
		return nil
	}
	for _, list := range [][]message{l.Messages, l.Traj, l.Input} {
		if len(list) > 0 {
			return list
		}
	}
	return append(l.Request.messages(), l.Body.messages()...)
}

// messageLists reads conversations that have no id. A list that begins with an
// earlier one is the next request of that session.
type messageLists struct {
	name     string
	names    sessionNames
	sessions histories
	// byLatest finds a session by the digest of its latest list.
	byLatest map[uint64]string
	// bare gathers messages that are records themselves, up to the end of their array.
	bare  []event.Event
	cline clineList
}

func newMessageLists(name string) *messageLists {
	return &messageLists{name: name, names: sessionNames{}, sessions: histories{}, byLatest: map[uint64]string{}}
}

func readMessageLists(r io.Reader, path string) iter.Seq2[event.Event, error] {
	l := newMessageLists(filepath.Base(path))
	return stream(r, l.parse, l.flush)
}

func (l *messageLists) parse(record jsonl.Record) (events []event.Event, err error) {
	var o object
	if err := unmarshal(record.Data, &o); err != nil {
		return nil, err
	}
	bare := o.has("role") || o.has("call_id")
	if record.First || !bare {
		events = l.flush()
	}
	if bare {
		var m message
		if err := unmarshal(record.Data, &m); err != nil {
			return events, err
		}
		l.bare = append(l.bare, l.cline.events(m)...)
		return events, unreadParts(m)
	}
	var list messageList
	if err := unmarshal(record.Data, &list); err != nil {
		return events, err
	}
	return append(events, l.add(list.events())...), unreadParts(list.messages()...)
}

// unreadParts keeps messages, or their usage, from being left out without a word.
func unreadParts(messages ...message) error {
	for _, m := range messages {
		if m.Role != "" && !slices.Contains(roles, m.Role) {
			return fmt.Errorf("messages with the unknown role %.40q", m.Role)
		}
		if err := unreadMetrics(m); err != nil {
			return err
		}
	}
	return nil
}

func (l *messageLists) flush() []event.Event {
	list := l.bare
	l.bare, l.cline = nil, clineList{}
	return l.add(list)
}

func (l *messageLists) add(list []event.Event) []event.Event {
	var session string
	var sum, longest uint64
	for _, d := range digests(list) {
		sum = chain(sum, d)
		if l.byLatest[sum] != "" {
			session, longest = l.byLatest[sum], sum
		}
	}
	if sum == 0 {
		return nil
	}
	if session == "" {
		session = l.names.next(l.name)
	}
	delete(l.byLatest, longest)
	l.byLatest[sum] = session
	return l.sessions.advance(session, list)
}

// chain extends the digest of a list by one more.
func chain(sum, next uint64) uint64 { return sum*1099511628211 + next }
