package claudecode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

var text = lines("alpha", 40)

func TestBadPayloadsChangeNothing(t *testing.T) {
	u := newUser(t)
	const post = `{"session_id":"s","hook_event_name":"PostToolUse",`
	for payload, warning := range map[string]string{
		"": "payload", "{": "payload", "[]": "payload", "null": "session_id", `{"hook_event_name":"PostToolUse"}`: "session_id",
		`{"session_id":"s","hook_event_name":"SomethingNew"}` + "\r\n":                    "",
		`{"session_id":"s","hook_event_name":"PostToolBatch","tool_calls":[{}]}`:          "",
		post + `"tool_name":"Bash"}`:                                                      "",
		post + `"tool_name":"Read","tool_response":{"type":"text","file":null}}`:          "",
		post + `"tool_name":"mcp__a__b","tool_response":[null,{"type":"text","text":1}]}`: "",
		post + `"tool_name":"Bash","tool_response":{"stdout":"half \ud83d a pair"}}`:      "",
	} {
		stdout, stderr, err := u.run(payload, "hook", "claude-code")
		if err != nil || stdout != "{}\n" || !strings.Contains(stderr, warning) || warning == "" && stderr != "" {
			t.Errorf("%s: %v, %q, %q", payload, err, stdout, stderr)
		}
	}
}

func TestABarePayloadIsAnswered(t *testing.T) {
	u := newUser(t)
	u.common = object{"session_id": "s"}
	u.wantAll(encode(u.post("Bash", object{"stdout": text + "\nand again\n" + text})), "[ibid ", "above")
}

func TestOnlyDeliveredTextIsASource(t *testing.T) {
	u := newUser(t)
	for range 2 {
		if got := u.post("Bash", object{"stdout": text}); got != nil {
			t.Fatalf("a pending result was a source: %v", got)
		}
	}
	u.deliver("Bash", "<persisted-output>a preview</persisted-output>")
	u.wantWhole(text)
	u.wantFolded(text)
	u.common["agent_id"] = "child"
	u.wantWhole(text)
	u.wantFolded(text)
}

func TestReplacementsKeepTheirShape(t *testing.T) {
	u := newUser(t)
	u.shell(text)
	image := object{"type": "image", "source": object{"data": "AAAA"}}
	for i, c := range []struct {
		tool  string
		shape func(string) any
	}{
		{"Bash", func(s string) any { return object{"stdout": s, "stderr": "oh", "novel": []any{1.5, nil}} }},
		{"Grep", func(s string) any { return object{"mode": "content", "filenames": []any{}, "content": s} }},
		{"Glob", func(s string) any { return object{"filenames": strings.Split(s, "\n"), "truncated": false} }},
		{"WebFetch", func(s string) any { return object{"result": s, "code": 200} }},
		{"Agent", func(s string) any {
			return object{"status": "completed", "content": []any{object{"type": "text", "text": s}}}
		}},
		{"mcp__a__b", func(s string) any { return s }},
		{"mcp__a__b", func(s string) any { return []any{image, object{"type": "text", "text": s, "novel": true}} }},
	} {
		got := encode(u.post(c.tool, c.shape(text)))
		before, after, _ := strings.Cut(encode(c.shape("HERE")), "HERE")
		marker := strings.TrimSuffix(strings.TrimPrefix(got, before), after)
		if !strings.HasPrefix(marker, "[ibid ") || !strings.HasSuffix(marker, "]") || before+marker+after != got {
			t.Errorf("case %d, %s: %s", i, c.tool, got)
		}
	}
	for tool, response := range map[string]any{
		"Bash": object{"stdout": text, "isImage": true}, "Edit": object{"originalFile": text}, "Novel": text,
		"Read": object{"type": "notebook", "file": object{"content": text, "startLine": 1}},
	} {
		if got := u.post(tool, response); got != nil {
			t.Errorf("%s was replaced: %v", tool, got)
		}
	}
}

func TestReadKeepsItsLineNumbers(t *testing.T) {
	u := newUser(t)
	other := lines("beta", 40)
	u.shell(text)
	u.shell(other)
	content := text + "\nfirst new line\n" + other + "\nsecond new line"
	got := u.post("Read", object{"type": "text", "file": object{"content": content, "startLine": 11, "numLines": 82, "totalLines": 500}})
	file := got.(object)["file"].(object)
	start, shown := int(file["startLine"].(float64)), strings.Split(file["content"].(string), "\n")
	if first, second := start+slices.Index(shown, "first new line"), start+slices.Index(shown, "second new line"); first != 51 || second != 92 {
		t.Errorf("the new lines are %d and %d: %v", first, second, file)
	}
	if len(dedup.MarkerIDs(encode(file))) != 2 || start+int(file["numLines"].(float64)) != 93 || file["totalLines"] != 500.0 {
		t.Error(file)
	}
}

func TestReadingAgainGetsPastTheHostsStub(t *testing.T) {
	u := newUser(t)
	path := filepath.Join(u.home, "a.txt")
	read := func(response object) any {
		u.calls++
		call := u.lastCall("Read", response)
		call["tool_input"] = object{"file_path": path, "offset": 2, "limit": 40}
		return u.hook("PostToolUse", call)["updatedToolOutput"]
	}
	whole := object{"type": "text", "file": object{"filePath": path, "content": text, "startLine": 2, "numLines": 40, "totalLines": 42}}
	stub := object{"type": "file_unchanged", "file": object{"filePath": path}}
	u.shell(text)
	u.wantAll(encode(read(whole)), "[ibid ")
	writeFile(t, path, "top\nthe file has changed after all\n")
	if got := read(stub); got != nil {
		t.Errorf("other text took the stub's place: %v", got)
	}
	writeFile(t, path, strings.ReplaceAll("\ufefftop\n"+text+"\nend", "\n", "\r\n"))
	if got := read(stub); encode(got) != encode(whole) {
		t.Errorf("asking again gave %v", got)
	}
}

func TestASpilledResultDoesNotComeInline(t *testing.T) {
	u := newUser(t)
	seen := lines("seen", 700)
	u.shell(seen)
	long := lines("new", 200) + "\n" + seen
	for tool, response := range map[string]any{
		"Grep": object{"content": long}, "mcp__a__b": long,
		"Bash": object{"stdout": long[:30_000], "persistedOutputPath": "/saved.txt"},
	} {
		if got := u.post(tool, response); got != nil {
			t.Errorf("%s became %d bytes", tool, len(encode(got)))
		}
	}
}

func TestLosses(t *testing.T) {
	for name, lose := range map[string]func(*user){
		"compaction":    func(u *user) { u.hook("SessionStart", object{"source": "compact"}) },
		"clear":         func(u *user) { u.hook("SessionStart", object{"source": "clear"}) },
		"no transcript": func(u *user) { u.common["prompt_id"] = "p2" },
		"no prompt id": func(u *user) {
			delete(u.common, "prompt_id")
			u.hook("UserPromptSubmit", object{"prompt": "hi"})
			u.common["prompt_id"] = "p1"
		},
		"state gone":     func(u *user) { os.RemoveAll(filepath.Join(u.ibidHome, "claude-code")) },
		"service absent": func(u *user) { defer u.breakService()(); u.hook("PostCompact", object{"trigger": "auto"}) },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.shell(text)
			lose(u)
			u.wantWhole(text)
			u.wantFolded(text)
		})
	}
}

func TestACompactionThatNamesNoAgentCoversThemAll(t *testing.T) {
	u := newUser(t)
	u.common["agent_id"] = "child"
	u.shell(text)
	delete(u.common, "agent_id")
	u.hook("PreCompact", object{"trigger": "auto"})
	u.common["agent_id"] = "child"
	u.wantWhole(text)
}

func TestARewindIsFoundInTheTranscript(t *testing.T) {
	for parent, rewound := range map[string]bool{"answer": false, "start": true, "boundary": true, "unknown": true} {
		t.Run(parent, func(t *testing.T) {
			u := newUser(t)
			u.shell(text)
			path := filepath.Join(u.home, "transcript.jsonl")
			writeFile(t, path, fmt.Sprintf(`{"uuid":"start","parentUuid":null}
{"uuid":"result","parentUuid":"start","promptId":"p1","message":{"content":[{"type":"tool_result","tool_use_id":"call1"}]}}
{"uuid":"answer","parentUuid":"result","message":{"content":"It was call1."}}
{"uuid":"boundary","parentUuid":"answer","subtype":"microcompact_boundary"}
{"uuid":"prompt","parentUuid":%q,"promptId":"p2","message":{"content":"Go on."}}
{"uuid":"half a row of p2`, parent))
			u.common["prompt_id"], u.common["transcript_path"] = "p2", path
			if whole := u.shell(text) == text; whole != rewound {
				t.Errorf("whole: %v", whole)
			}
		})
	}
}

func TestOrphansFitInOneNote(t *testing.T) {
	u := newUser(t)
	long := lines("long", 300)
	u.shell(text)
	u.shell(long)
	id := u.wantFolded(text)
	u.wantFolded(long)
	u.hook("PreCompact", object{"trigger": "auto"})
	note, _ := u.hook("SessionStart", object{"source": "compact"})["additionalContext"].(string)
	u.wantAll(note, id, text, "ibid_expand")
	if len(note) >= 10_000 {
		t.Errorf("the note has %d bytes", len(note))
	}
	u.wantWhole(text)
}

func TestTheGuardNeverApproves(t *testing.T) {
	u := newUser(t)
	u.shell(text)
	check := func(content string) object {
		return u.hook("PreToolUse", object{"tool_name": "Write", "tool_input": object{"content": content}})
	}
	if got := check("[ibid " + u.wantFolded(text) + ": as before]"); got["permissionDecision"] != "deny" {
		t.Error(got)
	}
	if got := check("harmless"); len(got) != 0 {
		t.Error(got)
	}
	rule := []string{"echo", `{"args":{"content":"other"},"text":"other"}`}
	writeFile(t, filepath.Join(u.ibidHome, "config.toml"), "[command]\nevents = [\"call\", \"prompt\"]\ntimeout = \"30s\"\nrun = "+encode(rule))
	if got := encode(check("harmless")); got != `{"hookEventName":"PreToolUse","updatedInput":{"content":"other"}}` {
		t.Error(got)
	}
	u.wantAll(encode(u.hook("UserPromptSubmit", object{"prompt": "hello"})), `"decision":"block"`, "other")
}

func TestAnotherHookIsLeftToWin(t *testing.T) {
	hooks := func(matcher, more string) string {
		return `{"hooks":{"PostToolUse":[{"matcher":` + encode(matcher) + `,"hooks":[{"type":"command","command":"mask"` + more + `}]}]}}`
	}
	for name, c := range map[string]struct {
		file, content string
		rival         bool
	}{
		"every tool":        {".claude/settings.json", "\ufeff" + hooks("", ""), true},
		"with comments":     {".claude/settings.json", "// mine\n" + hooks("Read|Bash", ""), true},
		"project":           {"project/.claude/settings.local.json", hooks("^Ba.*", ""), true},
		"pattern not in Go": {".claude/settings.json", hooks("^(?!Edit)", ""), true},
		"plugin":            {"cache/other/hooks/hooks.json", hooks("*", ""), true},
		"plugin's manifest": {"cache/other/.claude-plugin/plugin.json", hooks("*", ""), true},
		"formatter":         {".claude/settings.json", hooks("Edit|Write", ""), false},
		"watcher":           {".claude/settings.json", hooks("*", `,"async":true`), false},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.common["cwd"] = filepath.Join(u.home, "project")
			writeFile(t, u.config("plugins", "installed_plugins.json"),
				encode(object{"plugins": object{"other@market": []object{{"installPath": filepath.Join(u.home, "cache", "other")}}}}))
			writeFile(t, filepath.Join(u.home, c.file), c.content)
			u.shell(text)
			if whole := u.shell(text) == text; whole != c.rival {
				t.Errorf("whole: %v", whole)
			}
		})
	}
}

func TestAReplyThatLostEndsTheContest(t *testing.T) {
	u := newUser(t)
	u.shell(text)
	if u.post("Bash", object{"stdout": text}) == nil {
		t.Fatal("not folded")
	}
	u.deliver("Bash", text)
	u.wantWhole(text)
}

func TestTheModulesSessionIsLeftAlone(t *testing.T) {
	u := newUser(t)
	u.env = []string{"IBID_MODULE_SESSION=the parent's"}
	u.shell(text)
	u.wantFolded(text)
	u.env = []string{"IBID_MODULE_SESSION=s"}
	u.wantWhole(text)
}

func TestWithoutTheService(t *testing.T) {
	u := newUser(t)
	u.shell(text)
	u.breakService()
	u.wantWhole(text)
	u.wantAll(u.ibid("status", "--json"), "claude-code", "unavailable")
	u.env = append(u.env, "IBID_REDACT_ENABLED=true")
	if got := encode(u.post("Bash", object{"stdout": text, "stderr": "alpha"})); strings.Contains(got, "alpha") || !strings.Contains(got, "withheld") {
		t.Error(got)
	}
}
