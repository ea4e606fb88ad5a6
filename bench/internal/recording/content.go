package recording

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

// hostContent is the text or the blocks of a message in a host's own format.
type hostContent []hostBlock

type hostBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// These describe a call, as pi logs it.
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
}

func (b hostBlock) isText() bool {
	return b.Type == "text" || b.Type == "input_text" || b.Type == "output_text" || b.Type == "" && b.Text != ""
}

// UnmarshalJSONFrom takes a list of blocks, a plain string, or a single block.
func (c *hostContent) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch d.PeekKind() {
	case '"':
		*c = hostContent{{Type: "text"}}
		return json.UnmarshalDecode(d, &(*c)[0].Text)
	case '{':
		*c = hostContent{{}}
		return json.UnmarshalDecode(d, &(*c)[0])
	}
	return json.UnmarshalDecode(d, (*[]hostBlock)(c))
}

// events drops thinking and images, which are no source for a reference.
func (c hostContent) events(speaker event.Kind) []event.Event {
	var events []event.Event
	for _, b := range c {
		switch {
		case b.isText() && b.Text != "":
			events = append(events, event.Event{Kind: speaker, Text: b.Text})
		case b.Type == "toolCall":
			events = append(events, callEvent(b.ID, b.Name, b.Arguments))
		}
	}
	return events
}

// text joins the blocks of a result. One that is not text leaves only its type.
func (c hostContent) text() string {
	parts := make([]string, len(c))
	for i, b := range c {
		parts[i] = b.Text
		if !b.isText() {
			parts[i] = "[" + b.Type + "]"
		}
	}
	return strings.Join(parts, "\n")
}
