//go:build unix

package hosttest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

const folded = `[ibid 402871930554: 40 lines as in read a.txt, from "one line"]`

var source = strings.Repeat("one line of a file\n", 40)

// chat plays a host that keeps the model's answers as they came.
type chat struct {
	t         *testing.T
	model     *Model
	anthropic bool
	tools     []object
	messages  []object
}

// ask sends the history, and adds the answer to it.
func (c *chat) ask() *Request {
	path := "/v1/chat/completions"
	if c.anthropic {
		path = "/v1/messages"
	}
	body := encode(object{"tools": c.tools, "messages": c.messages})
	recorder := httptest.NewRecorder()
	c.model.ServeHTTP(recorder, httptest.NewRequestWithContext(c.t.Context(), http.MethodPost, path, strings.NewReader(body)))
	var answer struct {
		Content []object
		Choices []struct{ Message object }
	}
	if err := json.Unmarshal(recorder.Body.Bytes(), &answer); err != nil {
		c.t.Fatal(err)
	}
	if c.anthropic {
		c.messages = append(c.messages, object{"role": "assistant", "content": answer.Content})
	} else {
		c.messages = append(c.messages, answer.Choices[0].Message)
	}
	requests := c.model.Requests()
	return requests[len(requests)-1]
}

func (c *chat) result(call *Call, text string) object {
	if c.anthropic {
		return object{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": call.ID, "content": text}}}
	}
	return object{"role": "tool", "tool_call_id": call.ID, "content": text}
}

func TestTheModelTellsIbidsChangesFromTheHosts(t *testing.T) {
	const sourceAt, foldedAt = 2, 4
	first, second := &Call{Tool: "read"}, &Call{Tool: "read"}
	clearSource := func(c *chat) { c.messages[sourceAt] = c.result(first, "(cleared)") }
	trim := func(c *chat) { c.messages = slices.Delete(c.messages, 1, sourceAt+1) }
	put := func(text string) func(*chat) {
		return func(c *chat) { c.messages[foldedAt] = c.result(second, text) }
	}
	dropTool := func(c *chat) { c.tools = c.tools[:1] }
	type edits = []func(*chat)
	for name, test := range map[string]struct {
		// Each request follows its edits. Only the last may be at fault.
		requests []edits
		fault    bool
	}{
		"nothing changes":             {[]edits{{}}, false},
		"the host clears a marker":    {[]edits{{put("(cleared)")}}, false},
		"restored as the source goes": {[]edits{{clearSource, put(source)}, {}}, false},
		"restored in a trim":          {[]edits{{put(source), trim}, {}}, false},
		"restored for no reason":      {[]edits{{put(source)}}, true},
		"restored a request late":     {[]edits{{clearSource}, {put(source)}}, true},
		"folded again":                {[]edits{{clearSource, put(source)}, {put(folded), trim}}, true},
		"restored in other bytes":     {[]edits{{clearSource, put(source)}, {put(source + "\n")}}, true},
		"the expand tool goes":        {[]edits{{dropTool}}, true},
	} {
		for protocol, anthropic := range map[string]bool{"Anthropic": true, "OpenAI": false} {
			t.Run(name+"/"+protocol, func(t *testing.T) {
				c := &chat{t: t, model: &Model{}, anthropic: anthropic, tools: []object{{"name": "read"}, {"name": "ibid_expand"}}}
				c.messages = []object{{"role": "user", "content": c.model.Script(Do(first), Do(second)).Prompt}}
				c.ask()
				c.messages = append(c.messages, c.result(first, source))
				c.ask()
				c.messages = append(c.messages, c.result(second, folded))
				if signatures := c.ask().Signatures; anthropic && len(signatures) != 2 {
					t.Errorf("two answers came with the signatures %q", signatures)
				}
				for at, edits := range test.requests {
					for _, edit := range edits {
						edit(c)
					}
					c.messages = append(c.messages, object{"role": "user", "content": "Go on."})
					want := test.fault && at == len(test.requests)-1
					if fault := c.ask().Fault; (fault != "") != want {
						t.Errorf("request %d: want a fault: %v, got %q", at, want, fault)
					}
				}
			})
		}
	}
}
