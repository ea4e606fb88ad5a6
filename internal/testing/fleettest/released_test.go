//go:build fleet

package fleettest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/testbinary"
	"github.com/ibid/ibid/internal/testing/testrequest"
	"github.com/ibid/ibid/internal/text/marker"
)

// released returns a path in the last release's source, where scripts/test-fleet has built it.
func released(t *testing.T, path string) string {
	folder := os.Getenv("IBID_RELEASED")
	if folder == "" {
		t.Fatal("IBID_RELEASED is not set: run these tests through scripts/test-fleet")
	}
	return filepath.Join(folder, path)
}

// asReleased is the same machine with the last release installed.
func (m machine) asReleased() machine {
	m.program = released(m.t, "bin/ibid")
	return m
}

func TestReleasedStoresAndExportsOpenWhole(t *testing.T) {
	t.Parallel()
	node, events := StartNode(t), slices.Collect(generate(1, 12))
	for name, store := range map[string]string{"bbolt": "", "Valkey": node.URL()} {
		t.Run(name, func(t *testing.T) {
			upgraded, export := newMachine(t, store), filepath.Join(t.TempDir(), "export")
			old := upgraded.asReleased().serve()
			c := connect(t, old)
			a := newAgent(c, "s")
			Must(t, a.playAll(t.Context(), events))
			Must(t, c.Close())
			before, references := old.report(), a.references()
			old.run("export", "--output", export)
			old.Kill()
			onBolt, onValkey := newMachine(t, ""), newMachine(t, node.URL()+"?prefix="+name)
			onBolt.run("import", export)
			onValkey.run("import", export)

			for _, m := range []machine{upgraded, onBolt, onValkey} {
				s := m.serve()
				if got := s.report(); got != before || got.Results != 12 {
					t.Errorf("the report has %+v, want %+v", got, before)
				}
				c := connect(t, s)
				a.player, a.replies = newAgent(c, "s").player, nil
				repeat := events[len(events)-1]
				repeat.Tool, repeat.CallID = "cat", "again"
				Must(t, a.play(t.Context(), repeat))
				wantExpansions(t, c, a.references())
				wantExpansions(t, c, references)
			}
		})
	}
}

// asUser runs a client of the last release, which finds only the present program to start.
func asUser(t *testing.T, home, program string, args ...string) *exec.Cmd {
	command, present := exec.Command(program, args...), testbinary.Path(t)
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "IBID_HOME=" + home, "IBID_TIMEOUT_MS=60000",
		"IBID_BIN=" + present, "IBID_TEST_BIN=" + present,
	}
	return command
}

func TestReleasedGoExampleAndHookWork(t *testing.T) {
	t.Parallel()
	s, text := newMachine(t, "").serve(), testrequest.File("alpha")
	file := filepath.Join(t.TempDir(), "file")
	Must(t, os.WriteFile(file, []byte(text), 0o600))
	for name, env := range map[string][]string{"local": nil, "shared": {"IBID_ADDRESS=http://" + s.address, "IBID_TOKEN=" + token}} {
		run := func(input, program string, args ...string) string {
			command := asUser(t, s.home, released(t, program), args...)
			command.Env, command.Stdin = append(command.Env, env...), strings.NewReader(input)
			return output(t, command)
		}
		if out := run("", "bin/agent", file); len(marker.IDs(out)) == 0 || !strings.Contains(out, "stands for:\n"+text) {
			t.Errorf("%s: the example printed %s", name, out)
		}

		hook := func(event, fields string) string {
			return run(fmt.Sprintf(`{"session_id":"s","hook_event_name":%q,%s}`, event, fields), "bin/ibid", "hook", "claude-code")
		}
		quoted, _ := json.Marshal(text)
		const call = `"tool_name":"Bash","tool_use_id":"%d","tool_input":{"command":"cat %[1]d"},"tool_response":%s`
		stdout := fmt.Sprintf(`{"stdout":%s}`, quoted)
		hook("PostToolUse", fmt.Sprintf(call, 1, stdout))
		hook("PostToolBatch", `"tool_calls":[{`+fmt.Sprintf(call, 1, quoted)+`}]`)
		ids := marker.IDs(hook("PostToolUse", fmt.Sprintf(call, 2, stdout)))
		if len(ids) == 0 || run("", "bin/ibid", "expand", ids[0]) != text {
			t.Fatalf("%s: Claude Code's hook wrote the markers %q", name, ids)
		}
		copied := fmt.Sprintf(`"tool_name":"Write","tool_input":{"content":"[ibid %s: x]"}`, ids[0])
		if verdict := hook("PreToolUse", copied); !strings.Contains(verdict, "deny") {
			t.Errorf("%s: a copied marker gave %s", name, verdict)
		}
	}
	if got := s.report(); got.Sessions != 2 || !strings.Contains(s.run("status", "--json"), `"sessions": 2,`) {
		t.Errorf("the present service has %+v", got)
	}
}

// The release's own tests drive its plugins' code, here against the present service.
func TestReleasedPluginsPassTheirOwnTests(t *testing.T) {
	t.Parallel()
	passes := func(t *testing.T, command *exec.Cmd, proof string) {
		if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), proof) {
			t.Errorf("%v\n%s", err, out)
		}
	}
	t.Run("TypeScript client and OpenClaw", func(t *testing.T) {
		tests := []string{"--test", released(t, "client/js/test/*.test.ts"), released(t, "client/openclaw/test/plugin.test.mjs")}
		passes(t, asUser(t, testbinary.Home(t), "node", tests...), "history is a source")
	})
	t.Run("Hermes", func(t *testing.T) {
		home := testbinary.Home(t)
		write := func(path, text string) {
			path = filepath.Join(home, ".hermes", path)
			Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			Must(t, os.WriteFile(path, []byte(text), 0o600))
		}
		write("config.yaml", "plugins:\n  enabled: [a-before, z-after]\n")
		for _, rival := range []string{"a-before", "z-after"} {
			write("plugins/"+rival+"/plugin.yaml", "name: "+rival+"\n")
			write("plugins/"+rival+"/__init__.py", readFile(t, released(t, "client/hermes/test/rival.py")))
		}
		output(t, asUser(t, home, released(t, "bin/ibid"), "install", "hermes"))
		passes(t, asUser(t, home, released(t, "venv/bin/python"), "-B", released(t, "client/hermes/test/test_hooks.py")), "\nOK")
		// Only the present service has these counts, and a client that lacks them would start a second.
		output(t, asUser(t, home, testbinary.Path(t), "tenants"))
		if log := readFile(t, filepath.Join(home, "service.log")); strings.Count(log, `"serving"`) != 1 {
			t.Errorf("the plugin did not use the present service:\n%s", log)
		}
	})
}
