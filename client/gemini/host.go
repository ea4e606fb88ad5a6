// Package gemini leads Gemini CLI through ibid's proxy. The host masks its old results
// without telling any hook, so only the request shows what the model still has.
package gemini

import (
	"path/filepath"

	"github.com/ibid/ibid/internal/cli/setup"
)

const name = "gemini"

type object = map[string]any

// Host describes Gemini CLI to "ibid run".
var Host setup.Host = setup.NewHost(setup.Description{
	Name:  name,
	Title: "Gemini CLI",
	Logs:  logs,
	Hook:  setup.Guard(deny).Hook,
	Relay: &setup.Relay{
		Program: name, Routes: []setup.Route{vertex, codeAssist}, Prepare: prepareRun, Examine: examine,
	},
})

func logs(userHome string) []setup.LogFolder {
	folder := filepath.Join(homeOf(userHome), configFolder)
	return []setup.LogFolder{{Path: folder, Pattern: "tmp/*/chats/**/*.{json,jsonl}"}}
}

func deny(reason string) any { return object{"decision": "deny", "reason": reason} }

func prepareRun(run *setup.Run) error {
	extension := extensionIn(homeOf(run.UserHome))
	// The settings are read only once no other run can be taking its login out of them.
	release, err := extension.hold()
	if err != nil {
		return err
	}
	run.AtEnd(release)
	config, err := loadConfig(run.UserHome, run.Args)
	if err != nil {
		return err
	}
	for variable, route := range config.routes() {
		run.Setenv(variable, run.Serve(route))
	}
	// The extension is shared by all runs, so each hands over its own folder.
	for variable, value := range run.MCPServer().Env {
		run.Setenv(variable, value)
	}
	return extension.write(run, config.needsKeyLogin())
}

func examine(env setup.Env) []setup.Finding {
	config, err := loadConfig(env.UserHome, nil)
	if err != nil {
		return []setup.Finding{setup.Warn("ibid run cannot start Gemini CLI: "+err.Error(), "")}
	}
	findings := []setup.Finding{config.routeInUse().Finding(name)}
	if config.usesSandbox() {
		findings = append(findings, setup.Warn("Gemini CLI is set to use a sandbox, and a container cannot reach the proxy",
			"start ibid run inside the container"))
	}
	if extension := extensionIn(homeOf(env.UserHome)); extension.isAbandoned() {
		findings = append(findings, setup.Warn("a run that was killed has left "+extension.folder(),
			"the next run removes it: ibid run -- gemini --version"))
	}
	return findings
}
