//go:build hosts

package strands_test

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/internal/text/marker"
)

type object = map[string]any

// driver runs test/agent.mts, with config added to what every conversation needs.
type driver struct {
	world  *hosttest.World
	config object
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	w := hosttest.NewWorld(t)
	hosttest.Run(t, w, driver{world: w})
}

func (driver) Traits() hosttest.Traits {
	return hosttest.Traits{
		Name: "Strands", RestoresOrphans: true, ChangesStatus: true,
		UsageGaps: hosttest.UsageGaps{Hides: hosttest.SideRequests, HidesHourWrites: hosttest.AllRequests},
	}
}

func (driver) Read(path string) hosttest.Call {
	return hosttest.Call{Tool: "fileEditor", Args: object{"command": "view", "path": path}}
}

func (driver) Shell(command string) hosttest.Call {
	return hosttest.Call{Tool: "shell", Args: object{"command": command}}
}

func (driver) Write(path, text string) hosttest.Call {
	return hosttest.Call{Tool: "fileEditor", Args: object{"command": "create", "path": path, "file_text": text}}
}

func (driver) Edit(path, old, replacement string) hosttest.Call {
	return hosttest.Call{Tool: "fileEditor", Args: object{"command": "str_replace", "path": path, "old_str": old, "new_str": replacement}}
}

func (driver) Expand(id string) hosttest.Call {
	return hosttest.Call{Tool: marker.ExpandTool, Args: object{"id": id}}
}

func (driver) Delegate(prompt string) hosttest.Call {
	return hosttest.Call{Tool: "helper", Args: object{"input": prompt}}
}

func (d driver) Open(t *testing.T, options hosttest.Options) hosttest.Session {
	config := object{
		"modelURL": d.world.ModelURL, "session": "s-" + randomName(), "folder": t.TempDir(),
		"rival": options.Rival, "secret": options.Rival.Secret(), "mask": hosttest.RivalMask,
	}
	if options.Scenario == "oversized result" {
		config["contextManager"] = "auto" // by default, nothing is too large
	}
	maps.Copy(config, d.config)
	s := &session{world: d.world, config: config}
	s.start(t)
	t.Cleanup(func() { s.stop(t) })
	return s
}

func randomName() string { return strings.ToLower(rand.Text()) }

type session struct {
	world   *hosttest.World
	config  object
	process *exec.Cmd
	input   io.WriteCloser
	output  *json.Decoder
	// answer is what the application got from its last invocation.
	answer string
}

func (s *session) start(t *testing.T) {
	t.Helper()
	config, err := json.Marshal(s.config)
	must(t, err)
	s.process = s.world.Command("node", hosttest.Cache(t, "strands", "app", "agent.mts"), string(config))
	s.process.Env = append(s.process.Env, "IBID_BIN="+s.world.Binary, "NODE_COMPILE_CACHE="+filepath.Join(hosttest.Cache(t, "strands"), "compiled"))
	s.process.Stderr = os.Stderr
	s.input, err = s.process.StdinPipe()
	must(t, err)
	output, err := s.process.StdoutPipe()
	must(t, err)
	s.output = json.NewDecoder(output)
	must(t, s.process.Start())
}

func (s *session) stop(t *testing.T) {
	s.input.Close()
	if err := s.process.Wait(); err != nil {
		t.Errorf("the application: %v", err)
	}
}

func (s *session) run(t *testing.T, command, argument string) {
	t.Helper()
	must(t, json.NewEncoder(s.input).Encode(object{"command": command, "argument": argument}))
	must(t, s.output.Decode(&s.answer))
}

func (s *session) Say(t *testing.T, prompt string) { s.run(t, "say", prompt) }
func (s *session) Compact(t *testing.T)            { s.run(t, "compact", "") }
func (s *session) Rewind(t *testing.T)             { s.run(t, "trim", "") }

func (s *session) Resume(t *testing.T) {
	s.stop(t)
	s.start(t)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
