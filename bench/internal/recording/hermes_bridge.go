package recording

import (
	"encoding/json"

	"github.com/ibid/ibid/internal/replay/event"
)

type hermesHiddenCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// unbridged gives a call to a tool that tool search hides its own name and arguments,
// as Hermes does for a plugin. The model makes such a call through tool_call.
func unbridged(e event.Event) event.Event {
	var bridge struct {
		hermesHiddenCall
		Calls []hermesHiddenCall `json:"calls"`
	}
	if e.Kind != event.Call || e.Tool != "tool_call" || json.Unmarshal(e.Args, &bridge) != nil {
		return e
	}
	call := bridge.hermesHiddenCall
	if len(bridge.Calls) == 1 {
		call = bridge.Calls[0]
	}
	if call.Name == "" {
		return e
	}
	e.Tool, e.Args = call.Name, call.Arguments
	var quoted string
	if json.Unmarshal(call.Arguments, &quoted) == nil && json.Valid([]byte(quoted)) {
		e.Args = []byte(quoted)
	}
	return e
}
