//go:build hosts

package codex_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

type object = map[string]any

const (
	// scriptModel writes scripts for one tool, and functionModel calls each tool by itself.
	scriptModel   = "gpt-6.1-sol"
	functionModel = "gpt-5.5"

	quiet = `check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
`
)

// driver works Codex under "ibid run", with a process for each turn.
type driver struct {
	*hosttest.World
	hosttest.Session // only Say and Resume are used

	program, model string
	variables      []string
	// before and after are the user's own arguments, around the subcommand.
	before, after []string
	// printsObjects makes a script print all that a tool returns, which gives one line of JSON.
	printsObjects bool
	inTerminal    bool
	resumes       bool
}

func newDriver(t *testing.T, model string) *driver {
	d := &driver{World: hosttest.NewWorld(t), model: model, variables: []string{"CODEX_API_KEY=dummy"}}
	pattern := filepath.Join(hosttest.Cache(t, "codex"), "node_modules/@openai/codex-linux-*/vendor/*/bin/codex")
	programs, _ := filepath.Glob(pattern)
	if len(programs) == 0 {
		t.Fatal("Codex is not in the cache")
	}
	d.program = programs[0]
	return d
}

func (d *driver) configure(t *testing.T, name, text string) (path string) {
	path = filepath.Join(d.UserHome, ".codex", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (*driver) Traits() hosttest.Traits { return hosttest.Traits{RestoresOrphans: true} }

func (d *driver) Open(*testing.T, hosttest.Options) hosttest.Session { return d }

// Resume has nothing to do, since each turn is a new process.
func (*driver) Resume(*testing.T) {}

func (d *driver) Say(t *testing.T, prompt string) {
	if d.inTerminal {
		d.configure(t, "auth.json", `{"auth_mode": "apikey", "OPENAI_API_KEY": "dummy"}`)
		args := append(d.before, "-s", "danger-full-access", "-m", d.model, prompt)
		d.RelayInTerminal(t, nil, d.program, args...)
		return
	}
	args := append(d.before, "exec", "--skip-git-repo-check", "-s", "danger-full-access", "-m", d.model)
	if d.resumes {
		args = append(args, "resume", "--last")
	}
	d.resumes = true
	args = append(args, d.after...)
	d.Relay(t, d.variables, d.program, append(args, prompt)...)
}

func script(format string, argument any) hosttest.Call {
	encoded, _ := json.Marshal(argument)
	return hosttest.Call{Tool: "exec", Input: fmt.Sprintf(format, encoded)}
}

func (d *driver) Read(path string) hosttest.Call { return d.Shell("cat " + path) }

func (d *driver) Shell(command string) hosttest.Call {
	args := object{"cmd": command, "login": false}
	switch {
	case d.model == functionModel:
		return hosttest.Call{Tool: "exec_command", Args: args}
	case d.printsObjects || strings.Contains(command, "exit 3"):
		return script("text(await tools.exec_command(%s))", args)
	}
	return script("text((await tools.exec_command(%s)).output)", args)
}

func (d *driver) patch(changes string) hosttest.Call {
	patch := "*** Begin Patch\n" + changes + "*** End Patch\n"
	if d.model == functionModel {
		return hosttest.Call{Tool: "apply_patch", Input: patch}
	}
	return script("text(await tools.apply_patch(%s))", patch)
}

func (d *driver) Write(path, line string) hosttest.Call {
	return d.patch("*** Add File: " + path + "\n+" + line)
}

func (d *driver) Edit(path, old, replacement string) hosttest.Call {
	return d.patch("*** Update File: " + path + "\n@@\n-" + old + "\n+" + replacement + "\n")
}

func (d *driver) Expand(id string) hosttest.Call {
	if d.model == functionModel {
		return hosttest.Call{Tool: "mcp__ibid.ibid_expand", Args: object{"id": id}}
	}
	return script("text((await tools.mcp__ibid__ibid_expand(%s)).content[0].text)", object{"id": id})
}

func (*driver) Delegate(prompt string) hosttest.Call {
	args := object{"task_name": "fresh", "message": prompt, "fork_turns": "none"}
	return hosttest.Call{Tool: "collaboration.spawn_agent", Args: args}
}
