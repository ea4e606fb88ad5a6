//go:build hosts

package codex_test

import (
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

	wantUpstream(t, s, "/gateway/v1/responses")
	if after, _ := os.ReadFile(path); !strings.HasPrefix(string(after), config) || strings.Contains(string(after), "ibid") {
		t.Errorf("the config has become:\n%s", after)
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
	wantUpstream(t, s, "/mine/responses")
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
	wantUpstream(t, s, "/flag/responses")
	if _, err := os.Stat(trace); err == nil {
		t.Error("Codex ran a hook that the user has not trusted")
	}
	if _, err := os.Stat(d.IbidHome.Store()); err == nil {
		t.Error("a local service was started")
	}
}

func wantUpstream(t *testing.T, s *hosttest.Scene, path string) {
	for _, request := range s.Requests() {
		if login := request.Header.Get("Authorization"); request.Path != path || login != "Bearer dummy" {
			t.Fatalf("a request came to %s with %q, want %s", request.Path, login, path)
		}
	}
}
