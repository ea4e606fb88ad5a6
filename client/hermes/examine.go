package hermes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/cli/setup"
	ibidconfig "github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/internal/text/marker"
)

const probeTime = time.Minute

func (host) Examine(ctx context.Context, env setup.Env) (findings []setup.Finding) {
	f := findFolder(env)
	if c, err := f.readConfig(); err == nil { // the check of the files reports an error
		findings = examineConfig(f, c)
	}
	if exists(env.Home.FailClosed()) {
		findings = append(findings, setup.Finding{
			Level: setup.Warning,
			What: "redaction cannot cover results that Hermes keeps from plugins (delegate_task, session_search, memory, todo, images), " +
				"or prompts in its state.db and in its own requests for titles and summaries",
			Fix: "keep secrets out of prompts, and turn off the toolsets that you do not need with: hermes tools",
		})
	}
	if exists(env.Home.Paused()) {
		return findings
	}
	return append(findings, examineRoundTrip(ctx, f))
}

// examineConfig names what in Hermes's own settings gets in ibid's way.
func examineConfig(f folder, c *config) (findings []setup.Finding) {
	for _, rival := range findRivals(f, c) {
		findings = append(findings, setup.Finding{
			Level: setup.Warning,
			What: fmt.Sprintf("the plugin %s also rewrites tool results. Hermes takes one answer and ibid gives way, "+
				"so a result that %[1]s rewrites is neither shortened nor redacted by ibid", rival),
			Fix: "if you can do without it: hermes plugins disable " + rival,
		})
	}
	if toolsetIsOff(c) {
		findings = append(findings, setup.Finding{
			Level: setup.Warning,
			What:  "the toolset ibid is turned off, so the model lacks " + marker.ExpandTool,
			Fix:   "turn it on with hermes tools, and take it out of agent.disabled_toolsets",
		})
	}
	return findings
}

// toolsetIsOff follows Hermes: a plugin's toolset is on until the user has seen it and left it out.
func toolsetIsOff(c *config) bool {
	has := func(path ...string) bool { return slices.Contains(c.list(path...), any(pluginName)) }
	platforms, _ := c.settings["known_plugin_toolsets"].(map[string]any)
	for platform := range platforms {
		if has("known_plugin_toolsets", platform) && !has("platform_toolsets", platform) {
			return true
		}
	}
	return has("agent", "disabled_toolsets")
}

func examineRoundTrip(ctx context.Context, f folder) setup.Finding {
	python, err := findPython(f)
	if err != nil {
		return setup.Finding{Level: setup.Problem, What: "no round trip, for want of Python: " + err.Error(), Fix: "put Hermes's python3 on the PATH"}
	}
	if err := roundTrip(ctx, f, python); err != nil {
		return setup.Finding{
			Level: setup.Problem, What: fmt.Sprintf("the round trip through the plugin failed in %s: %v", python, err),
			Fix: "check that this is Python 3.10 or later, then run ibid install hermes",
		}
	}
	return setup.Finding{Level: setup.OK, What: "the plugin folded a repeat, and expanded its marker"}
}

// findPython prefers the one that Hermes's installer sets up.
func findPython(f folder) (string, error) {
	if python, err := exec.LookPath(filepath.Join(f.source(), "venv", "bin", "python")); err == nil {
		return python, nil
	}
	return exec.LookPath("python3")
}

func roundTrip(ctx context.Context, f folder, python string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	probe := setup.NewProbe()
	input, err := json.Marshal(map[string]string{"session": probe.Session, "text": probe.Text})
	if err != nil {
		return err
	}
	var stderr strings.Builder
	command := exec.CommandContext(ctx, python, "-I", "-B", filepath.Join(f.plugin(), "probe.py"))
	// Hermes may run without this environment, so the plugin must find ibid by its own settings.
	command.Env = append(os.Environ(), "IBID_HOME=", "IBID_BIN=", "IBID_PROFILE="+string(ibidconfig.Exact), "IBID_TIMEOUT_MS=15000")
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	output, err := command.Output()
	var outcome struct{ Reply, Expansion string }
	if err == nil {
		err = json.Unmarshal(output, &outcome)
	}
	if err == nil {
		err = probe.Check(outcome.Reply, outcome.Expansion)
	}
	if log := strings.TrimSpace(stderr.String()); err != nil && log != "" {
		return fmt.Errorf("%w (%s)", err, log[strings.LastIndexByte(log, '\n')+1:])
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
