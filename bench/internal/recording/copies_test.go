package recording_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/bench/internal/recording/sqlite"
)

// outline gives a recording's results, losses, usage and errors, each after its session and context.
func outline(f *recording.File) string {
	var parts []string
	for _, line := range lines(f) {
		switch words := strings.Fields(line); words[1] {
		case "user", "assistant", "call":
		case "result":
			parts = append(parts, strings.TrimSuffix(words[0], "/main")+":"+words[len(words)-1])
		case "compaction":
			parts = append(parts, "lost")
		case "usage":
			parts = append(parts, words[2])
		default:
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, " ")
}

func expectOutline(t *testing.T, path, want string) {
	t.Helper()
	if got := outline(open(t, path)); got != want {
		t.Errorf("%s:\n got %s\nwant %s", filepath.Base(path), got, want)
	}
}

// chat spells a conversation with one call and result for each "id=text".
func chat(steps ...string) string {
	messages := []string{`{"role":"user","content":"go"}`}
	for _, step := range steps {
		id, text, _ := strings.Cut(step, "=")
		messages = append(messages, fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":%q,"function":{"name":"t","arguments":"{}"}}]},{"role":"tool","tool_call_id":%[1]q,"content":%q}`, id, text))
	}
	return "[" + strings.Join(messages, ",") + "]"
}

func dump(session string, steps ...string) string {
	return fmt.Sprintf(`{"session_id":%q,"reason":"r","request":{"body":{"messages":%s}}}`, session, chat(steps...))
}

func export(id, parent string, steps ...string) string {
	return fmt.Sprintf(`{"id":%q,"parent_session_id":%q,"source":"cli","started_at":1,"messages":%s}`, id, parent, chat(steps...))
}

func snapshot(ids ...string) string {
	var messages []string
	for _, id := range ids {
		messages = append(messages, fmt.Sprintf(`{"role":"assistant","content":[{"toolUse":{"name":"t","toolUseId":%q,"input":{}}}]},{"role":"user","content":[{"toolResult":{"toolUseId":%[1]q,"content":[{"json":%[1]q}]}}]}`, id))
	}
	return `{"scope":"agent","schemaVersion":"1.0","data":{"messages":[` + strings.Join(messages, ",") + "]}}"
}

func piResult(id, parent, rest string) string {
	return fmt.Sprintf(`{"type":"message","id":%q,"parentId":%q,"timestamp":"2026-01-0%[1]s","message":{"role":"toolResult","content":"r%[1]s"%[3]s}}`, id, parent, rest)
}

func codex(second int, kind, payload string) string {
	return fmt.Sprintf(`{"timestamp":"2026-01-01T00:00:%02dZ","type":%q,"payload":{%s}}`, second, kind, payload)
}

func codexStep(second int, text string) string {
	return codex(second, "response_item", `"type":"custom_tool_call","name":"t","input":"x","call_id":"`+text+`"`) +
		codex(second, "response_item", fmt.Sprintf(`"type":"custom_tool_call_output","call_id":%q,"output":%[1]q`, text))
}

func codexCount(second, total int) string {
	return codex(second, "event_msg", fmt.Sprintf(`"type":"token_count","info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%[1]d}}`, total))
}

func streamed(session, parent, id string) string {
	return fmt.Sprintf(`{"type":"user","uuid":%q,"session_id":%q,"parent_tool_use_id":%q,"message":{"content":[{"type":"tool_result","content":%[1]q}]}}`, id, session, parent)
}

func TestCopiesAndLosses(t *testing.T) {
	const (
		piHeader                = `{"type":"session","id":"s","version":3}`
		earlier, fork, laterOne = "019b0000-0000-7000-8000-000000000000", "019b0000-0001-7000-8000-000000000000", "019b0000-0002-7000-8000-000000000000"
	)
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"growing requests":          {[]string{chat("a=A"), chat("a=A", "b=B"), chat("x=X"), chat("a=A", "b=B", "c=A")}, "s:A s:B s:A s#2:X"},
		"an array of lists":         {[]string{"[" + chat("a=A") + "," + chat("a=A", "b=B") + "," + chat("b=B") + "]"}, "s:A s:B s#2:B"},
		"trials of one task":        {[]string{`[{"traj":` + chat("a=A", "b=B") + `},{"traj":` + chat("a=A", "c=C") + `}]`}, "s:A s:B s#2:A s#2:C"},
		"an id used again":          {[]string{dump("s", "a=A"), dump("s", "a=A", "a=A")}, "s:A s:A"},
		"dumps that take turns":     {[]string{dump("s", "a=A"), dump("t", "x=X"), dump("s", "a=A", "b=B"), dump("s", "a=A")}, "s:A s:B t:X"},
		"a dump after pruning":      {[]string{dump("s", "a=A", "b=B"), dump("s", "a=pruned", "b=B", "c=C")}, "s:A s:B lost s:C"},
		"a sliding window":          {[]string{snapshot("a", "b"), snapshot("b", "c"), snapshot("b", "c", "d")}, `s:"a" s:"b" lost s:"c" s:"d"`},
		"an exported branch":        {[]string{export("s", "", "a=A"), export("t", "s", "a=A", "b=B"), export("u", "", "a=A")}, "s:A lost t:B u:A"},
		"a branch before its trunk": {[]string{export("t", "s", "a=A", "b=B"), export("s", "", "a=A", "c=C")}, "t:A t:B lost s:C"},
		"a session exported twice":  {[]string{export("s", "", "a=A"), export("s", "", "a=A", "b=B")}, "s:A s:B"},
		"events that take turns":    {[]string{`{"session":"s","text":"A"}{"session":"t","text":"X"}{"session":"s","text":"B"}`}, "s:A s:B t:X"},
		"transcripts that take turns": {
			[]string{start, with(`"sessionId":"t"`, result("2", "", "x", "X")), result("3", "1", "a", "A")}, "s:A t:X",
		},
		"streams and their sub-agents": {
			[]string{streamed("s", "", "A"), streamed("t", "", "X"), streamed("s", "task", "B"), `{"type":"system","subtype":"compact_boundary","session_id":"s"}`},
			"s:A s/task:B lost t:X",
		},
		"pi rewinds, compacts and resets": {
			[]string{
				piHeader, piResult("1", "", ""), piResult("2", "1", `,"excludeFromContext":true`), piResult("3", "2", ""), piResult("4", "1", ""),
				`{"type":"compaction","id":"5","parentId":"4","summary":"so far"}`, piResult("6", "5", ""), `{"type":"reset","id":"7","parentId":"6"}`,
				piResult("8", "7", ""), `{"type":"leaf","id":"l","parentId":"8","targetId":"6"}`, piResult("9", "l", ""),
			},
			"s:r1 s:r3 lost s:r4 lost s:r6 lost s:r8 lost s:r9",
		},
		"a cut export": {
			[]string{`{"header":` + piHeader + `,"leafId":"2","entries":[` + piResult("1", "", "") + `,"[Truncated]"]}`},
			"s:r1 line 1: 1 of 2 entries were cut short in this file; the export's events.jsonl has them whole",
		},
		"codex compacts, rolls back and misses a count": {
			[]string{
				codex(0, "session_meta", `"id":"s"`), codexStep(1, "A"), codexStep(2, "B"), codexCount(3, 10), codexCount(4, 10),
				codex(5, "compacted", `"replacement_history":[{"type":"function_call_output","output":"B"}]`), codexStep(6, "C"),
				codex(7, "event_msg", `"type":"thread_rolled_back"`),
			},
			"s:A 10+0+0>0 s:B lost s:C lost",
		},
		"a codex fork": {
			[]string{
				codex(0, "session_meta", `"id":"`+fork+`","forked_from_id":"p"`), codex(0, "session_meta", `"id":"p"`),
				codex(9, "turn_context", `"turn_id":"`+earlier+`"`), codexStep(9, "A"), codexCount(9, 10),
				codex(9, "turn_context", `"turn_id":"`+laterOne+`"`), codexCount(10, 10), codexStep(10, "B"), codexCount(11, 20),
			},
			"lost 20+0+0>0 " + fork + ":B",
		},
		"a codex fork without turn ids": {
			[]string{codex(0, "session_meta", `"id":"s","forked_from_id":"p"`), codex(0, "turn_context", ""), codexStep(0, "A"), codex(5, "turn_context", ""), codexStep(6, "B")},
			"lost s:B",
		},
		"a saved OpenHands trajectory": {
			[]string{`[{"id":1.0,"source":"agent","action":"run","args":{}},{"id":2,"cause":1,"source":"agent","observation":"run","content":"A"},`,
				`{"id":3,"source":"agent","action":"condensation","args":{}},{"id":4,"source":"agent","action":"delegate","args":{}},`,
				`{"id":5,"source":"agent","action":"run","args":{}},{"id":6,"cause":5,"source":"agent","observation":"run","content":"B"}]`},
			"s:A lost s/delegate-4:B",
		},
		"an unknown role":   {[]string{`{"messages":[{"role":"tool","content":"A"},{"role":"Tool","content":"B"}]}`}, `s:A line 1: messages with the unknown role "Tool"`},
		"an unknown source": {[]string{`{"schema_version":"ATIF-v1.2","steps":[{"source":"Agent"}]}`}, `line 1: steps with the unknown source "Agent"`},
		"counts as text":    {[]string{`{"role":"assistant","content":"ok","usage":{"input_tokens":"12","output_tokens":3.0}}`}, "12+0+0>3"},
		"ATIF of a renamed agent": {
			[]string{`{"schema_version":"ATIF-v1.2","agent":{"name":"own"},"steps":[{"source":"agent","observation":{"results":[{"source_call_id":"c","content":"A copy"}]},` +
				`"extra":{"tool_result_metadata":{"raw_tool_result":{"tool_use_id":"c","content":"A"}}}}]}`},
			"s:A",
		},
		"ATIF with copied context": {
			[]string{`{"schema_version":"ATIF-v1.6","steps":[{"source":"agent","is_copied_context":true,"observation":{"results":[{"content":"A"}]}},` +
				`{"source":"system","extra":{"context_management":{}}},{"source":"agent","extra":{"is_sidechain":true,"agent_id":"x"},"observation":{"results":[{"content":"B"}]}}]}`},
			"lost s/main/x:B",
		},
	} {
		t.Run(name, func(t *testing.T) { expectOutline(t, write(t, t.TempDir(), "s", c.lines...), c.want) })
	}
}

func expectFound(t *testing.T, folder string, want ...string) {
	t.Helper()
	if got, err := recording.Find([]string{folder}); err != nil || !slices.Equal(got, want) {
		t.Errorf("found %q, %v; want %q", got, err, want)
	}
}

func TestDumpsInAFolderAreOneSession(t *testing.T) {
	folder := t.TempDir()
	first := write(t, folder, "request_dump_s_20260101_000001_1.json", dump("s", "a=A"))
	write(t, folder, "request_dump_s_20260101_000002_1.json", `{"session_id":`)
	last := write(t, folder, "request_dump_s_20260101_000003_1.json", dump("s", "a=pruned", "b=B"))
	other := write(t, folder, "request_dump_t_20260101_000001_1.json", dump("t", "a=A"))
	expectFound(t, folder, last, other)
	expectOutline(t, first, "s:A")
	expectOutline(t, last, `s:A in the earlier file "request_dump_s_20260101_000002_1.json": line 1: not valid JSON: it ends before a quote or bracket is closed lost s:B`)

	broken := write(t, folder, "request_dump_s_20260101_000004_1.json", "")
	expectFound(t, folder, last, broken, other)
}

func TestSnapshotsInAFolderAreOneSession(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "s", "scopes", "agent", "x", "snapshots")
	write(t, folder, "immutable_history/snapshot_1.json", snapshot("a"))
	write(t, folder, "immutable_history/snapshot_2.json", snapshot("a", "b"))
	latest := write(t, folder, "snapshot_latest.json", snapshot("b", "c"))
	expectFound(t, folder, latest)
	expectOutline(t, latest, `s/x:"a" s/x:"b" lost s/x:"c"`)
}

func TestAnOpenClawExportIsReadOnce(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "events.jsonl", content(t, "testdata/openclaw-export.jsonl"))
	_, err := recording.Open(write(t, folder, "session-branch.json", content(t, "testdata/openclaw-export.branch.json")), sqlite.Open)
	if err == nil || !strings.Contains(err.Error(), "second copy of the session in events.jsonl") {
		t.Errorf("got %v", err)
	}
}

func TestFailuresWithoutAFlag(t *testing.T) {
	for text, failed := range map[string]bool{
		`{"output":"","exit_code":2}`: true, `{"exit_code":0,"error":null}`: false, `{"error":"no such file"}`: true,
		`{"output":"","metadata":{"exit_code":1}}`: true, "Error: no seats": true, "Errors: none": false,
		"Chunk ID: 1\nWall time: 1s\nProcess exited with code 1": true, "Wall time: 1s\nProcess exited with code 0\nExit code: 1": false,
		"<returncode>127</returncode>": true, "<returncode>0</returncode>": false,
	} {
		if got := outline(open(t, write(t, t.TempDir(), "s", chat("a="+text)))); (got == "s:(failed)") != failed {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
