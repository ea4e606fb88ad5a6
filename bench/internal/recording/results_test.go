package recording_test

import "testing"

func TestClinesResults(t *testing.T) {
	expect(t, open(t, write(t, t.TempDir(), "s", `[
{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"read_file","input":{"path":"a"}},{"type":"tool_use","id":"b","name":"list_files","input":{}}]},
{"role":"user","content":[{"type":"text","text":"[list_files for '.'] Result:\nB"},{"type":"text","text":"[read_file for 'a'] Result:\nA"},{"type":"text","text":"<environment_details>"}]},
{"role":"assistant","content":"<execute_command>"},
{"role":"user","content":[{"type":"text","text":"[execute_command for 'ls [ab]'] Result:"},{"type":"text","text":"C"},{"type":"text","text":"and on"}]},
{"role":"user","content":"See [read_file] Result: above"}]`)),
		`s/main call read_file {"path":"a"}`, "s/main call list_files {}",
		"s/main result list_files {} B", `s/main result read_file {"path":"a"} A`, "s/main user <environment_details>",
		"s/main assistant <execute_command>", `s/main result execute_command {"input":"for 'ls [ab]'"} C`, "s/main user and on",
		"s/main user See [read_file] Result: above")
}

func TestShareGPT(t *testing.T) {
	const turns = `{"from":"gpt","value":"<tool_call>\n{\"name\": \"a\", \"arguments\": {}}\n</tool_call>\n<tool_call>\n{\"name\": \"b\", \"arguments\": {}}\n</tool_call>"},` +
		`{"from":"tool","value":"<tool_response>\n{\"content\": \"</tool_response>\\nA\"}\n</tool_response>\n<tool_response>\n{\"content\": {\"exit_code\": 1}}\n</tool_response>"}`
	// The second line is the same conversation, saved again.
	expect(t, open(t, write(t, t.TempDir(), "s", `{"conversations":[`+turns+`]}`, `{"conversations":[`+turns+`,{"from":"human","value":"on"},{"from":"observation","value":"C"}]}`)),
		"s/main call a {}", "s/main call b {}", "s/main result a {} </tool_response> A", `s/main result b {} {"exit_code": 1} (failed)`,
		"s/main user on", `line 2: turns from the unknown speaker "observation"`)
}

func TestAToolSearchOfCodex(t *testing.T) {
	expect(t, open(t, write(t, t.TempDir(), "s",
		codex(0, "response_item", `"type":"tool_search_call","call_id":"c","arguments":{"query":"mail"}`),
		codex(1, "response_item", `"type":"tool_search_output","call_id":"c","tools":[{"name": "send"}]`))),
		`s/main call tool_search {"query":"mail"}`, `s/main result tool_search {"query":"mail"} [{"name":"send"}] (fixed)`)
}

func TestAListThatBeginsWithHermessSettings(t *testing.T) {
	expectOutline(t, write(t, t.TempDir(), "s", `{"messages":[{"role":"session_meta","model":"m"},{"role":"tool","content":"A"}]}`), "s:A")
}

func TestClinesMetricsOfTheWrongTypeAreNamed(t *testing.T) {
	const reply = `{"role":"assistant","content":"ok","metrics":{"tokens":{"prompt":"n/a"}}}`
	expectOutline(t, write(t, t.TempDir(), "s", reply), `line 1: "prompt" has the wrong type`)
}
