package recording

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/anthropic"
	"github.com/ibid/ibid/internal/llm/body"
	"github.com/ibid/ibid/internal/llm/openai"
	"github.com/ibid/ibid/internal/replay/event"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/lazy"
)

// message is a provider's message in a log, which the packages for the wire formats read.
// Logs mix the formats, so each message's own shape says which it has.
type message struct {
	messageHeader
	value body.Value
}

// messageHeader holds what tells the format, and what logs add to a message.
type messageHeader struct {
	Role   string `json:"role"`
	Type   string `json:"type"`
	Name   string `json:"name"`
	Model  string `json:"model"`
	Usage  usage  `json:"usage"`
	Logged moment `json:"timestamp"`

	ToolCalls    []struct{}   `json:"tool_calls"`
	FunctionCall *struct{}    `json:"function_call"`
	Content      checkedParts `json:"content"`
	Output       checkedParts `json:"output"`
}

// checkedParts only reports content of a wrong type, which the wire formats pass over in silence.
type checkedParts struct{}

func (*checkedParts) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch d.PeekKind() {
	case '[':
		return json.UnmarshalDecode(d, new([]struct{}))
	case '0', 't', 'f':
		return errors.New("neither text nor parts")
	}
	return d.SkipValue()
}

func (m *message) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	raw, err := d.ReadValue()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(raw, &m.messageHeader, jsonx.Lenient); err != nil {
		return err
	}
	m.value, err = body.Parse(raw.Clone())
	return err
}

// messageOf makes a message of fields that a host keeps apart.
func messageOf(fields map[string]any) (message, error) {
	var m message
	data, err := json.Marshal(fields, jsonx.Lenient)
	if err == nil {
		err = unmarshal(data, &m)
	}
	return m, err
}

// events leaves out system prompts, which no reference names.
func (m message) events() []event.Event {
	var usage []event.Event
	if m.Role == "assistant" {
		usage = m.Usage.events(m.Model)
	}
	return m.Logged.stamp(append(usage, m.contentEvents()...))
}

// unreadOutput keeps a new kind of result from being left out without a word.
func unreadOutput(m message, events []event.Event) error {
	if len(events) == 0 && strings.HasSuffix(m.Type, "_output") {
		return fmt.Errorf("a result of the unknown type %.40q", m.Type)
	}
	return nil
}

func (m message) contentEvents() []event.Event {
	b := body.Builder{Recorded: true}
	switch {
	case m.Type == "compaction":
		return loss()
	case m.Type == "tool_search_call":
		arguments := slices.Clone(m.value.Get("arguments").Raw())
		return []event.Event{callEvent(m.value.Get("call_id").Text(), "tool_search", arguments)}
	case m.Type == "tool_search_output":
		// It is a list of definitions, in which a marker cannot stand.
		tools := string(compact(slices.Clone(m.value.Get("tools").Raw())))
		return []event.Event{{Kind: event.Result, CallID: m.value.Get("call_id").Text(), Text: tools, CannotReplace: true}}
	case m.Role == "":
		openai.ReadItem(&b, m.value)
	case m.Role == "tool" || m.Role == "function" || len(m.ToolCalls) > 0 || m.FunctionCall != nil:
		openai.ReadChatMessage(&b, m.Role, m.value)
	default:
		// A message with only text is the same in all three formats.
		anthropic.ReadMessage(&b, m.Role, m.value)
		return eventsOfWire(b.Messages)
	}
	events := eventsOfWire(b.Messages)
	for i, e := range events {
		if e.Kind == event.Result {
			events[i] = unflaggedResult(e.CallID, m.Name, e.Text)
			events[i].IsError = events[i].IsError || e.IsError
		}
	}
	return events
}

func eventsOfWire(messages []llm.Message) []event.Event {
	var events []event.Event
	for _, m := range messages {
		switch m.Kind {
		case llm.User:
			events = append(events, said(event.User, m.Text())...)
		case llm.Assistant:
			events = append(events, said(event.Assistant, m.Text())...)
		case llm.Call:
			events = append(events, event.Event{Kind: event.Call, CallID: m.CallID, Tool: m.Tool, Args: asJSON(m.Arguments)})
		case llm.Result:
			result := event.Event{Kind: event.Result, CallID: m.CallID, Tool: m.Tool, Text: m.Text(), IsError: m.IsError}
			events = append(events, result)
		}
	}
	return events
}

func eventsOf(messages []message) []event.Event {
	var events []event.Event
	var list clineList
	for _, m := range messages {
		events = append(events, list.events(m)...)
	}
	return events
}

// callEvent makes the event for a call that a host logs in its own way.
func callEvent(id, tool string, arguments jsontext.Value) event.Event {
	if arguments.Kind() == '"' {
		arguments = asJSON([]byte(textOf(arguments)))
	} else {
		arguments = compact(arguments)
	}
	return event.Event{Kind: event.Call, CallID: id, Tool: tool, Args: arguments}
}

// asJSON gives a call's arguments as JSON. Those of a free-form tool are plain text.
func asJSON(arguments jsontext.Value) []byte {
	isContainer := arguments.Kind() == '{' || arguments.Kind() == '['
	if arguments == nil || isContainer && arguments.IsValid(jsonx.Lenient) {
		return arguments
	}
	return oneArgument("input", string(arguments))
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
var failure = lazy.Regexp(`^(?:Error\b|<returncode>-?[1-9]|Exit code: -?[1-9]|` +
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
	exitCode := cmp.Or(outcome.ExitCode, outcome.Metadata.ExitCode)
	failed := failure().MatchString(text) || outcome.Error != "" || exitCode != 0
	return event.Event{Kind: event.Result, CallID: id, Tool: tool, Text: text, IsError: failed}
}
