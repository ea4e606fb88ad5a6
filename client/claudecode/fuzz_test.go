package claudecode_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store/memstore"
)

const (
	resultRow = `{"uuid":"result","promptId":"p1","message":{"content":[{"type":"tool_result","tool_use_id":"call1"}]}}` + "\n"
	promptRow = `{"uuid":"prompt","parentUuid":"result","promptId":"p2"}` + "\n"
)

var repeat = encode(object{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": "call2", "tool_response": object{"stdout": text}})

// afterOneTurn answers payload in this process, in the turn after text was delivered.
func afterOneTurn(t *testing.T, payload, transcript string) (string, error) {
	options := client.Options{Conn: server.New(memstore.New(), server.Options{}).Conn(), Home: t.TempDir(), Timeout: time.Minute, ManualConfirm: true}
	path := filepath.Join(options.Home, "transcript.jsonl")
	// The hook would wait for a prompt that has no row.
	if err := os.WriteFile(path, []byte(`{"uuid":"first","promptId":"p2"}`+"\n"+transcript), 0o600); err != nil {
		t.Fatal(err)
	}
	hook := func(payload, prompt string) (string, error) {
		// The last of two keys wins, so no input leads to a file outside the test's folder.
		// A probe's session reads none of the host's settings.
		if open, ok := strings.CutSuffix(strings.TrimSpace(payload), "}"); ok {
			payload = open + "," + encode(object{"session_id": setup.ProbeSession, "prompt_id": prompt, "transcript_path": path})[1:]
		}
		reply, err := claudecode.Hook(t.Context(), strings.NewReader(payload), options)
		return string(reply), err
	}
	delivery := object{"tool_name": "Bash", "tool_use_id": "call1", "tool_response": text}
	if _, err := hook(encode(object{"hook_event_name": "PostToolBatch", "tool_calls": []object{delivery}}), "p1"); err != nil {
		t.Fatal(err)
	}
	return hook(payload, "p2")
}

func FuzzPayload(f *testing.F) {
	const post = `{"hook_event_name":"PostToolUse","tool_use_id":"call2",`
	for _, seed := range []string{
		"", "null", "\ufeff{\"a\":1}\r\n", repeat,
		post + `"tool_name":"Read","tool_response":{"type":"text","file":{"startLine":3,"numLines":40,"content":` + encode(text) + `}}}`,
		post + `"tool_name":"mcp__a__b","tool_response":[null,{"type":"image"},{"type":"text","text":` + encode(text) + `}]}`,
		post + `"tool_name":"Glob","agent_id":"child","tool_response":{"filenames":["half \ud83d a pair"]}}`,
		`{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"content":"[ibid 123456789012: lines 1-9]"}}`,
		`{"hook_event_name":"PostToolBatch","tool_calls":[{},{"tool_use_id":"c","tool_response":[{"type":"text","text":"a"}]}]}`,
		`{"hook_event_name":"UserPromptSubmit","prompt":"hi","context_window":{"context_window_size":-1}}`,
		`{"hook_event_name":"SessionStart","source":"compact"}`, `{"hook_event_name":"PreCompact","trigger":"auto"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		if strings.Contains(payload, "filePath") || strings.Contains(payload, "\x00") {
			t.Skip("it could name a file, plainly or in UTF-16")
		}
		reply, err := afterOneTurn(t, payload, resultRow+promptRow)
		if !json.Valid([]byte(reply)) || err != nil && (reply != "{}" || strings.HasPrefix(err.Error(), "internal error")) {
			t.Fatalf("got %q, %v", reply, err)
		}
	})
}

func FuzzTranscript(f *testing.F) {
	for _, seed := range []string{
		"", promptRow, resultRow + promptRow, resultRow + promptRow[:30], strings.ReplaceAll(resultRow+promptRow, "\n", "\r\n"),
		`{"uuid":"result","parentUuid":"prompt","subtype":"compact_boundary","message":{"content":[null,1]}}` + "\n" + promptRow,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, transcript string) {
		reply, err := afterOneTurn(t, repeat, transcript)
		folded := strings.Contains(reply, "[ibid ")
		mayShowTheCall := strings.Contains(transcript, "call1") || strings.Contains(transcript, `\u`)
		if err != nil || folded && !mayShowTheCall || !folded && transcript == resultRow+promptRow {
			t.Fatalf("got %q, %v", reply, err)
		}
	})
}
