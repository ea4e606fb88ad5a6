package claudecode_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/client"
	"github.com/ibid/ibid/client/claudecode"
)

func TestTheHooksOwnErrorsFailClosedUnderRedaction(t *testing.T) {
	events := map[string]object{
		"ibid withheld": {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": object{"stdout": "hunter2"}},
		`"block"`:       {"hook_event_name": "UserPromptSubmit", "prompt": "hunter2"},
		`"deny"`:        {"hook_event_name": "PreToolUse", "tool_input": object{"content": "[ibid redacted: key]"}},
	}
	payloads := map[string]string{`{"hook_event_name":"PostToolUse","tool_resp`: `"continue":false`}
	for want, event := range events {
		payloads[encode(event)] = want
		event["session_id"], event["context_window"] = "s", "of another type"
		payloads[encode(event)] = want
	}
	for name, switchOn := range map[string]func(*user){
		"by a variable": func(u *user) { u.env = []string{"IBID_REDACT_ENABLED=true"} },
		"by the config": func(u *user) { writeFile(u.T, filepath.Join(u.ibidHome, "fail-closed"), "") },
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			switchOn(u)
			for payload, want := range payloads {
				stdout, stderr, err := u.run(payload, "hook", "claude-code")
				if err != nil || !strings.Contains(stdout, want) || strings.Contains(stdout, "hunter2") || stderr == "" {
					t.Errorf("%s: %v, %q, %q", payload, err, stdout, stderr)
				}
			}
		})
	}
}

func TestHookWorksWithZeroOptions(t *testing.T) {
	u := newUser(t)
	u.ibid("start")
	payload := encode(object{
		"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Bash",
		"tool_response": object{"stdout": text + "\nand again\n" + text},
	})
	// A busy machine may miss the default deadline.
	var reply []byte
	for range 10 {
		var err error
		reply, err = claudecode.Hook(t.Context(), strings.NewReader(payload), client.Options{Home: u.ibidHome})
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(reply), "[ibid ") {
			u.wantAll(u.ibid("report", "--json"), `"claude-code"`)
			return
		}
		time.Sleep(client.DefaultTimeout)
	}
	t.Errorf("nothing was folded: %s", reply)
}
