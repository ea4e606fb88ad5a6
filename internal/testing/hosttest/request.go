//go:build unix

package hosttest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// The roles of a request's items.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleCall      = "call"
	RoleResult    = "result"
)

// Request is what the model received, in any protocol.
type Request struct {
	Path   string
	Header http.Header
	Raw    []byte
	Items  []Item
	// Tools holds the name of each tool on offer.
	Tools []string
	// Side marks a request that is no step of the conversation, such as a summary.
	Side bool
	// Signatures has that of each thinking block.
	Signatures []string
	// Previous is the request whose answer is the newest in this one, if there is any.
	Previous *Request
	// Fault says what ibid changed of Previous, so that a model would refuse this
	// request or lose its thinking. A scene fails on it.
	Fault string

	// number is its place among the model's requests.
	number int
	// definitions has one for each of Tools.
	definitions []string
	stream      bool
	// compacts means that the host asks the provider itself for a summary.
	compacts bool
	// model and bill are as the reply said.
	model string
	bill  bill
}

// Item is one text in a request. A call's is its arguments as JSON.
type Item struct {
	Role, Text   string
	CallID, Tool string
	// IsError is only known in the Anthropic protocol.
	IsError bool
}

// Has reports whether any item holds text.
func (r *Request) Has(text string) bool {
	return slices.ContainsFunc(r.Items, func(item Item) bool { return strings.Contains(item.Text, text) })
}

func (r *Request) isAnthropic() bool { return strings.HasSuffix(r.Path, "/messages") }

var punctuation = regexp.MustCompile(`[^A-Za-z0-9]`)

// plainID drops the punctuation from a call's id, as some hosts do.
func plainID(id string) string { return punctuation.ReplaceAllString(id, "") }

// Result finds a call's result.
func (r *Request) Result(call *Call) (Item, bool) {
	for _, item := range r.Items {
		if item.Role == RoleResult && plainID(item.CallID) == plainID(call.ID) {
			return item, true
		}
	}
	return Item{}, false
}

// wireRequest covers Anthropic's messages and OpenAI's chat completions.
type wireRequest struct {
	Stream   bool
	System   content
	Tools    []wireTool
	Messages []struct {
		Role       string
		Content    content
		ToolCallID string     `json:"tool_call_id"`
		ToolCalls  []wireTool `json:"tool_calls"`
	}
}

type wireTool struct {
	ID, Name, Description string
	Schema                any `json:"input_schema"`
	Function              struct {
		Name, Description, Arguments string
		Parameters                   any
	}
}

type content []block

type block struct {
	Type, Text, ID, Name string
	Signature            string
	Input                json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
	Content              content
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func parseRequest(body []byte) (*Request, error) {
	var wire wireRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, err
	}
	r := &Request{Raw: body, stream: wire.Stream, Items: []Item{{Role: RoleSystem, Text: wire.System.text()}}}
	for _, tool := range wire.Tools {
		r.Tools = append(r.Tools, tool.Name+tool.Function.Name)
		r.definitions = append(r.definitions, encode(tool))
	}
	for _, message := range wire.Messages {
		if message.Role == "tool" {
			r.Items = append(r.Items, Item{Role: RoleResult, CallID: message.ToolCallID, Text: message.Content.text()})
			continue
		}
		for _, b := range message.Content {
			switch b.Type {
			case "text":
				r.Items = append(r.Items, Item{Role: message.Role, Text: b.Text})
			case "thinking":
				r.Signatures = append(r.Signatures, b.Signature)
			case "tool_use":
				r.Items = append(r.Items, Item{Role: RoleCall, CallID: b.ID, Tool: b.Name, Text: string(b.Input)})
			case "tool_result":
				r.Items = append(r.Items, Item{Role: RoleResult, CallID: b.ToolUseID, Text: b.Content.text(), IsError: b.IsError})
			}
		}
		for _, call := range message.ToolCalls {
			item := Item{Role: RoleCall, CallID: call.ID, Tool: call.Function.Name, Text: call.Function.Arguments}
			r.Items = append(r.Items, item)
		}
	}
	return r, nil
}
