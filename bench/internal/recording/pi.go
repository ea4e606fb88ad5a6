package recording

import (
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

func isPiEntry(o object) bool {
	return o.text("type") == "session" && o.isString("id") && (o.has("cwd") || o.has("version")) ||
		o.text("type") == "message" && o.has("timestamp") && o.child("message").isString("role")
}

// isOpenClawHeader tells OpenClaw, which logs as pi does, by its workspace.
func isOpenClawHeader(o object) bool {
	return isPiEntry(o) && strings.Contains(o.text("cwd"), ".openclaw")
}

// piEntry is an entry of a session of pi or OpenClaw.
type piEntry struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	// Parent is null at a root of the tree, and absent in old, linear files.
	Parent      jsontext.Value `json:"parentId"`
	Target      jsontext.Value `json:"targetId"`
	AppendMode  string         `json:"appendMode"`
	Timestamp   jsontext.Value `json:"timestamp"`
	Summary     string         `json:"summary"`
	Content     hostContent    `json:"content"`
	Message     piMessage      `json:"message"`
	Usage       piUsage        `json:"usage"`
	Model       string         `json:"model"`
	ChosenModel string         `json:"modelId"`
	Folder      string         `json:"cwd"`
	// A header names the file that the session was forked from in one of these.
	ParentSession string `json:"parentSession"`
	BranchedFrom  string `json:"branchedFrom"`
}

// deliveryMirror stands for the model in a reply that OpenClaw logs once more when it has gone to a chat.
const deliveryMirror = "delivery-mirror"

// piMessage leaves out details, a second copy that no model saw.
type piMessage struct {
	Role       string      `json:"role"`
	Content    hostContent `json:"content"`
	CallID     string      `json:"toolCallId"`
	Tool       string      `json:"toolName"`
	IsError    bool        `json:"isError"`
	Excluded   bool        `json:"excludeFromContext"`
	Output     string      `json:"output"`
	Model      string      `json:"model"`
	StopReason string      `json:"stopReason"`
	Usage      piUsage     `json:"usage"`
	Sent       moment      `json:"timestamp"`
}

type piUsage struct {
	Input      count         `json:"input"`
	CacheRead  optionalCount `json:"cacheRead"`
	CacheWrite optionalCount `json:"cacheWrite"`
	WriteHour  count         `json:"cacheWrite1h"`
	Output     count         `json:"output"`
}

func (u piUsage) tokens(model string) event.Tokens {
	tokens := tokensOf(model, u.Input, u.CacheRead, u.CacheWrite, u.Output)
	tokens.CacheWriteHour = min(u.WriteHour.whole(), tokens.CacheWrite)
	return tokens
}

// events takes a call that names no model, such as a summary's, to be made with the current one.
func (e piEntry) events(current string) []event.Event {
	events := asideEvents(e.Usage.tokens(cmp.Or(e.Model, current)))
	switch e.Type {
	case "compaction", "reset":
		events = slices.Concat(events, loss(), said(event.User, e.Summary))
	case "branch_summary":
		events = append(events, said(event.User, e.Summary)...)
	case "custom_message":
		events = e.Content.events(event.User)
	case "message":
		events = e.Message.events()
	}
	return cmp.Or(momentOf(textOf(e.Timestamp)), e.Message.Sent).stamp(events)
}

func (m piMessage) events() []event.Event {
	if m.Excluded || m.Model == deliveryMirror {
		return nil
	}
	switch m.Role {
	case "user":
		return m.Content.events(event.User)
	case "bashExecution":
		return said(event.User, m.Output)
	case "toolResult":
		return []event.Event{{Kind: event.Result, CallID: m.CallID, Tool: m.Tool, Text: m.Content.text(), IsError: m.IsError}}
	case "assistant":
		events := usageEvents(m.Usage.tokens(m.Model))
		if m.StopReason == "error" || m.StopReason == "aborted" {
			// A reply that broke off is paid for, but is not sent back to the model.
			return events
		}
		return append(events, m.Content.events(event.Assistant)...)
	}
	return nil
}

// piLog follows the sessions of one file or store through their trees.
type piLog struct {
	header Header
	model  string
	// shown maps an entry to the last one on its branch that a model was shown.
	shown  map[string]string
	latest string
	begun  bool
	// inherited means that the entries so far were copies of another session's.
	inherited bool
	// seen holds every session's entries, since a fork or rewind copies them.
	seen map[uint64]bool
}

func newPiLog() *piLog { return &piLog{shown: map[string]string{}, seen: map[uint64]bool{}} }

func (l *piLog) begin(header Header) {
	if header.Session != l.header.Session {
		*l = piLog{header: header, shown: map[string]string{}, seen: l.seen}
	}
}

func (l *piLog) add(e piEntry) []event.Event {
	l.note(e)
	events := e.events(l.model)
	link := e.Parent
	if e.Type == "leaf" {
		link = e.Target
	}
	// Where the chain breaks off, as in a trimmed log, it is taken to go on.
	before, known := l.shown[textOf(link)]
	if !known && link.Kind() != 'n' {
		before = l.latest
	}
	if len(events) == 0 || e.AppendMode == "side" {
		if e.ID != "" {
			l.shown[e.ID] = before
		}
		return nil
	}
	key := digest(e.ID, string(e.Timestamp))
	for _, d := range digests(events) {
		key = chain(key, d)
	}
	if (l.inherited || l.begun && before != l.latest) && !slices.ContainsFunc(events, isLoss) {
		events = append(loss(), events...)
	}
	if e.ID != "" {
		l.shown[e.ID] = e.ID
	}
	if l.seen[key] {
		l.inherited = !l.begun
		return nil
	}
	l.seen[key] = e.ID != "" || e.Timestamp != nil
	l.latest, l.begun, l.inherited = e.ID, true, false
	return l.header.apply(events)
}

// note keeps what an entry says of the session.
func (l *piLog) note(e piEntry) {
	if e.Type == "session" {
		l.header.Project = e.Folder
		l.header.Forked = e.ParentSession != "" || e.BranchedFrom != ""
	}
	if e.Message.Model != deliveryMirror {
		l.model = cmp.Or(e.Message.Model, e.ChosenModel, l.model)
	}
}

func readPi(r io.Reader, _ string) iter.Seq2[event.Event, error] {
	log := newPiLog()
	return stream(r, parsing(func(e piEntry) []event.Event {
		if e.Type == "session" {
			log.begin(Header{Session: e.ID})
		}
		return log.add(e)
	}), nil)
}
