package recording

import (
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/lazy"
)

// Cline, and the agents made from it, keep a list of Anthropic's messages in which a
// result is a user's text under a heading.
var clineHeading = lazy.Regexp(`(?s)^\[(\w+)(?: (.*?))?\] Result:\n?`)

// clineResults splits a user's message that has such results. It returns nil for any other.
func (m message) clineResults() []event.Event {
	if m.Role != "user" {
		return nil
	}
	var blocks hostContent
	if unmarshal(m.value.Get("content").Raw(), &blocks) != nil || !slices.ContainsFunc(blocks, hasClineHeading) {
		return nil
	}
	// Results in Anthropic's own form come before any text.
	events := slices.DeleteFunc(m.contentEvents(), func(e event.Event) bool { return e.Kind != event.Result })
	for len(blocks) > 0 {
		block := blocks[0]
		blocks = blocks[1:]
		heading := clineHeading().FindStringSubmatch(block.Text)
		if heading == nil {
			events = append(events, said(event.User, block.Text)...)
			continue
		}
		text := block.Text[len(heading[0]):]
		if text == "" && len(blocks) > 0 && isClineBody(blocks[0]) {
			// Older versions give the heading a block of its own.
			text, blocks = blocks[:1].text(), blocks[1:]
		}
		events = append(events, event.Event{
			Kind: event.Result, Tool: heading[1], Args: oneArgument("input", heading[2]), Text: text,
			IsError: strings.HasPrefix(text, "The tool execution failed"),
		})
	}
	return events
}

func hasClineHeading(b hostBlock) bool { return b.isText() && clineHeading().MatchString(b.Text) }

func isClineBody(b hostBlock) bool {
	return !hasClineHeading(b) && !strings.HasPrefix(b.Text, "<environment_details>")
}

// clineNotes is what Cline adds to a message.
type clineNotes struct {
	Sent      moment `json:"ts"`
	ModelInfo struct {
		ID string `json:"modelId"`
	} `json:"modelInfo"`
	Metrics struct {
		Tokens struct {
			Prompt     count `json:"prompt"`
			Completion count `json:"completion"`
			// Cached is beside Prompt, and is the sum of reads and writes.
			Cached optionalCount `json:"cached"`
		} `json:"tokens"`
	} `json:"metrics"`
}

// unreadMetrics keeps a call from being left off the bill without a word.
func unreadMetrics(m message) error {
	if !m.value.Get("metrics").Get("tokens").Get("prompt").Exists() {
		return nil
	}
	return unmarshal(m.value.Raw(), new(clineNotes))
}

// clineList follows one list of messages. A list that is not Cline's passes through unchanged.
type clineList struct {
	// unanswered holds the calls of the latest reply that have had no result.
	unanswered []event.Event
	// prompt is the size of the latest request.
	prompt int64
}

func (l *clineList) events(m message) []event.Event {
	var notes clineNotes
	// Other lists may use these names in their own way.
	_ = unmarshal(m.value.Raw(), &notes)
	events := m.clineResults()
	if events == nil {
		events = m.events()
	}
	if m.Role == "assistant" {
		l.unanswered = slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return e.Kind != event.Call })
		if len(events) == 0 || events[0].Kind != event.Usage {
			events = append(l.usage(notes), events...)
		}
	}
	for i, e := range events {
		if e.Kind == event.Result && e.CallID == "" && m.Role == "user" {
			events[i] = l.pair(e)
		}
	}
	return notes.Sent.stamp(events)
}

// pair finds a result's call by the tool. There is none where the model wrote its calls as XML.
func (l *clineList) pair(result event.Event) event.Event {
	at := slices.IndexFunc(l.unanswered, func(call event.Event) bool { return call.Tool == result.Tool })
	if at >= 0 {
		result.CallID, result.Args = l.unanswered[at].CallID, l.unanswered[at].Args
		l.unanswered = slices.Delete(l.unanswered, at, at+1)
	}
	return result
}

func (l *clineList) usage(notes clineNotes) []event.Event {
	counts := notes.Metrics.Tokens
	tokens := tokensOf(notes.ModelInfo.ID, counts.Prompt, counts.Cached, optionalCount{}, counts.Completion)
	if strings.Contains(tokens.Model, "claude") {
		// No more can have been read than the last request held, so the rest was written.
		tokens.CacheWrite = max(tokens.CacheRead-l.prompt, 0)
		tokens.CacheRead -= tokens.CacheWrite
	}
	if promptOf(tokens) > 0 {
		l.prompt = promptOf(tokens)
	}
	return usageEvents(tokens)
}
