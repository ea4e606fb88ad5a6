package recording

import (
	"cmp"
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
	Logged  moment         `json:"timestamp"`
	Type    string         `json:"type"`
	Payload jsontext.Value `json:"payload"`
}

// codexNote is the payload of a line that is no part of the conversation.
type codexNote struct {
	Type string `json:"type"`
	// These describe a thread. Root is the one that the user started.
	ID         string         `json:"id"`
	Root       string         `json:"session_id"`
	Parent     string         `json:"parent_thread_id"`
	ForkedFrom string         `json:"forked_from_id"`
	Source     jsontext.Value `json:"source"`
	Folder     string         `json:"cwd"`
	Version    string         `json:"cli_version"`

	Turn  string `json:"turn_id"`
	Model string `json:"model"`
	Info  struct {
		Total usage `json:"total_token_usage"`
		Last  usage `json:"last_token_usage"`
	} `json:"info"`
	// Newer versions also log each response's usage, and which response was a compaction's.
	Response   string `json:"response_id"`
	Usage      usage  `json:"usage"`
	Compaction string `json:"compaction_response_id"`
}

func (n codexNote) header() Header {
	h := Header{Session: n.ID, Project: n.Folder, Version: n.Version, Forked: n.ForkedFrom != ""}
	if n.source().has("subagent") {
		h.SpawnedBy = cmp.Or(n.spawn().text("parent_thread_id"), n.Parent, n.Root)
	}
	return h
}

// source is nil for a thread that a user started, which has a word there.
func (n codexNote) source() (source object) {
	_ = unmarshal(n.Source, &source)
	return source
}

// spawn is nil unless the model started the thread. Only such a sub-agent can be given its parent's history.
func (n codexNote) spawn() object { return n.source().child("subagent").child("thread_spawn") }

type codexRollout struct {
	header Header
	model  string
	// born is when a thread with a parent began, until its own first turn.
	born time.Time
	// inheriting means that the lines are copies of the parent's.
	inheriting bool
	// total is the latest running count, and last the call that it added.
	total, last event.Tokens
	// itemized means that responses have records of their own, which the running count only repeats.
	itemized bool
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
	c.seen[key] = !line.Logged.at.IsZero()
	switch line.Type {
	case "session_meta", "turn_context", "event_msg", "token_usage_record", "compacted":
		var note codexNote
		if err := unmarshal(line.Payload, &note); err != nil {
			return nil, err
		}
		return c.note(line, note), nil
	case "response_item":
		var item message
		if err := unmarshal(line.Payload, &item); err != nil || c.inheriting {
			return nil, err
		}
		events := item.events()
		return c.hold(line.Logged.stamp(events)), unreadOutput(item, events)
	}
	return nil, nil
}

func (c *codexRollout) note(line codexLine, note codexNote) []event.Event {
	switch {
	case line.Type == "session_meta":
		return c.beginThread(note, line.Logged)
	case line.Type == "turn_context" || note.Type == "task_started":
		return c.beginTurn(note, line.Logged)
	case note.Type == "token_count":
		return c.count(note, line.Logged)
	case c.inheriting:
	case line.Type == "token_usage_record":
		return c.itemize(note, line.Logged)
	case line.Type == "compacted":
		c.setAside(note.Compaction)
		return c.lose()
	case note.Type == "thread_rolled_back":
		return c.lose()
	}
	return nil
}

func (c *codexRollout) beginThread(note codexNote, logged moment) []event.Event {
	if note.ID == c.header.Session {
		return nil
	}
	if !c.born.IsZero() {
		// The parent's history begins with the parent's header.
		c.inheriting = true
		return nil
	}
	events := c.flush()
	c.header = note.header()
	if c.header.Forked || note.spawn() != nil {
		c.born = timeOfID(note.ID, logged.at)
		c.inheriting = c.header.Forked && !c.born.IsZero()
	}
	return events
}

func (c *codexRollout) beginTurn(note codexNote, logged moment) []event.Event {
	c.model = cmp.Or(note.Model, c.model)
	if c.born.IsZero() {
		return nil
	}
	// A copied line can get the time of the fork, but its turn keeps the id. Without
	// such an id, the copy is taken to be over within a second.
	began := logged.at
	if c.inheriting {
		began = began.Add(-time.Second)
	}
	inherited := c.inheriting
	c.inheriting = timeOfID(note.Turn, began).Before(c.born)
	if c.inheriting {
		return nil
	}
	c.born = time.Time{}
	if !inherited {
		return nil
	}
	c.header.Forked = true
	return c.lose()
}

// count takes the running count, which is logged again whenever the rate limits are.
func (c *codexRollout) count(note codexNote, logged moment) []event.Event {
	total := note.Info.Total.tokens("")
	if total == c.total || promptOf(total)+total.Output == 0 {
		return nil
	}
	c.total = total
	if c.inheriting || c.itemized {
		return nil
	}
	c.last = note.Info.Last.tokens(c.model)
	c.bill(usageEvents(c.last), logged)
	return c.flush()
}

// itemize takes the record of one response, which comes before or after its output.
func (c *codexRollout) itemize(note codexNote, logged moment) (ready []event.Event) {
	tokens, key := note.Usage.tokens(c.model), digest(note.Response)
	counted := c.seen[key] || !c.itemized && tokens == c.last
	c.itemized, c.seen[key] = true, note.Response != ""
	if counted {
		return nil
	}
	if c.isBilled() {
		ready = c.flush()
	}
	c.bill(replyOf(note.Response, usageEvents(tokens)), logged)
	return ready
}

// bill puts usage before the reply, and dates it by the reply's start, since a tool may have run for long.
func (c *codexRollout) bill(usage []event.Event, logged moment) {
	if len(c.reply) > 0 {
		logged = moment{c.reply[0].At}
	}
	c.reply = append(logged.stamp(usage), c.reply...)
}

func (c *codexRollout) isBilled() bool { return len(c.reply) > 0 && c.reply[0].Kind == event.Usage }

// setAside marks the held call if it wrote a compaction's summary. Not every version names that call.
func (c *codexRollout) setAside(response string) {
	if c.isBilled() && (c.reply[0].ReplyID == response || response == "" && len(c.reply) == 1) {
		c.reply[0].Usage.Aside = true
	}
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
	for _, e := range c.header.apply(events) {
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

func byModel(e event.Event) bool {
	return e.Kind == event.Usage || e.Kind == event.Assistant || e.Kind == event.Call
}

func (c *codexRollout) lose() []event.Event {
	c.reply = append(c.reply, loss()...)
	return c.flush()
}

func (c *codexRollout) flush() []event.Event {
	events := c.reply
	c.reply = nil
	return c.header.apply(events)
}
