// Package claudecode is ibid's plugin for Claude Code: a hooks module in TypeScript,
// and classic hooks for the versions that load no module.
package claudecode

import (
	"embed"
	"errors"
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
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	name = "claude-code"
	// The host loads each plugin in its skills folder, under its name and this suffix.
	skillsSuffix  = "@skills-dir"
	hookArguments = " hook " + name
	// mcpExpand is the host's name for the tool that "ibid mcp" serves.
	mcpExpand = "mcp__plugin_ibid_ibid__" + marker.ExpandTool
	// hookSeconds is only a backstop: the hook keeps its own deadline.
	hookSeconds = 60

	rivalCost = "Where Claude Code loads no hooks module, ibid neither shortens nor redacts those tools' results, so as not to undo that hook's changes"
)

var classicEvents = []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "PreCompact", "PostCompact"}

//go:embed *.ts
var moduleFiles embed.FS

// Host installs the plugin.
var Host setup.Host = host{}

type host struct{}

func (host) Name() string { return name }

func (host) Folder(env setup.Env) string { return pluginDir(configDir(env.UserHome)) }

func pluginDir(config string) string { return filepath.Join(config, "skills", "ibid") }

func (host) Install(env setup.Env) (plan setup.Plan, err error) {
	config := configDir(env.UserHome)
	root := pluginDir(config)
	if len(entriesOf(root)) > 0 && !isOurs(root) {
		return plan, fmt.Errorf("%s holds something other than ibid's plugin: move it away", root)
	}
	if strings.Contains(env.Binary+string(env.Home), "${") {
		return plan, fmt.Errorf(`the host would expand the "${" in %s or %s: use other paths`, env.Binary, env.Home)
	}
	user, err := openUserSettings(config)
	if err != nil {
		return plan, err
	}
	// Without this rule the host asks before each expansion, or refuses if it cannot ask.
	if err := user.Append(mcpExpand, "permissions", "allow"); err != nil {
		return plan, fmt.Errorf("%s: %w", user.path, err)
	}

	if err := errors.Join(plan.WriteSettings(root, env), plan.Copy(filepath.Join(root, "js"), js.Files), plan.Copy(filepath.Join(root, "claudecode"), moduleFiles)); err != nil {
		return plan, err
	}
	plan.Write(filepath.Join(root, "hooks", "hooks.json"), hooksFile(env))
	plan.Write(filepath.Join(root, ".mcp.json"), indented(object{"mcpServers": object{
		"ibid": object{"command": env.Binary, "args": []string{"mcp", "--home", string(env.Home)}},
	}}))
	plan.Write(filepath.Join(root, ".claude-plugin", "plugin.json"), indented(object{
		"name": "ibid", "description": "Replaces text that the model already has in tool results with short markers", "license": "MIT",
	}))
	plan.Write(user.path, user.Bytes())

	for _, competitor := range settingsHere(env).competitors() {
		plan.Notes = append(plan.Notes, fmt.Sprintf("%s. %s.", competitor, rivalCost))
	}
	if remote := plan.Remote(); remote.Address != "" && remote.CA != "" {
		plan.Notes = append(plan.Notes, "Only the classic hooks can use IBID_CA. For the hooks module, start Claude Code with NODE_EXTRA_CA_CERTS="+remote.CA)
	}
	plan.Notes = append(plan.Notes, "Claude Code loads the plugin when it next starts.")
	return plan, nil
}

// hooksFile names both routes. A version that knows no modules ignores that key.
func hooksFile(env setup.Env) []byte {
	// A command with "args" would need no quoting, but older versions run it without them.
	command := shellWord(env.Binary) + hookArguments + " --home " + shellWord(string(env.Home))
	hooks := object{}
	for _, event := range classicEvents {
		hooks[event] = []object{{"hooks": []object{{"type": "command", "command": command, "timeout": hookSeconds}}}}
	}
	return indented(object{"modules": []string{"../claudecode/register.ts"}, "hooks": hooks})
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func indented(value object) []byte {
	data, _ := json.Marshal(value, lenient, json.Deterministic(true), jsontext.WithIndent("  ")) // strings and numbers always encode
	return append(data, '\n')
}

func (host) Uninstall(env setup.Env) (plan setup.Plan, err error) {
	config := configDir(env.UserHome)
	user, err := openUserSettings(config)
	if err != nil {
		return plan, err
	}
	if user.allowsExpand() {
		user.RemoveItem(mcpExpand, "permissions", "allow")
		user.deleteIfEmpty("permissions", "allow")
		user.deleteIfEmpty("permissions")
		plan.Write(user.path, user.Bytes())
	}
	if root := pluginDir(config); isOurs(root) {
		plan.Remove(root)
	}
	plan.Remove(env.Home.Path(stateFolder))
	return plan, nil
}

func (host) Installed(env setup.Env) bool {
	config := configDir(env.UserHome)
	user, err := openUserSettings(config)
	return isOurs(pluginDir(config)) || err == nil && user.allowsExpand()
}

// isOurs tells the plugin, even a damaged one, from a skill that the user named ibid.
func isOurs(root string) bool {
	return slices.ContainsFunc([]string{setup.SettingsName, filepath.Join("claudecode", "register.ts")}, func(file string) bool {
		_, err := os.Stat(filepath.Join(root, file))
		return err == nil
	})
}

// settingsHere takes the working folder for the project.
func settingsHere(env setup.Env) settings {
	project, _ := os.Getwd() // if unknown, there is no project
	return loadSettings(configDir(env.UserHome), project)
}

type userSettings struct {
	*jsonedit.Doc
	path string
}

func openUserSettings(config string) (user userSettings, err error) {
	user.path = filepath.Join(config, "settings.json")
	data, err := os.ReadFile(user.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return user, err
	}
	if user.Doc, err = jsonedit.Parse(data); err != nil {
		return user, fmt.Errorf("%s: %w", user.path, err)
	}
	return user, nil
}

func (u userSettings) allowsExpand() bool {
	value, _ := u.Get("permissions", "allow")
	rules, _ := value.([]any)
	return slices.Contains(rules, any(mcpExpand))
}

func (u userSettings) deleteIfEmpty(path ...string) {
	value, _ := u.Get(path...)
	list, isList := value.([]any)
	members, isObject := value.(object)
	if isList && len(list) == 0 || isObject && len(members) == 0 {
		u.Delete(path...)
	}
}
