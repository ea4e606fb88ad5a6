package claudecode_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/testing/testbinary"
)

// user runs the real program with a home of its own.
type user struct {
	*testing.T
	binary, home, ibidHome string
	env                    []string
	calls                  int
	// common goes into every payload.
	common object
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return &user{
		T: t, binary: testbinary.Path(t), home: t.TempDir(), ibidHome: testbinary.Home(t),
		common: object{"session_id": "s", "prompt_id": "p1"},
	}
}

func (u *user) config(name ...string) string {
	return filepath.Join(u.home, ".claude", filepath.Join(name...))
}

func (u *user) run(input string, args ...string) (stdout, stderr string, err error) {
	command := exec.Command(u.binary, args...)
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + u.home, "IBID_HOME=" + u.ibidHome, "IBID_TIMEOUT_MS=60000"}, u.env...)
	var errors strings.Builder
	command.Dir, command.Stdin, command.Stderr = u.home, strings.NewReader(input), &errors
	out, err := command.Output()
	return string(out), errors.String(), err
}

func (u *user) ibid(args ...string) string {
	u.Helper()
	stdout, stderr, err := u.run("", args...)
	if err != nil {
		u.Fatalf("ibid %v: %v\n%s%s", args, err, stdout, stderr)
	}
	return stdout
}

// hook returns the reply's hookSpecificOutput, or else the reply.
func (u *user) hook(event string, payload object) (reply object) {
	u.Helper()
	payload["hook_event_name"] = event
	for key, value := range u.common {
		payload[key] = value
	}
	stdout, stderr, err := u.run(encode(payload), "hook", "claude-code")
	if err != nil || stderr != "" || json.Unmarshal([]byte(stdout), &reply) != nil {
		u.Fatalf("%s: %v\n%s%s", event, err, stdout, stderr)
	}
	if specific, ok := reply["hookSpecificOutput"].(object); ok && specific["hookEventName"] == event {
		return specific
	}
	return reply
}

// post makes a new call, and returns its replacement or nil.
func (u *user) post(tool string, response any) any {
	u.Helper()
	u.calls++
	return u.hook("PostToolUse", u.lastCall(tool, response))["updatedToolOutput"]
}

func (u *user) lastCall(tool string, response any) object {
	id := fmt.Sprint("call", u.calls)
	return object{"tool_name": tool, "tool_use_id": id, "tool_input": object{"command": id}, "tool_response": response}
}

// deliver says what the model got for the last call.
func (u *user) deliver(tool string, content any) {
	u.Helper()
	u.hook("PostToolBatch", object{"tool_calls": []object{u.lastCall(tool, content)}})
}

// shell takes a command's output all the way to the model, and returns what that got.
func (u *user) shell(text string) string {
	u.Helper()
	if replaced, ok := u.post("Bash", object{"stdout": text, "stderr": ""}).(object); ok {
		text = replaced["stdout"].(string)
	}
	u.deliver("Bash", text)
	return text
}

func (u *user) wantFolded(text string) (id string) {
	u.Helper()
	got := u.shell(text)
	ids := dedup.MarkerIDs(got)
	if len(ids) == 0 {
		u.Fatalf("not folded: %.200s", got)
	}
	return ids[0]
}

func (u *user) wantWhole(text string) {
	u.Helper()
	if got := u.shell(text); got != text {
		u.Fatalf("not whole: %.300s", got)
	}
}

func (u *user) wantAll(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}

// breakService stops the service and keeps the hook from starting it.
func (u *user) breakService() (mend func()) {
	u.ibid("stop")
	u.env = append(u.env, "IBID_BIN="+filepath.Join(u.home, "absent"))
	return func() { u.env = u.env[:len(u.env)-1] }
}

func lines(name string, count int) string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprintf("%s has a line numbered %d, with some words to give it length", name, i*37)
	}
	return strings.Join(all, "\n")
}
