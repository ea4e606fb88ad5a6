package recording

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

// anthropicMessage is a message of Anthropic's API, which hosts log as it is.
type anthropicMessage struct {
	ID      string           `json:"id"`
	Content anthropicContent `json:"content"`
	Model   string           `json:"model"`
	Usage   usage            `json:"usage"`
}

type anthropicContent []anthropicBlock

type anthropicBlock struct {
	Type  string         `json:"type"`
	Text  string         `json:"text"`
	ID    string         `json:"id"`
	Name  string         `json:"name"`
	Input jsontext.Value `json:"input"`
	// Arguments is what pi calls the input.
	Arguments jsontext.Value   `json:"arguments"`
	CallID    string           `json:"tool_use_id"`
	IsError   bool             `json:"is_error"`
	Content   anthropicContent `json:"content"`
}

func (b anthropicBlock) isText() bool {
	return b.Type == "text" || b.Type == "input_text" || b.Type == "output_text" || b.Type == "" && b.Text != ""
}

// UnmarshalJSONFrom takes a list of blocks, a plain string, or the single
// block that the provider's own tools return.
func (c *anthropicContent) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch d.PeekKind() {
	case '"':
		*c = anthropicContent{{Type: "text"}}
		return json.UnmarshalDecode(d, &(*c)[0].Text)
	case '{':
		*c = anthropicContent{{}}
		return json.UnmarshalDecode(d, &(*c)[0])
	}
	return json.UnmarshalDecode(d, (*[]anthropicBlock)(c))
}

// events drops thinking and images, which are no source for a reference.
func (c anthropicContent) events(speaker event.Kind) []event.Event {
	var events []event.Event
	for _, b := range c {
		switch {
		case b.isText() && b.Text != "":
			events = append(events, event.Event{Kind: speaker, Text: b.Text})
		case b.Type == "tool_use":
			events = append(events, event.Event{Kind: event.Call, CallID: b.ID, Tool: b.Name, Args: compact(b.Input)})
		case b.Type == "toolCall":
			events = append(events, function{b.Name, b.Arguments}.call(b.ID))
		case b.Type == "tool_result":
			result := event.Event{Kind: event.Result, CallID: b.CallID, Text: b.Content.text(), IsError: b.IsError}
			events = append(events, result)
		}
	}
	return events
}

// text joins the blocks of a result. One that is not text leaves only its type.
func (c anthropicContent) text() string {
	parts := make([]string, len(c))
	for i, b := range c {
		parts[i] = b.Text
		if !b.isText() {
			parts[i] = "[" + b.Type + "]"
		}
	}
	return strings.Join(parts, "\n")
}
