package recording

import (
	"io"
	"iter"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

func isCodexLine(o object) bool {
	types := []string{"session_meta", "response_item", "turn_context"}
	return slices.Contains(types, o.text("type")) && o.child("payload") != nil
}

type codexLine struct {
	Timestamp string         `json:"timestamp"`
	Type      string         `json:"type"`
	Payload   jsontext.Value `json:"payload"`
}

// codexNote is the payload of a line that is no part of the conversation.
type codexNote struct {
	Type       string `json:"type"`
	ID         string `json:"id"`
	ForkedFrom string `json:"forked_from_id"`
	Turn       string `json:"turn_id"`
	Model      string `json:"model"`
	Info       struct {
		Total usage `json:"total_token_usage"`
		Last  usage `json:"last_token_usage"`
	} `json:"info"`
}

type codexRollout struct {
	session, model string
	// forked is when the thread was forked, until its parent's history has gone by.
	forked time.Time
	total  usage
	// reply holds a model call's output and its results, as the usage is logged after them.
	reply []event.Event
	seen  map[uint64]bool
}

func readCodex(r io.Reader, _ string) iter.Seq2[event.Event, error] {
	c := codexRollout{seen: map[uint64]bool{}}
	return stream(r, c.parse, c.flush)
}

func (c *codexRollout) parse(record jsonl.Record) ([]event.Event, error) {
	var line codexLine
	if err := unmarshal(record.Data, &line); err != nil {
		return nil, err
	}
	// Lines carry their time, so two alike are one line logged twice.
	key := xxhash.Sum64(record.Data)
	if c.seen[key] && line.Type != "session_meta" {
		return nil, nil
	}
	c.seen[key] = line.Timestamp != ""
	switch line.Type {
	case "session_meta", "turn_context", "event_msg":
		var note codexNote
		if err := unmarshal(line.Payload, &note); err != nil {
			return nil, err
		}
		return c.note(line, note), nil
	case "compacted":
		return c.lose(), nil
	case "response_item":
		var item message
		if err := unmarshal(line.Payload, &item); err != nil || !c.forked.IsZero() {
			return nil, err
		}
		return c.hold(item.events()), nil
	}
	return nil, nil
}

func (c *codexRollout) note(line codexLine, note codexNote) (events []event.Event) {
	logged, _ := time.Parse(time.RFC3339, line.Timestamp)
	switch {
	case line.Type == "session_meta" && c.forked.IsZero() && note.ID != c.session:
		events = c.flush()
		c.session = note.ID
		if note.ForkedFrom != "" {
			c.forked = timeOfID(note.ID, logged)
		}
	case line.Type == "turn_context" || note.Type == "task_started":
		if note.Model != "" {
			c.model = note.Model
		}
		// A copied line gets the time of the fork, but its turn keeps the id. Without
		// such an id, the copy is taken to be over within a second.
		if !timeOfID(note.Turn, logged.Add(-time.Second)).Before(c.forked) {
			c.forked = time.Time{}
		}
	case note.Type == "thread_rolled_back":
		return c.lose()
	case note.Type == "token_count" && note.Info.Total != c.total && note.Info.Total != usage{}:
		// The same count is logged again whenever the rate limits are.
		c.total = note.Info.Total
		if c.forked.IsZero() {
			c.reply = append(note.Info.Last.events(c.model), c.reply...)
			return c.flush()
		}
	}
	return events
}

// timeOfID reads the time in a version 7 UUID.
func timeOfID(id string, otherwise time.Time) time.Time {
	if parsed, err := uuid.Parse(id); err == nil && parsed.Version() == 7 {
		return time.Unix(parsed.Time().UnixTime())
	}
	return otherwise
}

// hold keeps back a reply until its usage, or the next reply, comes.
func (c *codexRollout) hold(events []event.Event) (ready []event.Event) {
	for _, e := range events {
		e.Session = c.session
		switch {
		case byModel(e) && len(c.reply) > 0 && !byModel(c.reply[len(c.reply)-1]):
			ready = append(ready, c.flush()...)
		case !byModel(e) && len(c.reply) == 0:
			ready = append(ready, e)
			continue
		}
		c.reply = append(c.reply, e)
	}
	return ready
}

func byModel(e event.Event) bool { return e.Kind == event.Assistant || e.Kind == event.Call }

func (c *codexRollout) lose() []event.Event {
	if c.forked.IsZero() {
		c.reply = append(c.reply, loss()...)
	}
	return c.flush()
}

func (c *codexRollout) flush() []event.Event {
	events := c.reply
	c.reply = nil
	return inSession(c.session, events)
}
