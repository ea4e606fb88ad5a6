//go:build hosts

package pi_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

type object = map[string]any

// keptTokens is how much of the history a compaction keeps. pi counts four characters as a token.
const keptTokens = 1200

// agent is one pi in RPC mode. All scenarios share it, since it is slow to start.
type agent struct {
	*hosttest.World
	program string
	input   io.Writer
	output  *json.Decoder
	stop    func()
}

func newAgent(t *testing.T) *agent {
	a := &agent{World: hosttest.NewWorld(t), program: hosttest.Cache(t, "pi", "node_modules", ".bin", "pi")}
	a.Ibid(t, "install", "pi")
	files := map[string]object{
		"models.json":   {"providers": object{"anthropic": object{"baseUrl": a.ModelURL}}},
		"settings.json": {"enableInstallTelemetry": false, "compaction": object{"keepRecentTokens": keptTokens}},
	}
	for name, content := range files {
		data, err := json.Marshal(content)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(a.UserHome, ".pi", "agent", name), data, 0o600))
	}
	a.start(t)
	t.Cleanup(func() { a.stop() })
	return a
}

func (a *agent) start(t *testing.T, args ...string) {
	commands, err := filepath.Abs(filepath.Join("test", "commands.js"))
	must(t, err)
	args = append([]string{"--mode", "rpc", "--model", "anthropic/claude-opus-5-5", "-e", commands}, args...)
	command := a.Command(a.program, args...)
	command.Env = append(command.Env,
		"ANTHROPIC_API_KEY=dummy", "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0")
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	must(t, err)
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	a.input, a.output = input, json.NewDecoder(output)
	a.stop = sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
}

// record is a response or an event.
type record struct {
	Type    string
	Success bool
	Error   any
	Data    struct {
		Disposition, SessionFile string
		Messages                 []struct{ EntryID string }
	}
}

func (a *agent) await(t *testing.T, kind string) record {
	t.Helper()
	for {
		var next record
		must(t, a.output.Decode(&next))
		if next.Type == "extension_error" {
			t.Errorf("the extension threw: %v", next.Error)
		}
		if next.Type == kind {
			return next
		}
	}
}

func (a *agent) call(t *testing.T, command object) record {
	t.Helper()
	must(t, json.NewEncoder(a.input).Encode(command))
	response := a.await(t, "response")
	if !response.Success {
		t.Fatalf("%v: %v", command["type"], response.Error)
	}
	return response
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (*agent) Traits() hosttest.Traits {
	return hosttest.Traits{Name: "pi", Install: "pi", RestoresOrphans: true, Impossible: map[string]string{
		"sub-agent": "pi has no tool that starts one",
	}}
}

func (*agent) Read(path string) hosttest.Call {
	return hosttest.Call{Tool: "read", Args: object{"path": path}}
}

func (*agent) Shell(command string) hosttest.Call {
	return hosttest.Call{Tool: "bash", Args: object{"command": command}}
}

func (*agent) Write(path, text string) hosttest.Call {
	return hosttest.Call{Tool: "write", Args: object{"path": path, "content": text}}
}

func (*agent) Edit(path, old, replacement string) hosttest.Call {
	edits := []object{{"oldText": old, "newText": replacement}}
	return hosttest.Call{Tool: "edit", Args: object{"path": path, "edits": edits}}
}

func (*agent) Expand(id string) hosttest.Call {
	return hosttest.Call{Tool: "ibid_expand", Args: object{"id": id}}
}

func (*agent) Delegate(string) hosttest.Call { panic("pi has no sub-agents") }

func (a *agent) Open(t *testing.T, _ hosttest.Options) hosttest.Session {
	a.call(t, object{"type": "new_session"})
	return a
}

func (a *agent) Say(t *testing.T, prompt string) {
	if a.call(t, object{"type": "prompt", "message": prompt}).Data.Disposition != "handled" {
		a.await(t, "agent_settled")
	}
}

func padding(tokens int) string { return strings.Repeat("pad ", tokens) }

func (a *agent) Compact(t *testing.T) {
	a.Say(t, padding(keptTokens)+a.Model.Script().Prompt)
	a.call(t, object{"type": "compact"})
}

func (a *agent) Rewind(t *testing.T) {
	prompts := a.call(t, object{"type": "get_fork_messages"}).Data.Messages
	a.call(t, object{"type": "fork", "entryId": prompts[len(prompts)-1].EntryID})
}

func (a *agent) Fork(t *testing.T) { a.call(t, object{"type": "clone"}) }

func (a *agent) Resume(t *testing.T) {
	file := a.call(t, object{"type": "get_state"}).Data.SessionFile
	a.stop()
	a.start(t, "--session", file)
}
