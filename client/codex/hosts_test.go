//go:build hosts

package codex_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

// nearlyFull is a usage at which Codex compacts.
const nearlyFull = 265_000

// untilDone holds the parent back, since Codex runs a sub-agent beside it.
func untilDone(d *driver) func(*hosttest.Script) []hosttest.Step {
	return func(child *hosttest.Script) []hosttest.Step {
		wait := func() {
			select {
			case <-child.Done:
			case <-time.After(time.Minute):
			}
		}
		return []hosttest.Step{hosttest.After(wait, hosttest.Do(new(d.Shell("true"))))}
	}
}

// fork starts a sub-agent with a copy of its parent's history, whose markers must go as they did.
func fork(s *hosttest.Scene, d *driver, f hosttest.File) hosttest.Act {
	again := s.Cat(f, 50)
	child := s.Model.Script(hosttest.Do(again))
	spawn := &hosttest.Call{Tool: "collaboration.spawn_agent", Args: object{"task_name": "copy", "message": child.Prompt}}
	steps := append([]hosttest.Step{hosttest.Do(spawn)}, untilDone(d)(child)...)
	return hosttest.Act{Name: "forked sub-agent", Steps: steps, Check: func() { s.WantFolded(again, f) }}
}

func compaction(s *hosttest.Scene, f hosttest.File) hosttest.Act {
	act := s.Loss("compaction", f)
	fill := hosttest.Reporting(nearlyFull, hosttest.Do(new(s.Shell("true"))))
	act.Steps = append([]hosttest.Step{fill}, act.Steps...)
	return act
}

func TestCodeMode(t *testing.T) {
	d := newDriver(t, scriptModel)
	config := quiet + fmt.Sprintf("openai_base_url = %q\n", d.ModelURL+"/gateway/v1")
	path := d.configure(t, "config.toml", config)
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})

	reread, f := s.Reread()
	d.printsObjects = true
	asJSON := s.Repeat("a result printed as JSON", f, 2)
	d.printsObjects = false
	s.Play(reread, asJSON, s.EditThenReread(), s.FailTwice(), s.WaysBack(f), s.CopyMarker(f),
		s.SubAgent(f, untilDone(d)), fork(s, d, f), s.KillService(f))
	s.Ibid(t, "stop")
	s.Play(s.Repeat("resume", f, 3), compaction(s, f))
	s.WantExtensions(0)

	s.WantUpstream("/gateway/v1/responses", "Authorization", "Bearer dummy")
	if after, _ := os.ReadFile(path); !strings.HasPrefix(string(after), config) || strings.Contains(string(after), "ibid") {
		t.Errorf("the config has become:\n%s", after)
	}
}

func TestUsage(t *testing.T) {
	d := newDriver(t, scriptModel)
	d.configure(t, "config.toml", quiet+fmt.Sprintf("openai_base_url = %q\n", d.ModelURL))
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})
	check := s.Itemise()
	reread, f := s.Reread()
	s.Play(reread, s.SubAgent(f, untilDone(d)))
	check()
}

func TestRetiring(t *testing.T) {
	for _, model := range []string{scriptModel, functionModel} {
		d := newDriver(t, model)
		d.configure(t, "config.toml", quiet+fmt.Sprintf("openai_base_url = %q\n", d.ModelURL))
		t.Run(model, func(t *testing.T) { hosttest.NewScene(t, d.World, d, hosttest.Options{}).Retiring() })
	}
}

// The provider is the user's own here, in a profile, and the user gives -c after the subcommand.
func TestFunctionCalls(t *testing.T) {
	d := newDriver(t, functionModel)
	d.configure(t, "config.toml", quiet)
	d.configure(t, "work.config.toml", fmt.Sprintf(`model_provider = "mine"
model_providers.mine = { name = "OpenAI", base_url = %q, env_key = "CODEX_API_KEY" }
`, d.ModelURL+"/mine"))
	d.before = []string{"-p", "work"}
	d.after = []string{"-c", "model_reasoning_effort=low"}
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})

	reread, f := s.Reread()
	s.Play(reread, s.EditThenReread(), s.FailTwice(), s.WaysBack(f), s.CopyMarker(f), s.KillService(f))
	s.Play(s.Repeat("resume", f, 3), compaction(s, f))
	s.WantExtensions(0)
	s.WantUpstream("/mine/responses", "Authorization", "Bearer dummy")
}

// The upstream is in a flag here, the service is a shared one, and the user has a hook that is not trusted.
func TestSharedServiceAndAnUntrustedHook(t *testing.T) {
	d := newDriver(t, scriptModel)
	trace := filepath.Join(d.Workspace, "the hook ran")
	d.configure(t, "config.toml", quiet+fmt.Sprintf(
		`hooks.PreToolUse = [{ hooks = [{ type = "command", command = "touch '%s'" }] }]`, trace))
	d.before = []string{"--config=openai_base_url=" + d.ModelURL + "/flag"}
	d.UseShared(t)
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})

	reread, f := s.Reread()
	s.Play(reread, s.WaysBack(f), s.CopyMarker(f))
	s.WantUpstream("/flag/responses", "Authorization", "Bearer dummy")
	if _, err := os.Stat(trace); err == nil {
		t.Error("Codex ran a hook that the user has not trusted")
	}
	if _, err := os.Stat(d.IbidHome.Store()); err == nil {
		t.Error("a local service was started")
	}
}

func TestTerminalUI(t *testing.T) {
	d := newDriver(t, scriptModel)
	d.inTerminal = true
	d.configure(t, "config.toml", quiet+fmt.Sprintf(`openai_base_url = %q
projects.%q.trust_level = "trusted"
`, d.ModelURL, d.Workspace))
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})

	reread, f := s.Reread()
	s.Play(reread, s.WaysBack(f), s.CopyMarker(f))
	s.WantExtensions(0)
}

// chatGPTLogin is made up. Codex reads the claims of its tokens, and checks no signature.
func chatGPTLogin() string {
	claims := `{"exp": 4102444800, "email": "me@example.test",
		"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".dummy"
	return fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": %q, "tokens":
		{"id_token": %[2]q, "access_token": %[2]q, "refresh_token": "dummy", "account_id": "account"}}`,
		time.Now().Format(time.RFC3339), token)
}

// With this login Codex compresses its requests.
func TestChatGPTLogin(t *testing.T) {
	d := newDriver(t, scriptModel)
	d.variables = nil
	d.configure(t, "auth.json", chatGPTLogin())
	d.configure(t, "config.toml", quiet+fmt.Sprintf("openai_base_url = %[1]q\nchatgpt_base_url = %[1]q\n", d.ModelURL))
	s := hosttest.NewScene(t, d.World, d, hosttest.Options{})

	reread, f := s.Reread()
	s.Play(reread, s.WaysBack(f))
	s.WantUpstream("/responses", "ChatGPT-Account-ID", "account")
	// The proxy passes on a request that it does not change as it came.
	if s.Requests()[0].Header.Get("Content-Encoding") != "zstd" {
		t.Error("the request was not compressed, so this proves little")
	}
}
