package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/wire"
)

const (
	messagesPath  = "/v1/messages"
	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"
	geminiPath    = "/v1beta/models/gem:streamGenerateContent"
)

// A fixture is a request, and its messages as describe words them.
type fixture struct {
	name, path, body string
	want             []string
}

var fixtures = []fixture{
	{
		name: "messages", path: messagesPath,
		body: `{"system":"rules","messages":[
			{"role":"user","content":"count the crates"},
			{"role":"system","content":"a reminder"},
			{"role":"assistant","content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"Looking."},
				{"type":"tool_use","id":"a","name":"read","input":{"path": "d\u00e9pôt"}},
				{"type":"tool_use","id":"b","name":"bash","input":{}}]},
			{"role":"user","content":[
				{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"one"},
					{"type":"image","text":"no"},{"text":"two\n","type":"text"}]},
				{"type":"tool_result","tool_use_id":"b","is_error":true,"content":"denied"},
				{"type":"tool_result","tool_use_id":"c"},
				{"type":"novelty","text":"no"},{"type":"text","text":"and"},{"type":"text","text":"hurry"}]},
			{"role":"assistant","content":[{"type":"server_tool_use","id":"s","name":"web_search","input":{}}]}]}`,
		want: []string{
			`user ["count the crates"]`, `assistant ["Looking."]`, `call a read {"path":"dépôt"}`, `call b bash {}`,
			`result a ["one" "two\n"]`, `result b ["denied"] failed`, `result c []`, `user ["and"]`, `user ["hurry"]`,
			`assistant []`,
		},
	},
	{
		name: "chat", path: chatPath,
		body: `{"messages":[{"role":"developer","content":"rules"},
			{"role":"user","content":[{"type":"image_url"},{"type":"text","text":"go"}]},
			{"role":"assistant","content":"","tool_calls":[
				{"id":"a","type":"function","function":{"name":"read","arguments":"{\"path\":\"x\"}"}},
				{"id":"b","type":"custom","custom":{"name":"sql","input":"select 1"}}]},
			{"role":"tool","tool_call_id":"a","content":"one"},
			{"role":"tool","tool_call_id":"b","content":[{"type":"text","text":"two"}]},
			{"role":"assistant","content":null,"function_call":{"name":"old","arguments":"{}"}},
			{"role":"function","name":"old","content":"three"},
			{"role":"assistant","content":null,"reasoning_content":"hm"}]}`,
		want: []string{
			`user ["go"]`, `call a read {"path":"x"}`, `call b sql select 1`, `result a ["one"]`, `result b ["two"]`,
			`call old old {}`, `result old ["three"]`, `assistant []`,
		},
	},
	{
		name: "responses", path: responsesPath,
		body: `{"instructions":"rules","input":[{"role":"developer","content":"rules"},{"role":"user","content":"go"},
			{"type":"reasoning","encrypted_content":"x"},
			{"type":"custom_tool_call","id":"i","call_id":"a","namespace":"functions","name":"exec","input":"text(1)"},
			{"type":"custom_tool_call_output","call_id":"a","output":[{"type":"input_text","text":"head"},
				{"type":"input_image"},{"type":"input_text","text":"{\"output\":\"a\\nb\"}"}]},
			{"type":"function_call","call_id":"b","namespace":"mcp__docs","name":"find","arguments":"{}"},
			{"type":"function_call_output","call_id":"b","output":"found"},
			{"type":"web_search_call","id":"w"},
			{"type":"message","role":"user","content":[{"type":"input_text","text":"more"}]},
			{"type":"shell_call","call_id":"c","action":{"commands":["ls"]}},
			{"type":"shell_call_output","call_id":"c","output":[{"stdout":"o","stderr":"e","outcome":{"exit_code":2}}]},
			{"type":"apply_patch_call","call_id":"d","operation":{"path":"x"}},
			{"type":"apply_patch_call_output","call_id":"d","status":"failed","output":"no such file"},
			{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]},
			{"type":"novelty","content":"no"}]}`,
		want: []string{
			`user ["go"]`, `call a exec text(1)`, `result a ["head" "{\"output\":\"a\\nb\"}"]`,
			`call b mcp__docs__find {}`, `result b ["found"]`, `assistant []`, `user ["more"]`,
			`call c shell {"commands":["ls"]}`, `result c ["o" "e"] failed`,
			`call d apply_patch {"path":"x"}`, `result d ["no such file"] failed`, `assistant ["done"]`,
		},
	},
	{name: "responses with a string", path: responsesPath, body: `{"input":"go"}`, want: []string{`user ["go"]`}},
	{
		name: "gemini", path: geminiPath,
		body: `{"systemInstruction":{"parts":[{"text":"rules"}]},"contents":[{"parts":[{"text":"go"}]},
			{"role":"model","parts":[{"text":"hm","thought":true},{"functionCall":{"id":"a","name":"read","args":{}}},
				{"functionCall":{"id":"b","name":"read"}},{"function_call":{"id":"c","name":"own"}}]},
			{"role":"user","parts":[{"functionResponse":{"id":"a","name":"read","response":{"output":"one"}}},
				{"functionResponse":{"id":"a","name":"read","response":{"output":"one"}}},
				{"functionResponse":{"id":"b","name":"read","response":{"error":"gone","output":"part"}}},
				{"function_response":{"id":"c","name":"own","response":{"rows": [1, 2]}}}]},
			{"role":"model","parts":[{"text":"hm","thought":true}]}]}`,
		want: []string{
			`user ["go"]`, `call a read {}`, `call b read`, `call c own`, `result a ["one"]`, `result a ["one"]`,
			`result b ["part" "gone"] failed`, `result c ["{\"rows\":[1,2]}"] fixed`, `assistant []`,
		},
	},
	{
		name: "Code Assist without ids", path: "/v1internal:generateContent",
		body: `{"model":"gem","request":{"contents":[
			{"role":"model","parts":[{"functionCall":{"name":"read"}},{"functionCall":{"name":"ls"}}]},
			{"role":"model","parts":[{"functionCall":{"name":"read"}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"read","response":{"output":"1"}}},
				{"functionResponse":{"name":"read","response":{"output":"2"}}},
				{"functionResponse":{"id":"made-up","name":"ls","response":{"output":"3"}}}]},
			{"role":"model","parts":[{"functionCall":{"name":"read"}},{"functionCall":{"name":"read"}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"read","response":{"output":"4"}}},
				{"functionResponse":{"name":"read","response":{"output":"4"}}},
				{"functionResponse":{"name":"read","response":{"output":"5"}}}]}]}}`,
		want: []string{
			`call read#1 read`, `call ls#1 ls`, `call read#2 read`,
			`result read#1 ["1"]`, `result read#2 ["2"]`, `result ls#1 ["3"]`,
			`call read#1 read`, `call read#2 read`, `result read ["4"]`, `result read ["4"]`, `result read ["5"]`,
		},
	},
	{
		name: "strings that cannot be written back", path: chatPath,
		body: "\ufeff" + `{"messages":[{"role":"tool","content":"cut \ud83d"},
			{"role":"tool","content":[{"type":"text","text":"fine"},{"type":"text","text":"` + "\xff" + `"}]},
			{"role":"tool","content":"first","c\u006fntent":"last"},
			{"role":"tool","content":"\ud83d\ude00 \ufffd \/"}]}`,
		want: []string{`result ["cut �"] fixed`, `result ["fine" "�"] fixed`, `result ["last"] fixed`, `result ["😀 � /"]`},
	},
}

func describe(m llm.Message) string {
	kinds := map[llm.Kind]string{llm.Result: "result", llm.Call: "call", llm.User: "user", llm.Assistant: "assistant"}
	words := strings.Fields(kinds[m.Kind] + " " + m.CallID + " " + m.Tool + " " + string(m.Arguments))
	if m.Kind != llm.Call {
		words = append(words, fmt.Sprintf("%q", m.Blocks))
	}
	if m.IsError {
		words = append(words, "failed")
	}
	if m.Fixed {
		words = append(words, "fixed")
	}
	return strings.Join(words, " ")
}

func parse(t testing.TB, path, body string) *llm.Request {
	t.Helper()
	request, err := wire.Parse(path, []byte(body))
	if err != nil {
		t.Fatalf("%s %s: %v", path, body, err)
	}
	return request
}
