//go:build hosts

package gemini_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

type object = map[string]any

// quiet names no login.
const quiet = `{
  "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
  "privacy": { "usageStatisticsEnabled": false },
  "telemetry": { "enabled": false },
  "model": { "disableLoopDetection": true },
  "tools": { "useRipgrep": false }
}
`

// driver works Gemini CLI under "ibid run", with a process for each turn.
type driver struct {
	*hosttest.World
	hosttest.Session // only Say is used

	program    string
	variables  []string
	inTerminal bool
	resumes    bool
}

func newDriver(t *testing.T, variables ...string) *driver {
	d := &driver{World: hosttest.NewWorld(t), program: hosttest.Cache(t, "gemini", "node_modules", ".bin", "gemini")}
	d.variables = append(variables, "GEMINI_CLI_TRUST_WORKSPACE=true")
	d.configure(t, "settings.json", quiet)
	d.configure(t, ".env", fmt.Sprintf(`GOOGLE_GEMINI_BASE_URL=%[1]s/gateway
GOOGLE_VERTEX_BASE_URL=%[1]s/unused
CODE_ASSIST_ENDPOINT=%[1]s/unused
`, d.ModelURL))
	return d
}

func (d *driver) config(name string) string { return filepath.Join(d.UserHome, ".gemini", name) }

func (d *driver) configure(t *testing.T, name, text string) {
	if err := os.MkdirAll(d.config(""), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(d.config(name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (*driver) Traits() hosttest.Traits { return hosttest.Traits{RestoresOrphans: true} }

func (d *driver) Open(*testing.T, hosttest.Options) hosttest.Session { return d }

func (d *driver) Say(t *testing.T, prompt string) {
	args := []string{"--yolo", "-m", "gemini-3.1-pro-preview"}
	if d.inTerminal {
		// The host's launcher would not pass on the signal that ends it.
		variables := append(d.variables, "GEMINI_CLI_NO_RELAUNCH=true")
		d.RelayInTerminal(t, variables, d.program, append(args, "-i", prompt)...)
		return
	}
	args = append(args, "-p", prompt)
	if d.resumes {
		args = append(args, "--resume", "latest")
	}
	d.resumes = true
	d.Relay(t, d.variables, d.program, args...)
}

func (*driver) Read(path string) hosttest.Call {
	return hosttest.Call{Tool: "read_file", Args: object{"file_path": path}}
}

func (*driver) Shell(command string) hosttest.Call {
	return hosttest.Call{Tool: "run_shell_command", Args: object{"command": command}}
}

func (*driver) Write(path, text string) hosttest.Call {
	return hosttest.Call{Tool: "write_file", Args: object{"file_path": path, "content": text}}
}

func (*driver) Edit(path, old, replacement string) hosttest.Call {
	args := object{"file_path": path, "instruction": "Change a line.", "old_string": old, "new_string": replacement}
	return hosttest.Call{Tool: "replace", Args: args}
}

func (*driver) Expand(id string) hosttest.Call {
	return hosttest.Call{Tool: "mcp_ibid_ibid_expand", Args: object{"id": id}}
}

func (*driver) Delegate(prompt string) hosttest.Call {
	return hosttest.Call{Tool: "invoke_agent", Args: object{"agent_name": "generalist", "prompt": prompt}}
}
