package recording

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/jsonx"
)

// message is a message of Anthropic's API or OpenAI's chat API, or an item of
// OpenAI's Responses API. Their fields do not clash, and logs mix them.
type message struct {
	Role    string           `json:"role"`
	Content anthropicContent `json:"content"`
	Model   string           `json:"model"`
	Usage   usage            `json:"usage"`

	ToolCalls    []toolCall `json:"tool_calls"`
	FunctionCall *function  `json:"function_call"`
	ToolCallID   string     `json:"tool_call_id"`

	Type      string           `json:"type"`
	CallID    string           `json:"call_id"`
	Name      string           `json:"name"`
	Arguments jsontext.Value   `json:"arguments"`
	Input     jsontext.Value   `json:"input"`
	Action    jsontext.Value   `json:"action"`
	Output    anthropicContent `json:"output"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Function function `json:"function"`
}

type function struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
}

func (f function) call(id string) event.Event {
	return event.Event{Kind: event.Call, CallID: id, Tool: f.Name, Args: arguments(f.Arguments)}
}

// events leaves out system prompts, which no reference names.
func (m message) events() []event.Event {
	switch m.Type {
	case "function_call":
		return []event.Event{function{m.Name, m.Arguments}.call(m.CallID)}
	case "custom_tool_call":
		return []event.Event{function{m.Name, m.Input}.call(m.CallID)}
	case "local_shell_call":
		return []event.Event{function{"local_shell", m.Action}.call(m.CallID)}
	case "function_call_output", "custom_tool_call_output", "local_shell_call_output":
		return []event.Event{unflaggedResult(m.CallID, "", m.Output.text())}
	case "compaction":
		return loss()
	}
	switch m.Role {
	case "tool", "function":
		return []event.Event{unflaggedResult(m.ToolCallID, m.Name, m.Content.text())}
	case "user":
		return m.Content.events(event.User)
	case "assistant":
		events := append(m.Usage.events(m.Model), m.Content.events(event.Assistant)...)
		for _, c := range m.ToolCalls {
			events = append(events, c.Function.call(c.ID))
		}
		if m.FunctionCall != nil && m.FunctionCall.Name != "" {
			events = append(events, m.FunctionCall.call(""))
		}
		return events
	}
	return nil
}

func eventsOf(messages []message) []event.Event {
	var events []event.Event
	for _, m := range messages {
		events = append(events, m.events()...)
	}
	return events
}

// arguments gives a call's arguments as JSON. OpenAI wraps them in a string,
// which for a free-form tool holds plain text.
func arguments(value jsontext.Value) []byte {
	var text string
	if value.Kind() != '"' || unmarshal(value, &text) != nil {
		return compact(value)
	}
	if inner := jsontext.Value(text); inner.Kind() == '{' && inner.IsValid(jsonx.Lenient) {
		return inner
	}
	return oneArgument("input", text)
}

func oneArgument(name, text string) []byte {
	data, _ := json.Marshal(map[string]string{name: text}, jsonx.Lenient)
	return data
}

// compact undoes the indenting of a pretty-printed file, which no model saw.
func compact(value jsontext.Value) []byte {
	_ = value.Compact(jsonx.Lenient)
	return value
}

// failure knows a failed call by the ways that hosts without an error flag report one.
var failure = regexp.MustCompile(`^(?:Error\b|<returncode>-?[1-9]|Exit code: -?[1-9]|` +
	`(?:(?:Chunk ID|Wall time): .*\n)+Process exited with code -?[1-9])`)

func unflaggedResult(id, tool, text string) event.Event {
	var outcome struct {
		ExitCode float64 `json:"exit_code"`
		Error    string  `json:"error"`
		Metadata struct {
			ExitCode float64 `json:"exit_code"`
		} `json:"metadata"`
	}
	if strings.HasPrefix(text, "{") {
		// Text that is not of this shape reports no failure.
		_ = json.Unmarshal([]byte(text), &outcome, jsonx.Lenient)
	}
	failed := failure.MatchString(text) || outcome.Error != "" || cmp.Or(outcome.ExitCode, outcome.Metadata.ExitCode) != 0
	return event.Event{Kind: event.Result, CallID: id, Tool: tool, Text: text, IsError: failed}
}
