package recording_test

import (
	"fmt"
	"strings"
	"testing"
)

func row(kind, uuid, parent, rest string) string {
	link := "null"
	if parent != "" {
		link = `"` + parent + `"`
	}
	return fmt.Sprintf(`{"type":%q,"uuid":%q,"parentUuid":%s,"sessionId":"s",%s}`, kind, uuid, link, rest)
}

func with(fields, row string) string { return row[:len(row)-1] + "," + fields + "}" }

func prompt(uuid, parent, text string) string {
	return row("user", uuid, parent, `"message":{"content":"`+text+`"}`)
}

func call(uuid, parent, message, id string) string {
	return row("assistant", uuid, parent, fmt.Sprintf(`"message":{"id":%q,"content":[{"type":"tool_use","id":%q,"name":"Read","input":[%[2]q]}]}`, message, id))
}

func result(uuid, parent, id, text string) string {
	return row("user", uuid, parent, fmt.Sprintf(`"toolUseResult":{"stdout":"copy"},"message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]}`, id, text))
}

func progress(uuid, inner string) string {
	return row("progress", uuid, "1", `"data":{"type":"agent_progress","agentId":"x","message":`+inner+`,"normalizedMessages":[`+inner+`]}`)
}

const (
	agentX = `"isSidechain":true,"agentId":"x"`
	callA  = `s/main call Read ["a"]`
	callB  = `s/main call Read ["b"]`
	gotA   = `s/main result Read ["a"] A`
	gotB   = `s/main result Read ["b"] B`
	began  = "s/main user go"
	lost   = "s/main compaction"
)

// start is the first row of every transcript below.
var start = prompt("1", "", "go")

func TestClaudeCode(t *testing.T) {
	for name, c := range map[string]struct{ rows, want []string }{
		"blocks": {
			[]string{
				row("assistant", "2", "1", `"message":{"id":"m","content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"ok`+"\x00"+`\ud83d"}]}`),
				row("user", "3", "2", `"message":{"content":[{"type":"tool_result","is_error":true,"content":[{"type":"text","text":"a"},{"type":"image"}]},{"type":"tool_result"}]}`),
			},
			[]string{"s/main assistant ok\x00\ufffd", "s/main result a [image] (failed)", "s/main result"},
		},
		"parallel calls are no rewind": {
			[]string{
				call("2", "1", "m", "a"), call("3", "2", "m", "b"), result("4", "3", "b", "B"),
				with(`"isMeta":true`, prompt("5", "4", "skill")), result("6", "2", "a", "A"), prompt("7", "6", "more"),
			},
			[]string{callA, callB, gotB, "s/main user skill", gotA, "s/main user more"},
		},
		"slash commands are no rewind": {
			[]string{prompt("2", "1", "<command-name>/a"), prompt("3", "1", "<command-name>/b")},
			[]string{"s/main user <command-name>/a", "s/main user <command-name>/b"},
		},
		"a broken or circular chain is no rewind": {
			[]string{prompt("2", "gone", "a"), row("attachment", "3", "3", `"message":"x"`), prompt("4", "3", "b")},
			[]string{"s/main user a", "s/main user b"},
		},
		"rewind": {
			[]string{
				row("system", "2", "1", `"subtype":"turn_duration"`), prompt("3", "2", "try"),
				call("4", "3", "m", "a"), result("5", "4", "a", "A"), prompt("6", "2", "instead"), call("7", "6", "n", "b"),
			},
			[]string{"s/main user try", callA, gotA, lost, "s/main user instead", callB},
		},
		"rewind to the start": {[]string{prompt("2", "", "anew")}, []string{lost, "s/main user anew"}},
		"compactions": {
			[]string{
				row("system", "2", "", `"subtype":"compact_boundary"`), prompt("3", "2", "summary"),
				row("system", "4", "3", `"subtype":"microcompact_boundary"`), call("5", "4", "m", "a"),
			},
			[]string{lost, "s/main user summary", lost, callA},
		},
		"result before its call, and without one": {
			[]string{result("0", "gone", "z", "Z"), result("3", "2", "a", "A"), call("2", "0", "m", "a"), call("4", "3", "n", "b")},
			[]string{"s/main result Z", callA, gotA, callB},
		},
		"rows logged twice": {
			[]string{call("2", "1", "m", "a"), result("3", "2", "a", "A"), start, call("4", "1", "m", "a"), result("5", "4", "a", "A")},
			[]string{callA, gotA},
		},
		"a call id used again": {
			[]string{call("2", "1", "m", "a"), result("3", "2", "a", "A"), call("4", "3", "n", "a"), result("5", "4", "a", "A")},
			[]string{callA, gotA, callA, gotA},
		},
		"resumed under a new id": {
			[]string{with(`"sessionId":"t"`, prompt("2", "1", "on")), with(`"sessionId":"u"`, prompt("3", "", "other"))},
			[]string{"s/main user on", "u/main user other"},
		},
		"sidechains without ids": {
			[]string{
				with(`"isSidechain":true`, prompt("2", "", "p")), with(`"isSidechain":true`, prompt("3", "", "q")),
				with(`"isSidechain":true`, result("4", "2", "a", "A")), prompt("5", "1", "more"),
			},
			[]string{"s/sidechain-2 user p", "s/sidechain-3 user q", "s/sidechain-2 result A", "s/main user more"},
		},
		"agent progress": {
			[]string{progress("2", prompt("x1", "", "p")), progress("3", prompt("x1", "", "p")), progress("4", call("x2", "", "m", "a")), progress("5", result("x3", "", "a", "A"))},
			[]string{"s/x user p", `s/x call Read ["a"]`, `s/x result Read ["a"] A`},
		},
		"agent progress beside its sidechain": {
			[]string{progress("2", prompt("x1", "", "p")), with(agentX, prompt("3", "", "p"))},
			[]string{"s/x user p"},
		},
		"broken lines": {
			[]string{`{"type":"user","mess`, row("user", "2", "1", `"message":{"content":7}`), prompt("3", "2", "a") + prompt("4", "3", "b")},
			[]string{"line 2: not valid JSON: it ends before a quote or bracket is closed", `line 3: "content" has the wrong type`, "s/main user a", "s/main user b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, write(t, t.TempDir(), "file", append([]string{start}, c.rows...)...))
			expect(t, f, append([]string{began}, c.want...)...)
		})
	}
}

func TestClaudeCodeAfterBookkeeping(t *testing.T) {
	f := open(t, write(t, t.TempDir(), "file", zipped(strings.Repeat("{\"type\":\"summary\"}\n", 50)+start)))
	if f.Format != "claude-code" {
		t.Errorf("format %q", f.Format)
	}
	expect(t, f, began)
}

func TestSubAgentWithItsOwnFileIsYieldedOnce(t *testing.T) {
	for _, name := range []string{"s/subagents/agent-x.jsonl", "agent-x.jsonl.gz"} {
		folder, task := t.TempDir(), prompt("x1", "", "p")
		expect(t, open(t, write(t, folder, name, with(agentX, task))), "s/x user p")
		expect(t, open(t, write(t, folder, "s.jsonl", start, progress("2", task))), began)
	}
}
