// Package claudecode is ibid's plugin for Claude Code: a hooks module in TypeScript,
// and classic hooks for the versions that load no module.
package claudecode

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ibid/ibid/client/js"
	"github.com/ibid/ibid/internal/cli/setup"
	"github.com/ibid/ibid/internal/cli/setup/jsonedit"
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	name    = "claude-code"
	program = "claude"
	// The host loads each plugin in its skills folder, under its name and this suffix.
	skillsSuffix  = "@skills-dir"
	hookArguments = " hook " + name
	// mcpExpand is the host's name for the tool that "ibid mcp" serves.
	mcpExpand = "mcp__plugin_ibid_ibid__" + marker.ExpandTool
	// moduleExpand is its name for the hooks module's.
	moduleExpand = "mcp__ibid__" + marker.ExpandTool
	// hookSeconds is only a backstop: the hook keeps its own deadline.
	hookSeconds = 60

	rivalCost = "Where Claude Code loads no hooks module, ibid neither shortens nor redacts those tools' results, " +
		"so as not to undo that hook's changes"
)

var classicEvents = []string{
	"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "PreCompact", "PostCompact",
	"Stop", "SubagentStop", "SessionEnd",
}

// allowKey is where the user's settings list the tools that run without asking.
var allowKey = []string{"permissions", "allow"}

//go:embed *.ts
var moduleFiles embed.FS

// Host installs the plugin.
var Host setup.Host = setup.NewHost(setup.Description{
	Name:  name,
	Title: "Claude Code",
	Logs:  logs,
	Hook:  Hook,
	Relay: &setup.Relay{Program: program, Prepare: prepareRun},
	Plugin: &setup.Plugin{
		Folder:       pluginFolder,
		Owns:         isOurs,
		Files:        map[string]fs.FS{"js": js.Files, "claudecode": moduleFiles},
		State:        func(env setup.Env) []string { return []string{env.Home.Path(stateFolder)} },
		RunsMCP:      true,
		Register:     register,
		Unregister:   unregister,
		Registered:   registered,
		CheckConfig:  func(env setup.Env) []setup.Finding { return settingsHere(env).examine() },
		RedactionGap: redactionGap,
		RoundTrip:    examineRoundTrip,
		Route:        examineRoute,
	},
})

func logs(userHome string) []setup.LogFolder {
	folder := setup.FolderFrom(configVariable, userHome, configDir(userHome))
	return []setup.LogFolder{{Path: folder, Pattern: "projects/**/*.jsonl"}}
}

func pluginFolder(env setup.Env) string { return pluginDir(configDir(env.UserHome)) }

func pluginDir(config string) string { return filepath.Join(config, "skills", "ibid") }

func userSettingsPath(env setup.Env) string {
	return filepath.Join(configDir(env.UserHome), "settings.json")
}

func register(plan *setup.Plan, env setup.Env) error {
	if strings.Contains(env.Binary+string(env.Home), "${") {
		return fmt.Errorf(`the host would expand the "${" in %s or %s: use other paths`, env.Binary, env.Home)
	}
	root := pluginFolder(env)
	plan.Write(filepath.Join(root, "hooks", "hooks.json"), hooksFile(env))
	plan.Write(filepath.Join(root, ".mcp.json"), indented(object{"mcpServers": object{
		"ibid": object{"command": env.Binary, "args": []string{"mcp", "--home", string(env.Home)}},
	}}))
	plan.Write(filepath.Join(root, ".claude-plugin", "plugin.json"), indented(object{
		"name":        "ibid",
		"description": "Replaces text that the model already has in tool results with short markers",
		"license":     "MIT",
	}))
	err := plan.EditJSON(userSettingsPath(env), func(user *jsonedit.Doc) error {
		// Without this rule the host asks before each expansion, or refuses if it cannot ask.
		if err := user.Append(mcpExpand, allowKey...); err != nil {
			return err
		}
		return planStatusLine(plan, env, user)
	})
	if err != nil {
		return err
	}

	for _, competitor := range settingsHere(env).competitors() {
		plan.Note(fmt.Sprintf("%s. %s.", competitor, rivalCost))
	}
	if remote := plan.Remote(); remote.Address != "" && remote.CA != "" {
		plan.Note("Only the classic hooks can use IBID_CA. " +
			"For the hooks module, start Claude Code with NODE_EXTRA_CA_CERTS=" + remote.CA)
	}
	plan.Note("Claude Code loads the plugin when it next starts.")
	return nil
}

// hooksFile names both routes. A version that knows no modules ignores that key.
func hooksFile(env setup.Env) []byte {
	// A command with "args" would need no quoting, but older versions run it without them.
	command := env.HookCommand(name)
	hooks := object{}
	for _, event := range classicEvents {
		hooks[event] = []object{{"hooks": []object{{"type": "command", "command": command, "timeout": hookSeconds}}}}
	}
	return indented(object{"modules": []string{"../claudecode/register.ts"}, "hooks": hooks})
}

func indented(value object) []byte {
	// Strings and numbers always encode.
	data, _ := json.Marshal(value, jsonx.Lenient, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(data, '\n')
}

func unregister(plan *setup.Plan, env setup.Env) error {
	return plan.EditJSON(userSettingsPath(env), func(user *jsonedit.Doc) error {
		removeStatusLine(user)
		if allowsExpand(user) {
			user.RemoveItem(mcpExpand, allowKey...)
			user.DeleteEmpty(allowKey...)
		}
		return nil
	})
}

func registered(env setup.Env) bool {
	user, err := setup.ReadJSON(userSettingsPath(env))
	return err == nil && allowsExpand(user)
}

func allowsExpand(user *jsonedit.Doc) bool {
	value, _ := user.Get(allowKey...)
	rules, _ := value.([]any)
	return slices.Contains(rules, any(mcpExpand))
}

// isOurs tells the plugin, even a damaged one, from a skill that the user named ibid.
func isOurs(root string) bool {
	return setup.Exists(filepath.Join(root, setup.SettingsName)) ||
		setup.Exists(filepath.Join(root, "claudecode", "register.ts"))
}

// settingsHere takes the working folder for the project.
func settingsHere(env setup.Env) settings {
	project, _ := os.Getwd() // if unknown, there is no project
	return loadSettings(configDir(env.UserHome), project)
}
