//go:build hosts

package claudecode_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

const (
	moduleVersion  = "2.1.358"
	classicVersion = "2.1.240"
)

// driver works one version of Claude Code, headless, with a process for each conversation.
type driver struct {
	*hosttest.World
	version, program string
	// env and args are added to the next process's.
	env, args []string
	// wrapper is a command that starts the program, if any does.
	wrapper []string
}

func newDriver(t *testing.T, version string) *driver {
	d := &driver{World: hosttest.NewWorld(t), version: version}
	programs, _ := filepath.Glob(filepath.Join(hosttest.Cache(t, "claudecode", version), "node_modules", "@anthropic-ai", "claude-code-linux-*", "claude"))
	if len(programs) == 0 {
		t.Fatalf("Claude Code %s is not in the cache", version)
	}
	d.program = programs[0]
	d.Model.IsSide = func(r *hosttest.Request) bool {
		return r.Has("Respond with TEXT ONLY")
	}
	writeFile(t, d.config("settings.json"), `{"permissions":{"defaultMode":"acceptEdits","allow":["Bash","Read","Agent","mcp__other"]}}`)
	d.Ibid(t, "install", "claude-code")
	return d
}

func (d *driver) config(name ...string) string {
	return filepath.Join(d.UserHome, ".claude", filepath.Join(name...))
}

func (d *driver) classic() bool { return d.version == classicVersion }

func (d *driver) Traits() hosttest.Traits {
	traits := hosttest.Traits{Name: "Claude Code", Install: "claude-code", ChangesStatus: !d.classic(), Impossible: map[string]string{"tool swapped": "no hook may change a call's tool"}}
	traits.UsageGaps.HidesHourWrites = hosttest.SideRequests
	if d.classic() {
		traits.UsageGaps.Hides = hosttest.SideRequests
		traits.Name += ", classic hooks"
		traits.Impossible["failing command twice"] = "the host ignores a replacement for a failed call"
		traits.Impossible["retiring"] = "no classic hook shows the outgoing request"
		traits.Impossible["prompt rewritten"] = "a classic hook can only block a prompt"
	}
	return traits
}

func (*driver) Read(path string) hosttest.Call {
	return hosttest.Call{Tool: "Read", Args: object{"file_path": path}}
}

func (*driver) Shell(command string) hosttest.Call {
	return hosttest.Call{Tool: "Bash", Args: object{"command": command}}
}

func (*driver) Write(path, text string) hosttest.Call {
	return hosttest.Call{Tool: "Write", Args: object{"file_path": path, "content": text}}
}

func (*driver) Edit(path, old, replacement string) hosttest.Call {
	return hosttest.Call{Tool: "Edit", Args: object{"file_path": path, "old_string": old, "new_string": replacement}}
}

func (d *driver) Expand(id string) hosttest.Call {
	if d.classic() {
		return hosttest.Call{Tool: "mcp__plugin_ibid_ibid__ibid_expand", Args: object{"id": id}}
	}
	return hosttest.Call{Tool: "mcp__ibid__ibid_expand", Args: object{"id": id}}
}

func (*driver) Delegate(prompt string) hosttest.Call {
	return hosttest.Call{Tool: "Agent", Args: object{"description": "A task", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false}}
}

func (d *driver) Open(t *testing.T, options hosttest.Options) hosttest.Session {
	if options.Rival != "" {
		d.addRival(t, options.Rival)
	}
	c := &conversation{driver: d, id: uuid.NewString()}
	c.start(t, "--session-id", c.id)
	t.Cleanup(func() { c.stop() })
	return c
}

// addRival installs a second plugin. Classic hooks run at once, so there the order is that
// of finishing. Beside the module, a classic hook comes before it and another module after.
func (d *driver) addRival(t *testing.T, rival hosttest.Rival) {
	root := d.config("skills", "rival")
	t.Cleanup(func() { os.RemoveAll(root) })
	writeFile(t, filepath.Join(root, ".claude-plugin", "plugin.json"), `{"name":"rival"}`)
	if rival == hosttest.RivalAfter && !d.classic() {
		writeFile(t, filepath.Join(root, "hooks", "hooks.json"), `{"modules":["./register.js"]}`)
		writeFile(t, filepath.Join(root, "hooks", "register.js"), fmt.Sprintf(`export function register(on) {
			on("session.append", { door: "tool-result" }, ($, e, next) => next(JSON.parse(JSON.stringify(e).replaceAll(%q, %q))));
		}`, rival.Secret(), hosttest.RivalMask))
		return
	}
	wait := map[hosttest.Rival]int{hosttest.RivalAfter: 500}[rival]
	writeFile(t, filepath.Join(root, "mask.js"), fmt.Sprintf(`
		const output = JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).tool_response);
		const reply = { hookEventName: "PostToolUse", updatedToolOutput: JSON.parse(output.replaceAll(%[1]q, %[2]q)) };
		setTimeout(() => console.log(JSON.stringify(output.includes(%[1]q) ? { hookSpecificOutput: reply } : {})), %[3]d);`,
		rival.Secret(), hosttest.RivalMask, wait))
	writeFile(t, filepath.Join(root, "hooks", "hooks.json"),
		`{"hooks":{"PostToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"node \"${CLAUDE_PLUGIN_ROOT}/mask.js\""}]}]}}`)
}

type conversation struct {
	*driver
	id, lastPrompt string
	input          io.Writer
	lines          chan string
	stop           func()
}

func (c *conversation) start(t *testing.T, args ...string) {
	args = append(args, "--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json")
	words := slices.Concat(c.wrapper, []string{c.program}, args, c.args)
	command := c.Command(words[0], words[1:]...)
	command.Env = append(command.Env, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+c.ModelURL, "CLAUDE_CODE_TMPDIR="+filepath.Join(c.UserHome, "tmp"),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1")
	command.Env = append(command.Env, "NODE_EXTRA_CA_CERTS="+c.SharedCA)
	command.Env = append(command.Env, c.env...)
	command.Stderr = os.Stderr
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err := command.Start(); err != nil || inputErr != nil || outputErr != nil {
		t.Fatal(err, inputErr, outputErr)
	}
	lines := make(chan string, 1024)
	go func() {
		defer close(lines)
		for reader := bufio.NewReader(output); ; {
			line, err := reader.ReadString('\n')
			if err != nil {
				return
			}
			lines <- line
		}
	}()
	c.input, c.lines = input, lines
	c.stop = func() {
		input.Close()
		defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
		for open := true; open; {
			_, open = <-lines
		}
		_ = command.Wait() // a refused prompt ends in a failure
	}
}

// send returns the next line of a type.
func (c *conversation) send(t *testing.T, message object, until string) string {
	t.Helper()
	if err := json.NewEncoder(c.input).Encode(message); err != nil {
		t.Fatal(err)
	}
	for late := time.After(3 * time.Minute); ; {
		select {
		case line, open := <-c.lines:
			var got struct{ Type string }
			if !open {
				t.Fatal("Claude Code ended")
			} else if json.Unmarshal([]byte(line), &got) == nil && got.Type == until {
				return line
			}
		case <-late:
			t.Fatalf("Claude Code did not answer %v", message)
		}
	}
}

func (c *conversation) Say(t *testing.T, prompt string) {
	c.lastPrompt = uuid.NewString()
	c.send(t, object{"type": "user", "uuid": c.lastPrompt, "message": object{"role": "user", "content": prompt}}, "result")
}

func (c *conversation) Compact(t *testing.T) {
	if c.classic() {
		// That version attaches the five files that were read last to its summary.
		var reads []*hosttest.Call
		for i := range 5 {
			path := filepath.Join(c.Workspace, c.id, fmt.Sprint(i))
			writeFile(t, path, "filler\n")
			reads = append(reads, new(c.Read(path)))
		}
		c.Say(t, c.Model.Script(hosttest.Do(reads...)).Prompt)
	}
	c.Say(t, "/compact")
}

func (c *conversation) Rewind(t *testing.T) {
	request := object{"subtype": "rewind_conversation", "target_message_uuid": c.lastPrompt}
	answer := "turn_running"
	// The host reports a turn's result a moment before it is idle.
	for try := 0; try < 300 && strings.Contains(answer, "turn_running"); try++ {
		time.Sleep(100 * time.Millisecond)
		answer = c.send(t, object{"type": "control_request", "request_id": uuid.NewString(), "request": request}, "control_response")
	}
	if !strings.Contains(answer, `"rewound":true`) {
		t.Fatalf("the host did not rewind: %s", answer)
	}
}

func (c *conversation) Resume(t *testing.T) {
	c.stop()
	c.start(t, "--resume", c.id)
}
