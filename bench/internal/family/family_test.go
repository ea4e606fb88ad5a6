package family_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/bench/internal/family"
	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/internal/replay/event"
)

type files map[string]string

func (f files) save(t *testing.T) []string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range f {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	paths, err := recording.Find([]string{folder})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// outline gives each session's prompt sizes, results and losses, and what was skipped.
func outline(t *testing.T, paths []string) string {
	t.Helper()
	families, err := family.Gather(t.Context(), paths)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range families {
		for _, file := range f.Read(t.Context(), func(s family.Session) { lines = append(lines, describe(s)) }) {
			lines = append(lines, file.Skipped...)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, " | ")
}

func describe(s family.Session) string {
	line, context := s.Events[0].Session+":", event.MainContext
	for _, e := range s.Events {
		if e.Context != context {
			context = e.Context
			line += " [" + context + "]"
		}
		switch e.Kind {
		case event.Usage:
			line += fmt.Sprint(" ", e.Usage.Input)
		case event.Result:
			line += " " + e.Text
		case event.Compaction:
			line += " lost"
		}
	}
	return line
}

// Each of these writes a model call and its result for each step. Step n has the prompt size n,
// the result "rn" and second n, so that equal steps in two files are copies.

func at(second int) string { return fmt.Sprintf(`"timestamp":"2026-03-01T10:00:%02dZ"`, second) }

// claude has a compaction for a negative step.
func claude(fields, prompt string, steps ...int) string {
	text, parent := "", "null"
	row := func(id string, second int, rest string) {
		text += fmt.Sprintf(`{"uuid":%q,"parentUuid":%s,%s,%s,%s}`+"\n", id, parent, at(second), fields, rest)
		parent = `"` + id + `"`
	}
	if prompt != "" {
		row("u", 0, `"type":"user","message":{"content":"`+prompt+`"}`)
	}
	for _, n := range steps {
		if n < 0 {
			row("b", -n, `"type":"system","subtype":"compact_boundary"`)
			row("s", -n, `"type":"user","message":{"content":"summary"}`)
			continue
		}
		row(fmt.Sprint("a", n), n, fmt.Sprintf(`"type":"assistant","message":{"id":"m%d","usage":{"input_tokens":%[1]d},"content":[{"type":"tool_use","id":"t%[1]d","name":"t","input":{}}]}`, n))
		row(fmt.Sprint("r", n), n, fmt.Sprintf(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t%d","content":"r%[1]d"}]}`, n))
	}
	return text
}

func codex(born int, header string, steps ...int) string {
	text := fmt.Sprintf(`{%s,"type":"session_meta","payload":{%s}}`+"\n", at(born), header)
	for _, n := range steps {
		text += fmt.Sprintf(`{%[2]s,"type":"turn_context","payload":{}}
{%[2]s,"type":"response_item","payload":{"type":"function_call","name":"t","call_id":"t%[1]d","arguments":"{}"}}
{%[2]s,"type":"response_item","payload":{"type":"function_call_output","call_id":"t%[1]d","output":"r%[1]d"}}
{%[2]s,"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%[1]d},"last_token_usage":{"input_tokens":%[1]d}}}}
`, n, at(n))
	}
	return text
}

func pi(header string, steps ...int) string {
	text := `{"type":"session","version":3,` + header + "}\n"
	for _, n := range steps {
		text += fmt.Sprintf(`{"type":"message",%[2]s,"message":{"role":"assistant","usage":{"input":%[1]d},"content":[{"type":"toolCall","id":"t%[1]d","name":"t"}]}}
{"type":"message",%[2]s,"message":{"role":"toolResult","toolCallId":"t%[1]d","content":"r%[1]d"}}
`, n, at(n))
	}
	return text
}

func gemini(session string, steps ...int) string {
	text := `{"projectHash":"h","sessionId":"` + session + `"}` + "\n"
	for _, n := range steps {
		text += fmt.Sprintf(`{"id":"m%d",%s,"type":"gemini","tokens":{"input":%[1]d},"toolCalls":[{"id":"t%[1]d","name":"t","result":"r%[1]d"}]}`+"\n", n, at(n))
	}
	return text
}

func openCode(info string, steps ...int) string {
	var messages []string
	for _, n := range steps {
		messages = append(messages, fmt.Sprintf(`{"info":{"role":"assistant","time":{"created":17723592%02d000},"tokens":{"input":%[1]d}},`+
			`"parts":[{"type":"tool","callID":"t%[1]d","state":{"status":"completed","output":"r%[1]d"}}]}`, n))
	}
	return `{"info":{` + info + `},"messages":[` + strings.Join(messages, ",") + "]}\n"
}

// chat has no usage and no times.
func chat(steps ...int) string {
	messages := []string{`{"role":"user","content":"go"}`}
	for _, n := range steps {
		messages = append(messages, fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"t%d","function":{"name":"t","arguments":"{}"}}]},{"role":"tool","tool_call_id":"t%[1]d","content":"r%[1]d"}`, n))
	}
	return "[" + strings.Join(messages, ",") + "]"
}

func hermes(fields string, steps ...int) string {
	return `{"source":"cli","started_at":1,` + fields + `,"messages":` + chat(steps...) + "}\n"
}

const (
	inS   = `"sessionId":"s"`
	inF   = `"sessionId":"f"`
	agent = inS + `,"isSidechain":true,"agentId":"x"`
)

func spawned(id, parent string) string {
	return fmt.Sprintf(`"id":%q,"source":{"subagent":{"thread_spawn":{"parent_thread_id":%q}}}`, id, parent)
}

func TestEverythingCountsOnce(t *testing.T) {
	const forked, withAgent = "f: lost 3 r3 | s: 1 r1 2 r2", "s: 1 r1 [x] 2 r2"
	later := strings.NewReplacer("T10:", "T11:").Replace
	for name, c := range map[string]struct{ a, b, want string }{
		"a copy":                  {claude(inS, "go", 1, 2), claude(inS, "go", 1, 2), "s: 1 r1 2 r2"},
		"an earlier copy":         {codex(0, `"id":"s"`, 1), codex(0, `"id":"s"`, 1, 2), "s: 1 r1 2 r2"},
		"a trimmed copy":          {claude(inS, "go", 1, 2), claude(inS, "", 2, 3), "s: 1 r1 2 r2 lost 3 r3"},
		"two halves":              {gemini("s", 1), gemini("s", 2), "s: 1 r1 lost 2 r2"},
		"a fork with no parent":   {claude(inS, "go", 1, 2), claude(inF, "go", 1, 2, 3), forked},
		"a fork with new times":   {claude(inS, "go", 1, 2), later(claude(inF, "go", 1, 2, 3)), forked},
		"a fork after a loss":     {claude(inS, "go", 1, -2, 3), claude(inF, "", -2, 3, 4), "f: lost 4 r4 | s: 1 r1 lost 3 r3"},
		"a parent that goes on":   {claude(inS, "go", 1, 4), claude(inF+`,"forkedFrom":{`+inS+`}`, "go", 1, 3), "f: lost 3 r3 | s: 1 r1 4 r4"},
		"a fork of pi":            {pi(`"id":"s"`, 1, 2), pi(`"id":"f","parentSession":"/gone"`, 1, 2, 3), forked},
		"a fork of OpenCode":      {openCode(`"id":"s"`, 1, 2), openCode(`"id":"f"`, 1, 2, 3), forked},
		"a side question":         {claude(inS, "go", 1), claude(agent, "go", 1, 2), "s: 1 r1 [x] lost 2 r2"},
		"a sub-agent":             {claude(inS, "go", 1), claude(agent, "look", 2), withAgent},
		"a sub-agent that forks":  {claude(inS, "go", 1), `{"type":"fork-context-ref"}` + claude(agent, "look", 2), "s: 1 r1 [x] lost 2 r2"},
		"a sub-agent of Codex":    {codex(0, `"id":"s"`, 1), codex(2, spawned("x", "s"), 2), withAgent},
		"one that replays":        {codex(0, `"id":"s"`, 1), codex(2, spawned("x", "s"), 1, 4), "s: 1 r1 [x] lost 4 r4"},
		"a sub-agent's sub-agent": {codex(1, spawned("x", "s"), 1), codex(2, spawned("y", "x"), 2), "s: [x] 1 r1 [y] 2 r2"},
		"a sub-agent of OpenCode": {openCode(`"id":"s"`, 1), openCode(`"id":"x","parentID":"s"`, 2), withAgent},
		"a sub-agent of Hermes": {
			hermes(`"id":"s"`, 1) + hermes(`"id":"t"`, 3) + hermes(`"id":"x","parent_session_id":"s","model_config":"_delegate_from"`, 2), "",
			"s: r1 [x] r2 | t: r3",
		},
		"a dump beside an export": {hermes(`"id":"s"`, 1, 2), `{"session_id":"s","reason":"r","request":{"body":{"messages":` + chat(1) + `}}}`, "s: r1 r2"},
		"a copy with no ids":      {chat(1), chat(1), "log: r1"},

		"two runs of a task":        {pi(`"id":"s"`, 1), later(pi(`"id":"f"`, 1)), "f: 1 r1 | s: 1 r1"},
		"two runs with no ids":      {chat(1, 2), chat(1, 3), "log: r1 r2 | log: r1 r3"},
		"other tasks with like ids": {claude(inS, "go", 1), claude(inF, "stop", 1), "f: 1 r1 | s: 1 r1"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, folder := range []files{{"a/log": c.a, "b/log": c.b}, {"b/log": c.a, "a/log": c.b}} {
				paths := slices.DeleteFunc(folder.save(t), func(path string) bool {
					info, _ := os.Stat(path)
					return info.Size() == 0
				})
				if got := outline(t, paths); got != c.want {
					t.Errorf("\n got %s\nwant %s", got, c.want)
				}
			}
		})
	}
}

func TestASubagentOfGeminiIsKnownByItsFolder(t *testing.T) {
	folder := files{"shop/chats/session-1.jsonl": gemini("s", 1), "shop/chats/s/x.jsonl": gemini("x", 2)}
	if got := outline(t, folder.save(t)); got != "s: 1 r1 [x] 2 r2" {
		t.Errorf("got %s", got)
	}
}

func TestAForkAloneHasTheOnlyCopy(t *testing.T) {
	if got := outline(t, files{"f": pi(`"id":"f","parentSession":"/gone"`, 1, 2)}.save(t)); got != "f: 1 r1 2 r2" {
		t.Errorf("got %s", got)
	}
}

// Only a family's files are in memory together.
func TestUnrelatedFilesAreFamiliesApart(t *testing.T) {
	folder := files{"a/log": chat(1), "b/log": chat(2), "s": claude(inS, "go", 1), "x": claude(agent, "go", 2), "f": claude(inF, "on", 3)}
	if families, err := family.Gather(t.Context(), folder.save(t)); err != nil || len(families) != 4 {
		t.Errorf("%d families, %v", len(families), err)
	}
}

func TestResultsThatCannotBeReadAreWarnedOf(t *testing.T) {
	const call = `[{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"t","input":{}}]}`
	for text, want := range map[string]string{
		call + `,{"role":"user","content":"Output of t: 7"}]`:                     "seems to hold tool results",
		`[{"role":"user","content":[{"toolResult":{"content":[{"text":"7"}]}}]}]`: "seems to hold tool results",
		`[{"role":"tool","content":[]},{"role":"ipython","content":"7"}]`:         "unknown role",
		`{"type":"response_item","payload":{"type":"new_output","output":"7"}}`:   `unknown type "new_output"`,
		call + `]`: "",
		`[{"role":"user","content":"What is {\"type\":\"tool_result\"}?"}]`: "",
	} {
		got := outline(t, files{"log": text}.save(t))
		if !strings.Contains(got, want) || want == "" && got != "log:" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestClaudeCodesLeftoversPassInSilence(t *testing.T) {
	const project = "projects/shop/"
	folder := files{
		project + "0b5f3c1e-1111-4222-8333-444455556666.jsonl": "",
		project + "titles.jsonl":                               `{"type":"summary","summary":"A cart"}` + "\n" + `{"type":"file-history-snapshot"}`,
		project + "opened.jsonl":                               `{"type":"permission-mode","sessionId":"s"}`,
		project + "s/subagents/agent-x.meta.json":              `{"agentType":"Explore"}`,
		project + "s/tool-results/b1.txt":                      "long output",
	}
	if got := outline(t, folder.save(t)); got != "" {
		t.Errorf("got %s", got)
	}
	for name, text := range map[string]string{"empty.jsonl": "", project + "new.jsonl": `{"type":"turn","sessionId":"s","message":{}}`} {
		if got := outline(t, files{name: text}.save(t)); !strings.Contains(got, "not a recording") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
