package recording

import (
	"cmp"
	"io"
	"iter"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
)

// itemList is the input of a Responses API request: items, or one user's text.
type itemList []message

func (l *itemList) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '[' {
		return json.UnmarshalDecode(d, (*[]message)(l))
	}
	text, err := d.ReadValue()
	if err != nil {
		return err
	}
	user, err := messageOf(map[string]any{"role": "user", "content": text})
	*l = itemList{user}
	return err
}

// gymRollout is a whole run in the form of one response. Its usage, being a
// total, belongs to no one call.
type gymRollout struct {
	Request  messageList `json:"responses_create_params"`
	Response struct {
		ID     string    `json:"id"`
		Output []message `json:"output"`
	} `json:"response"`
}

func isGymRollout(o object) bool {
	return o.has("responses_create_params") && o.child("response").has("output")
}

func readGymRollouts(r io.Reader, path string) iter.Seq2[event.Event, error] {
	names := sessionNames{}
	return stream(r, parsing(func(run gymRollout) []event.Event {
		session := names.next(cmp.Or(run.Response.ID, filepath.Base(path)))
		return inSession(session, append(run.Request.events(), eventsOf(run.Response.Output)...))
	}), nil)
}
