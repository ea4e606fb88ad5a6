//go:build hosts

package opencode_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

type object = map[string]any

const (
	provider = "anthropic"
	model    = "claude-opus-5-5"
	// keptTokens is how much of the history a compaction keeps.
	keptTokens = 100
)

// server is one "opencode serve", which its terminal interface also talks to. All scenarios
// share it, since it is slow to start.
type server struct {
	*hosttest.World
	program, url string
	stop         func()
}

func newServer(t *testing.T) *server {
	s := &server{World: hosttest.NewWorld(t), program: hosttest.Cache(t, "opencode", "opencode")}
	s.Ibid(t, "install", "opencode")
	folder := filepath.Join(s.UserHome, ".config", "opencode")
	// Without these the host would try to install its package for plugins' authors.
	must(t, os.Mkdir(filepath.Join(folder, "node_modules"), 0o700))
	installed := object{"dependencies": object{"@opencode-ai/plugin": "*"}}
	files := map[string]object{
		"package.json":      installed,
		"package-lock.json": {"packages": object{"": installed}},
		"opencode.json": {
			"model":      provider + "/" + model,
			"provider":   object{provider: object{"options": object{"baseURL": s.ModelURL + "/v1"}}},
			"compaction": object{"prune": true, "preserve_recent_tokens": keptTokens},
			"snapshot":   false,
		},
	}
	for name, content := range files {
		data, err := json.Marshal(content)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	s.start(t)
	t.Cleanup(func() { s.stop() })
	return s
}

var listening = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

func (s *server) start(t *testing.T) {
	command := s.Command(s.program, "serve", "--hostname", "127.0.0.1", "--port", "0")
	command.Env = append(command.Env, "ANTHROPIC_API_KEY=dummy")
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE", "CLAUDE_CODE"} {
		command.Env = append(command.Env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	s.stop = sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	for lines := bufio.NewScanner(output); lines.Scan(); {
		s.url = listening.FindString(lines.Text())
		if s.url != "" {
			return
		}
	}
	t.Fatal("OpenCode ended before it listened")
}

// call sends a request, which is a GET if it has no body. It decodes the answer unless into is nil.
func (s *server) call(t *testing.T, path string, body object, into any) {
	t.Helper()
	method, content := http.MethodGet, io.Reader(nil)
	if body != nil {
		data, err := json.Marshal(body)
		must(t, err)
		method, content = http.MethodPost, bytes.NewReader(data)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, content)
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s: %s", path, response.Status, answer)
	}
	if into != nil {
		must(t, json.Unmarshal(answer, into))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (*server) Traits() hosttest.Traits {
	isForTitle := func(r *hosttest.Request) bool { return r.Has("You are a title generator") }
	return hosttest.Traits{
		Name: "OpenCode", Install: "opencode", RestoresOrphans: true, HidesExitStatus: true,
		UsageGaps: hosttest.UsageGaps{Hides: isForTitle, HidesHourWrites: hosttest.AllRequests},
	}
}

func (*server) Read(path string) hosttest.Call {
	return hosttest.Call{Tool: "read", Args: object{"filePath": path}}
}

func (*server) Shell(command string) hosttest.Call {
	return hosttest.Call{Tool: "bash", Args: object{"command": command, "description": "Run it"}}
}

func (*server) Write(path, text string) hosttest.Call {
	return hosttest.Call{Tool: "write", Args: object{"filePath": path, "content": text}}
}

func (*server) Edit(path, old, replacement string) hosttest.Call {
	return hosttest.Call{Tool: "edit", Args: object{"filePath": path, "oldString": old, "newString": replacement}}
}

func (*server) Expand(id string) hosttest.Call {
	return hosttest.Call{Tool: "ibid_expand", Args: object{"id": id}}
}

func (*server) Delegate(prompt string) hosttest.Call { return task("general", prompt) }

func task(agent, prompt string) hosttest.Call {
	return hosttest.Call{Tool: "task", Args: object{"description": "Help", "prompt": prompt, "subagent_type": agent}}
}

// Open gives a session no title, so the host asks the model for one, past the hook on the messages.
func (s *server) Open(t *testing.T, _ hosttest.Options) hosttest.Session {
	opened := &session{server: s}
	s.call(t, "/session", object{}, opened)
	return opened
}

type session struct {
	*server `json:"-"`
	ID      string
}

type message struct {
	Info struct {
		ID, Role string
		Error    any
	}
	Parts []struct {
		State struct{ Time struct{ Compacted int64 } }
	}
}

func (s *session) path(action string) string { return "/session/" + s.ID + "/" + action }

func (s *session) messages(t *testing.T) (all []message) {
	s.call(t, s.path("message"), nil, &all)
	return all
}

func (s *session) Say(t *testing.T, prompt string) {
	var answer message
	s.call(t, s.path("message"), object{"parts": []object{{"type": "text", "text": prompt}}}, &answer)
	if answer.Info.Error != nil {
		t.Fatalf("the turn failed: %v", answer.Info.Error)
	}
}

func (s *session) Compact(t *testing.T) {
	s.Say(t, strings.Repeat("pad ", keptTokens)+s.Model.Script().Prompt)
	s.call(t, s.path("summarize"), object{"providerID": provider, "modelID": model}, nil)
}

func (s *session) Rewind(t *testing.T) {
	for _, m := range slices.Backward(s.messages(t)) {
		if m.Info.Role == "user" {
			s.call(t, s.path("revert"), object{"messageID": m.Info.ID}, nil)
			return
		}
	}
	t.Fatal("there is no turn to rewind")
}

func (s *session) Fork(t *testing.T) { s.call(t, s.path("fork"), object{}, s) }

func (s *session) Resume(t *testing.T) {
	s.stop()
	s.start(t)
}
