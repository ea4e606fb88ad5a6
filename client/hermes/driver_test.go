//go:build hosts

package hermes

import (
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

var (
	otherPython = flag.String("python", "", "a Python with another Hermes installed, in place of the pinned one")
	apiMode     = flag.String("api-mode", "chat_completions", "or anthropic_messages")
	keepHome    = flag.String("keep", "", "copy Hermes's home to this new folder afterwards")
)

// window is near the smallest that Hermes accepts, so that it spills a result that
// its terminal tool lets through.
const window = 65536

// Both rivals are always on. Hermes loads plugins in the order of their folders.
const hermesConfig = `model: {provider: custom, default: mock, base_url: %q, api_key: dummy, api_mode: %s, context_length: %d}
plugins: {enabled: [a-before, z-after]}
compression: {protect_first_n: 0, protect_last_n: 2}
security: {tirith_enabled: false, allow_lazy_installs: false}
model_catalog: {enabled: false}
curator: {enabled: false}
skills: {creation_nudge_interval: 0}
memory: {nudge_interval: 0}
`

// driver keeps every conversation in one process of test/serve.py.
type driver struct {
	*hosttest.World
	folder  folder
	tests   string
	log     *os.File
	process *exec.Cmd
	input   io.WriteCloser
	output  *json.Decoder
}

func newDriver(t *testing.T) *driver {
	d := &driver{World: hosttest.NewWorld(t)}
	d.folder = folder(filepath.Join(d.UserHome, ".hermes"))
	url := d.ModelURL
	if *apiMode == "chat_completions" {
		url += "/v1"
	}
	write(t, d.folder.config(), fmt.Sprintf(hermesConfig, url, *apiMode, window))
	// A fresh catalogue keeps Hermes from trying to download one.
	write(t, d.folder.path("models_dev_cache.json"), `{"none": {"models": {}}}`)
	rival, err := os.ReadFile("test/rival.py")
	check(t, err)
	for _, name := range []string{"a-before", "z-after"} {
		write(t, d.folder.path("plugins", name, "plugin.yaml"), "name: "+name+"\n")
		write(t, d.folder.path("plugins", name, "__init__.py"), string(rival))
	}
	// Where doctor looks for Hermes's own Python.
	python := filepath.Join(d.folder.source(), "venv", "bin", "python")
	check(t, os.MkdirAll(filepath.Dir(python), 0o700))
	check(t, os.Symlink(d.python(t), python))
	d.Ibid(t, "install", "hermes")

	d.tests, err = filepath.Abs("test")
	check(t, err)
	d.log, err = os.Create(filepath.Join(d.UserHome, "hermes.log"))
	check(t, err)
	d.start(t)
	t.Cleanup(func() {
		d.stop()
		if log, _ := os.ReadFile(d.log.Name()); t.Failed() {
			t.Logf("Hermes's output ends:\n%s", log[max(0, len(log)-3000):])
		}
		if *keepHome != "" {
			check(t, os.CopyFS(*keepHome, os.DirFS(string(d.folder))))
		}
	})
	return d
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d *driver) python(t *testing.T) string {
	if *otherPython != "" {
		return *otherPython
	}
	return hosttest.Cache(t, "hermes", "venv", "bin", "python")
}

func (d *driver) start(t *testing.T) {
	d.process = d.Command(d.python(t), filepath.Join(d.tests, "serve.py"))
	// The plugin must find ibid by what the installation left.
	d.process.Env = append(d.process.Env, "IBID_HOME=")
	d.process.Stderr = d.log
	output, err := d.process.StdoutPipe()
	check(t, err)
	d.output = json.NewDecoder(output)
	d.input, err = d.process.StdinPipe()
	check(t, err)
	check(t, d.process.Start())
	// Wait until the plugins have loaded, since a test may change their files.
	d.run(t, [][]string{}...)
}

func (d *driver) stop() {
	d.input.Close()
	defer d.killAfter(20 * time.Second).Stop()
	_ = d.process.Wait() // it may have been killed
}

func (d *driver) killAfter(wait time.Duration) *time.Timer {
	process := d.process.Process
	return time.AfterFunc(wait, func() { _ = process.Kill() })
}

// run carries out commands at once. Each is a session, a method and its arguments.
func (d *driver) run(t *testing.T, commands ...[]string) {
	t.Helper()
	defer d.killAfter(3 * time.Minute).Stop()
	check(t, json.NewEncoder(d.input).Encode(commands))
	var failure string
	check(t, d.output.Decode(&failure))
	if failure != "" {
		t.Fatal(failure)
	}
}

func call(tool string, pairs ...string) hosttest.Call {
	args := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	return hosttest.Call{Tool: tool, Args: args}
}

func (*driver) Read(path string) hosttest.Call     { return call("read_file", "path", path) }
func (*driver) Shell(command string) hosttest.Call { return call("terminal", "command", command) }
func (*driver) Expand(id string) hosttest.Call     { return call("ibid_expand", "id", id) }
func (*driver) Delegate(goal string) hosttest.Call { return call("delegate_task", "goal", goal) }

func (*driver) Write(path, text string) hosttest.Call {
	return call("write_file", "path", path, "content", text)
}

func (*driver) Edit(path, old, replacement string) hosttest.Call {
	return call("patch", "path", path, "old_string", old, "new_string", replacement)
}

func (*driver) Traits() hosttest.Traits {
	traits := hosttest.Traits{Name: "Hermes", Install: "hermes", RestoresOrphans: true, Impossible: map[string]string{
		"tool swapped": "no hook can change a call's tool",
	}}
	traits.UsageGaps.Hides = hosttest.SideRequests
	return traits
}

func (d *driver) Open(*testing.T, hosttest.Options) hosttest.Session {
	return &session{driver: d, id: rand.Text()}
}

type session struct {
	*driver
	id string
}

func (s *session) do(t *testing.T, command ...string) {
	t.Helper()
	s.run(t, append([]string{s.id}, command...))
}

func (s *session) Say(t *testing.T, prompt string) { s.do(t, "say", prompt) }
func (s *session) Rewind(t *testing.T)             { s.do(t, "rewind") }

// pad pushes all that came before out of the tail that a compaction keeps.
func (s *session) pad(t *testing.T) {
	s.Say(t, strings.Repeat("Some padding. ", window/12)+s.Model.Script().Prompt)
}

func (s *session) Compact(t *testing.T) {
	s.pad(t)
	for range 2 {
		s.Say(t, s.Model.Script().Prompt)
	}
	s.do(t, "compact")
}

func (s *session) Resume(t *testing.T) {
	s.stop()
	s.start(t)
}
