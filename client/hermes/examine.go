package hermes

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/marker"
)

var redactionGap = setup.Warn(
	"redaction cannot cover results that Hermes keeps from plugins "+
		"(delegate_task, session_search, memory, todo, images), "+
		"or prompts in its state.db and in its own requests for titles and summaries",
	"keep secrets out of prompts, and turn off the toolsets that you do not need with: hermes tools")

func checkConfig(env setup.Env) []setup.Finding {
	f := findFolder(env)
	c, err := f.readConfig()
	if err != nil {
		return nil // the check of the files reports it
	}
	return examineConfig(f, c)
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

func examineRoundTrip(ctx context.Context, env setup.Env) setup.Finding {
	f := findFolder(env)
	python, err := setup.FindProgram(filepath.Join(f.source(), "venv", "bin", "python"), "python3")
	if err != nil {
		return setup.Fail("no round trip, for want of Python: "+err.Error(), "put Hermes's python3 on the PATH")
	}
	log, err := setup.NewProbe().RunScript(ctx, python, "-I", "-B", filepath.Join(f.plugin(), "probe.py"))
	if err == nil {
		return setup.Pass("the plugin folded a repeat, and expanded its marker")
	}
	what := fmt.Sprintf("the round trip through the plugin failed in %s: %v", python, err)
	if log != "" {
		// Python names the cause on a traceback's last line.
		what += " (" + log[strings.LastIndexByte(log, '\n')+1:] + ")"
	}
	return setup.Fail(what, "check that this is Python 3.10 or later, then run ibid install hermes")
}
