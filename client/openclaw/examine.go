package openclaw

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/text/marker"
)

var redactionGap = setup.Warn(
	"redaction cannot cover workspace files in the system prompt, messages that steer a running turn, "+
		"what a Code Mode program reads, or the transcript's record of calls made through Code Mode and Tool Search",
	"keep secrets out of those files and messages")

func checkConfig(env setup.Env) []setup.Finding {
	c, err := readConfig(locate(env))
	if err != nil {
		return []setup.Finding{setup.Fail(err.Error(), "mend that file")}
	}
	var findings []setup.Finding
	if c.get(accessKey...) != true {
		findings = append(findings, setup.Fail("the plugin may not read the conversation, so it folds no earlier result",
			"ibid install openclaw, which sets "+strings.Join(accessKey, ".")))
	}
	return slices.Concat(findings, c.obstacles(), c.rivals(), c.pruning(), c.runtimes())
}

func examineRoundTrip(ctx context.Context, env setup.Env) setup.Finding {
	at := locate(env)
	node, err := setup.FindProgram(filepath.Join(at.state, "tools", "node", "bin", "node"), "node")
	if err != nil {
		return setup.Fail("there is no Node.js to run the plugin with", "put the node that runs OpenClaw on the PATH")
	}
	probe := setup.NewProbe()
	log, err := probe.RunScript(ctx, node, filepath.Join(at.plugin, "openclaw", "probe.ts"), probe.Session, probe.Text)
	if err == nil {
		return setup.Pass("the plugin folds a repeat and expands it")
	}
	what := fmt.Sprintf("the round trip through the plugin failed in %s: %v", node, err)
	if log != "" {
		what += fmt.Sprintf(": %.400s", log)
	}
	return setup.Fail(what, "use Node.js 24 or later, see ibid status, and run ibid install openclaw")
}

// obstacles are the user's own settings that keep the plugin from its work.
func (c *config) obstacles() (findings []setup.Finding) {
	if c.get("plugins", "enabled") == false {
		findings = append(findings, setup.Fail("OpenClaw loads no plugins", "remove plugins.enabled from "+c.at.config))
	}
	if slices.Contains(c.list("plugins", "deny"), pluginID) {
		findings = append(findings, setup.Fail("plugins.deny keeps ibid from loading", "take ibid out of it in "+c.at.config))
	}
	policies := map[string]any{"tools": c.get("tools")}
	agents, _ := c.get("agents", "entries").(map[string]any)
	for id, agent := range agents {
		policies["agents.entries."+id+".tools"] = lookUp(agent, "tools")
	}
	for _, key := range slices.Sorted(maps.Keys(policies)) {
		allowed, denied := stringsIn(lookUp(policies[key], "allow")), stringsIn(lookUp(policies[key], "deny"))
		if len(allowed) > 0 && !namesExpand(allowed) || namesExpand(denied) {
			what := key + " hides " + marker.ExpandTool + ", so the model gets a marker's text only by asking again"
			findings = append(findings, setup.Warn(what, "allow that tool there"))
		}
	}
	for _, key := range [][]string{{"timeoutMs"}, {"timeouts", "after_tool_call"}} {
		key = slices.Concat(entryKey, []string{"hooks"}, key)
		if c.get(key...) != nil {
			what := "OpenClaw discards a result that takes longer than " + strings.Join(key, ".")
			findings = append(findings, setup.Warn(what, "remove it: ibid has its own deadline, which keeps the result"))
		}
	}
	if engine := c.list("plugins", "slots", "contextEngine"); len(engine) > 0 && engine[0] != "legacy" {
		what := "the context engine " + engine[0] + " may drop results unseen, so ibid refers to no earlier result"
		findings = append(findings, setup.Warn(what, "remove plugins.slots.contextEngine to fold across results"))
	}
	return findings
}

func namesExpand(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), marker.ExpandTool) // a malformed pattern names nothing
		return matches || pattern == pluginID || pattern == "group:plugins"
	})
}

// rivals names the other enabled plugins that rewrite results.
func (c *config) rivals() (findings []setup.Finding) {
	// The host's installer puts plugins here, from a folder or from npm.
	patterns := []string{
		"extensions/*",
		"npm/node_modules/*", "npm/node_modules/@*/*",
		"npm/projects/*/node_modules/*", "npm/projects/*/node_modules/@*/*",
	}
	var dirs, ids []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(c.at.state, filepath.FromSlash(pattern))) // the patterns are well formed
		dirs = append(dirs, found...)
	}
	for _, path := range c.list(pathsKey...) {
		dirs = append(dirs, c.at.resolve(path), filepath.Dir(c.at.resolve(path)))
	}
	for _, dir := range dirs {
		manifest, _ := readIncluded(filepath.Join(dir, "openclaw.plugin.json"), 0) // most folders have none
		id, _ := lookUp(manifest, "id").(string)
		rewrites := len(stringsIn(lookUp(manifest, "contracts", "agentToolResultMiddleware"))) > 0
		if rewrites && id != pluginID && c.enables(id) && !slices.Contains(ids, id) {
			ids = append(ids, id)
			what := "the plugin " + id + " also rewrites results. Both changes apply, " +
				"but if it runs after ibid, ibid stores the text before its change"
			findings = append(findings, setup.Warn(what, "if it hides secrets, list it before ibid in plugins.load.paths"))
		}
	}
	return findings
}

func (c *config) enables(id string) bool {
	switch enabled := c.get("plugins", "entries", id, "enabled"); {
	case enabled == false || slices.Contains(c.list("plugins", "deny"), id):
		return false
	case len(c.list(allowKey...)) > 0:
		return slices.Contains(c.list(allowKey...), id)
	default:
		return enabled == true
	}
}

func (c *config) pruning() []setup.Finding {
	mode := c.get("agents", "defaults", "contextPruning", "mode")
	if mode != "cache-ttl" && (mode != nil || !c.usesAnthropic()) {
		return nil
	}
	return []setup.Finding{setup.Warn(
		"OpenClaw prunes old results unseen. Once a context passes 30% of its window, "+
			"ibid refers only to the last 3 results with an Anthropic API key, "+
			"and otherwise to none from before a pause longer than the cache's TTL",
		"to fold more, at the price of a context that fills sooner: "+
			"openclaw config set agents.defaults.contextPruning.mode off")}
}

// usesAnthropic reports whether the host turns pruning on by itself.
func (c *config) usesAnthropic() bool {
	profiles, _ := c.get("auth", "profiles").(map[string]any)
	for _, profile := range profiles {
		if provider := lookUp(profile, "provider"); provider == "anthropic" || provider == "claude-cli" {
			return true
		}
	}
	return os.Getenv("ANTHROPIC_API_KEY") != "" || os.Getenv("ANTHROPIC_OAUTH_TOKEN") != ""
}

func (c *config) runtimes() (findings []setup.Finding) {
	const fix = `set agentRuntime.id to "openclaw" for the model or its provider`
	named := namedRuntimes(c.values)
	model := slices.Concat(c.list("agents", "defaults", "model"), c.list("agents", "defaults", "model", "primary"))
	// The host picks Codex for OpenAI's models unless it is told otherwise.
	byDefault := len(model) > 0 && strings.HasPrefix(model[0], "openai/") && !slices.Contains(named, "openclaw")
	if byDefault || slices.Contains(named, "codex") {
		what := "a model may run on the Codex runtime. " +
			"That keeps its history to itself, so ibid refers to no earlier result, " +
			"and it ignores changes to its own shell and patch results, redaction included"
		findings = append(findings, setup.Warn(what, fix))
	}
	for _, id := range named {
		if !slices.Contains([]string{"openclaw", "auto", "codex"}, id) {
			findings = append(findings, setup.Warn("ibid does not cover the "+id+" runtime, not even with redaction", fix))
		}
	}
	return findings
}

// namedRuntimes finds every agentRuntime.id: providers, models and agents may each have one.
func namedRuntimes(value any) (ids []string) {
	children, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		ids = stringsIn(lookUp(object, "agentRuntime", "id"))
		children = slices.Collect(maps.Values(object))
	}
	for _, child := range children {
		ids = append(ids, namedRuntimes(child)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
