package recording

import (
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/lazy"
)

func isShareGPT(o object) bool {
	first := o.first("conversations")
	return first.isString("from") && first.has("value")
}

// shareGPTRun is one trajectory, as Hermes saves it for training.
type shareGPTRun struct {
	Turns []struct {
		From  string `json:"from"`
		Value string `json:"value"`
	} `json:"conversations"`
	Saved moment `json:"timestamp"`
}

// A tag inside a call or a result does not end it, since it is in a JSON string, which has no line break.
var (
	shareGPTThought  = lazy.Regexp(`(?s)^\s*<think>.*?</think>`)
	shareGPTCall     = lazy.Regexp(`(?s)<tool_call>\s*(\{.*?\})\s*</tool_call>(?:\n|$)`)
	shareGPTResponse = lazy.Regexp(`(?s)<tool_response>\s*(.*?)\s*</tool_response>(?:\n|$)`)
)

func (r shareGPTRun) events() (events []event.Event, unknown error) {
	// Calls have no ids, so results are theirs by order.
	asked := 0
	for at, turn := range r.Turns {
		switch turn.From {
		case "system":
		case "human", "user":
			events = append(events, said(event.User, turn.Value)...)
		case "gpt", "assistant":
			asked = at
			events = append(events, shareGPTReply(turn.Value, asked)...)
		case "tool":
			events = append(events, shareGPTResults(turn.Value, asked)...)
		default:
			unknown = fmt.Errorf("turns from the unknown speaker %.40q", turn.From)
		}
	}
	return r.Saved.stamp(events), unknown
}

func shareGPTID(turn, call int) string { return fmt.Sprintf("turn-%d-%d", turn, call) }

func shareGPTReply(text string, turn int) []event.Event {
	text = shareGPTThought().ReplaceAllString(text, "")
	events := said(event.Assistant, strings.TrimSpace(shareGPTCall().ReplaceAllString(text, "")))
	for i, found := range shareGPTCall().FindAllStringSubmatch(text, -1) {
		var call object
		// A call that is no JSON still has its place in the order.
		_ = unmarshal([]byte(found[1]), &call)
		events = append(events, unbridged(callEvent(shareGPTID(turn, i), call.text("name"), call["arguments"])))
	}
	return events
}

func shareGPTResults(text string, turn int) (events []event.Event) {
	responses := shareGPTResponse().FindAllStringSubmatch(text, -1)
	if responses == nil {
		return []event.Event{unflaggedResult(shareGPTID(turn, 0), "", text)}
	}
	for i, found := range responses {
		var response struct {
			Content jsontext.Value `json:"content"`
		}
		text := found[1]
		if unmarshal([]byte(text), &response) == nil && response.Content != nil {
			// Hermes unpacks a result that is JSON, and writes it again as its tools spell it.
			text = string(response.Content)
		}
		if response.Content.Kind() == '"' {
			text = textOf(response.Content)
		}
		events = append(events, unflaggedResult(shareGPTID(turn, i), "", text))
	}
	return events
}

func readShareGPT(r io.Reader, path string) iter.Seq2[event.Event, error] {
	// Hermes saves the whole conversation again after each of a user's turns.
	lists := newMessageLists(filepath.Base(path))
	return stream(r, func(record jsonl.Record) ([]event.Event, error) {
		var run shareGPTRun
		if err := unmarshal(record.Data, &run); err != nil {
			return nil, err
		}
		events, unknown := run.events()
		return lists.add(events), unknown
	}, nil)
}
