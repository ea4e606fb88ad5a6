// Package codex leads Codex through ibid's proxy, since none of its hooks can replace a result.
package codex

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ibid/ibid/internal/cli/setup"
)

const name = "codex"

type object = map[string]any

// openAI is where Codex goes unless it is told otherwise. Both kinds of login arrive at one base URL.
var openAI = setup.Route{
	Name:     name,
	Upstream: "https://api.openai.com/v1",
	Logins:   []setup.Login{{Header: "ChatGPT-Account-ID", Upstream: "https://chatgpt.com/backend-api/codex"}},
}

// Host describes Codex to "ibid run".
var Host setup.Host = setup.NewHost(setup.Description{
	Name:  name,
	Title: "Codex",
	Logs:  logs,
	Hook:  setup.Guard(deny).Hook,
	Relay: &setup.Relay{Program: name, Routes: []setup.Route{openAI}, Prepare: prepareRun, Examine: examine},
})

func logs(userHome string) []setup.LogFolder {
	const pattern = "{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}"
	return []setup.LogFolder{{Path: codexHome(userHome), Pattern: pattern}}
}

func prepareRun(run *setup.Run) error {
	flags := readFlags(run.Args)
	config, route, err := findRoute(run.UserHome, flags)
	if err != nil {
		return err
	}
	overrides := []string{baseURLOverride(config.provider, run.Serve(route)), expandOverride(run.MCPServer())}
	if !flags.setsHooks() {
		overrides = append(overrides, guardOverrides(run.Env)...)
	}
	var args []string
	for _, override := range overrides {
		args = append(args, "-c", override)
	}
	run.Args = slices.Insert(run.Args, flags.afterOverrides, args...)
	return nil
}

// findRoute leads to where Codex would go without ibid.
func findRoute(userHome string, flags flags) (config, setup.Route, error) {
	if flags.local {
		return config{}, setup.Route{}, errors.New("with --oss, no request reaches the proxy: " + ownProviderAdvice)
	}
	c, err := loadConfig(userHome, flags)
	if err != nil {
		return c, setup.Route{}, fmt.Errorf("read Codex's config: %w", err)
	}
	upstream, isDefined := c.baseURLs[c.provider]
	switch {
	case c.provider == defaultProvider:
		upstream = c.openAIBaseURL
	case !isDefined || strings.HasPrefix(c.provider, "amazon-bedrock"):
		return c, setup.Route{}, fmt.Errorf("ibid cannot point Codex's provider %q at the proxy: %s",
			c.provider, ownProviderAdvice)
	}
	if upstream == "" {
		return c, openAI, nil
	}
	return c, setup.Route{Name: name, Upstream: upstream}, nil
}

const ownProviderAdvice = "define a provider of your own, with a base_url, under model_providers in Codex's config"

// baseURLOverride keeps the provider's id, under which Codex lists the user's threads.
func baseURLOverride(provider, baseURL string) string {
	switch {
	case provider == defaultProvider:
		return "openai_base_url=" + inline(baseURL)
	case strings.Contains(provider, "."):
		// A key cannot be quoted.
		return "model_providers=" + inline(object{provider: object{"base_url": baseURL}})
	}
	return "model_providers." + provider + ".base_url=" + inline(baseURL)
}

// expandOverride names the variables to pass on, since Codex gives a server almost none by itself.
func expandOverride(server setup.MCPServer) string {
	return "mcp_servers.ibid=" + inline(object{
		"command": server.Command, "args": server.Args, "env": server.Env, "env_vars": server.Inherited,
		// Otherwise the model would have to search for the tool.
		"omit_tools_from": []string{"deferred"},
	})
}

func examine(env setup.Env) []setup.Finding {
	_, route, err := findRoute(env.UserHome, flags{})
	if err != nil {
		return []setup.Finding{setup.Warn("ibid run cannot start Codex: "+err.Error(), "")}
	}
	return []setup.Finding{route.Finding(name)}
}
