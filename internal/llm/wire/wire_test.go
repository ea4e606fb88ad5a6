package wire_test

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/llm/wire"
)

func TestMessagesOfEachFormat(t *testing.T) {
	for _, f := range fixtures {
		var got []string
		for _, message := range parse(t, f.path, f.body).Messages {
			got = append(got, describe(message))
		}
		if !slices.Equal(got, f.want) {
			t.Errorf("%s:\n%s\nwant:\n%s", f.name, strings.Join(got, "\n"), strings.Join(f.want, "\n"))
		}
	}
}

func TestPaths(t *testing.T) {
	const vertex = "/v1/projects/p/locations/eu/publishers"
	for _, c := range []struct {
		path, model string
		dryRun      bool
	}{
		{path: "/team/anthropic/v1/messages"},
		{path: "/v1/messages/count_tokens", dryRun: true},
		{path: vertex + "/anthropic/models/opus@1:streamRawPredict", model: "opus@1"},
		{path: vertex + "/anthropic/models/opus:rawPredict", model: "opus"},
		{path: vertex + "/anthropic/models/count-tokens:rawPredict", model: "count-tokens", dryRun: true},
		{path: "/openai/deployments/d/chat/completions"},
		{path: "/backend-api/codex/responses/"},
		{path: "/v1/responses/compact"},
		{path: "/v1/responses/input_tokens", dryRun: true},
		{path: vertex + "/google/models/gem:generateContent", model: "gem"},
		{path: "/v1internal:countTokens", dryRun: true},
	} {
		request := parse(t, c.path, `{"messages":[],"input":[],"contents":[]}`)
		if !wire.Knows(c.path) || request.Model != c.model || request.DryRun != c.dryRun {
			t.Errorf("%s: model %q, dry run %v", c.path, request.Model, request.DryRun)
		}
	}
	for _, path := range []string{
		"", "/", "/v1/models", "/v1/messages/batches", "/v1/threads/t/messages", "/v1/chat/completions/c/messages",
		"/v1/responses/r", "/v1/completions", "/v1internal:loadCodeAssist", vertex + "/mistralai/models/m:rawPredict",
	} {
		if _, err := wire.Parse(path, []byte(`{"messages":[]}`)); wire.Knows(path) || err == nil {
			t.Errorf("%q is taken for a conversation", path)
		}
	}
}

func TestWhatIsNotUnderstoodIsAnError(t *testing.T) {
	for body, want := range map[string]string{
		``:                              "not JSON",
		`{"messages":[`:                 "not JSON",
		`{"messages":[]} {}`:            "not JSON",
		`{"messages":[],"x":NaN}`:       "not JSON",
		strings.Repeat(`{"a":`, 1<<16):  "not JSON",
		`[]`:                            `no list "messages"`,
		`{"messages":"hello"}`:          `no list "messages"`,
		`{"messages":[],"messages":[]}`: `"messages" twice`,
	} {
		if _, err := wire.Parse(messagesPath, []byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", body, err, want)
		}
	}
}

func TestWhatARequestSaysOfItsHistory(t *testing.T) {
	const user = `{"role":"user","content":"go"}`
	for _, c := range []struct {
		path, body string
		want       llm.Conversation
	}{
		{messagesPath, `{"messages":[],"thread":null,"context_management":{"edits":[{"type":"clear_thinking_1"}]}}`,
			llm.Conversation{}},
		{messagesPath, `{"messages":[],"context_management":{"edits":[{"type":"clear_tool_uses_1"}]}}`,
			llm.Conversation{MayBeCleared: true}},
		{messagesPath, `{"messages":[],"thread":{"type":"create"}}`, llm.Conversation{Partial: true}},
		{messagesPath, `{"messages":[` + user + `,{"role":"assistant","content":[{"type":"compaction","content":"s"}]}]}`,
			llm.Conversation{FirstVisible: 1}},
		{messagesPath, `{"messages":[` + user + `,{"role":"assistant","content":[{"type":"compaction","content":null}]}]}`,
			llm.Conversation{}},
		{responsesPath, `{"input":[],"previous_response_id":null,"truncation":"disabled"}`, llm.Conversation{}},
		{responsesPath, `{"input":[],"truncation":"auto"}`, llm.Conversation{MayBeCleared: true}},
		{responsesPath, `{"input":[],"previous_response_id":"r"}`, llm.Conversation{Partial: true}},
		{responsesPath, `{"conversation":{"id":"c"}}`, llm.Conversation{Partial: true}},
		{responsesPath, `{"input":[` + user + `,{"type":"compaction"},` + user + `]}`, llm.Conversation{FirstVisible: 1}},
		{geminiPath, `{"contents":[],"cachedContent":"c"}`, llm.Conversation{Partial: true, Model: "gem"}},
		{geminiPath, `{"request":{"contents":[],"cached_content":"c"}}`, llm.Conversation{Partial: true, Model: "gem"}},
	} {
		got := parse(t, c.path, c.body).Conversation
		got.Messages = nil
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: %+v, want %+v", c.body, got, c.want)
		}
	}
}

func TestWayBack(t *testing.T) {
	codeMode := func(description string) string {
		return `{"input":[{"type":"additional_tools","tools":[{"type":"namespace","name":"functions","tools":[
			{"type":"custom","name":"exec","description":"` + description + `"}]}]}]}`
	}
	for _, c := range []struct {
		path, body string
		want       llm.WayBack
	}{
		{messagesPath, `{"messages":[],"tools":[{"name":"mcp__x__ibid_expand"},{"name":"Bash"}]}`, llm.ExpandTool},
		{messagesPath, `{"messages":[],"tools":[{"name":"Bash"}]}`, llm.Shell},
		{messagesPath, `{"messages":[],"tools":[{"name":"code_execution","description":"ibid_expand"}]}`, llm.AskAgain},
		{chatPath, `{"messages":[],"tools":[{"function":{"name":"ibid_expand"}}]}`, llm.ExpandTool},
		{chatPath, `{"messages":[{"role":"user","content":"ibid_expand"}]}`, llm.AskAgain},
		{responsesPath, `{"input":[],"tools":[{"type":"local_shell"}]}`, llm.Shell},
		{responsesPath, `{"input":[],"tools":[{"type":"shell","environment":{"type":"container_auto"}}]}`, llm.AskAgain},
		{responsesPath, codeMode("exec_command(args); mcp__ibid__ibid_expand(args)"), llm.ExpandTool},
		{responsesPath, codeMode("exec_command(args)"), llm.Shell},
		{responsesPath, codeMode("view_image(args)"), llm.AskAgain},
		{geminiPath, `{"contents":[],"tools":[{"functionDeclarations":[{"name":"run_shell_command"}]}]}`, llm.Shell},
	} {
		if got := parse(t, c.path, c.body).WayBack; got != c.want {
			t.Errorf("%s: way back %d, want %d", c.body, got, c.want)
		}
	}
}

func TestFormMakesNoDifference(t *testing.T) {
	for path, bodies := range map[string][2]string{
		messagesPath: {
			`{"messages":[{"role":"user","content":"é"},
				{"role":"assistant","content":[{"type":"thinking"},{"type":"tool_use","id":"a","input":{"p":"/é"}}]},
				{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"x"}]},
				{"role":"assistant","content":"ok"}]}`,
			`{"messages":[{"content":[{"text":"\u00e9","type":"text","cache_control":{}}],"role":"user"},
				{"role":"assistant","content":[{"type":"tool_use","id":"a","input": { "p" : "\/\u00e9" }}]},
				{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","is_error":false,
					"content":[{"type":"text","text":"x"}],"cache_control":{}}]},
				{"role":"assistant","content":[{"type":"text","text":"ok"}]}]}`,
		},
		responsesPath: {
			`{"input":[{"type":"reasoning"},{"role":"assistant","content":"ok"},{"type":"function_call_output","output":"x"}]}`,
			`{"input":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"ok"}]},
				{"type":"function_call_output","output":[{"type":"input_text","text":"x","prompt_cache_breakpoint":{}}]}]}`,
		},
	} {
		first, second := parse(t, path, bodies[0]).Messages, parse(t, path, bodies[1]).Messages
		if !reflect.DeepEqual(first, second) {
			t.Errorf("%s:\n%+v\n%+v", path, first, second)
		}
	}
}

func TestErrorsHaveEachProvidersShape(t *testing.T) {
	for path, want := range map[string]string{
		messagesPath: `{"error":{"message":"a \"b\"","type":"invalid_request_error"},"type":"error"}`,
		chatPath:     `{"error":{"code":null,"message":"a \"b\"","param":null,"type":"invalid_request_error"}}`,
		geminiPath:   `{"error":{"code":400,"message":"a \"b\"","status":"INVALID_ARGUMENT"}}`,
		"/other":     `{"error":{"message":"a \"b\"","type":"invalid_request_error"},"type":"error"}`,
	} {
		if got := wire.ErrorBody(path, http.StatusBadRequest, `a "b"`); string(got) != want {
			t.Errorf("%s: %s", path, got)
		}
	}
}
