// Package hermes installs ibid's plugin into Hermes Agent.
package hermes

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ibid/ibid/client/python"
	"github.com/ibid/ibid/internal/cli/setup"
)

// Host is Hermes Agent.
var Host setup.Host = setup.NewHost(setup.Description{
	Name:  "hermes",
	Title: "Hermes",
	Logs:  logs,
	Plugin: &setup.Plugin{
		Folder:       func(env setup.Env) string { return findFolder(env).plugin() },
		Files:        pluginFiles,
		State:        func(env setup.Env) []string { return []string{findFolder(env).path(recordName)} },
		Register:     register,
		Unregister:   unregister,
		Registered:   registered,
		CheckConfig:  checkConfig,
		RedactionGap: redactionGap,
		RoundTrip:    examineRoundTrip,
	},
})

const (
	pluginName   = "ibid"
	homeVariable = "HERMES_HOME"
	// recordName is the file in which the plugin keeps what it changed in requests.
	recordName = "ibid-sent.db"
)

//go:embed plugin/*.py plugin/plugin.yaml
var embedded embed.FS

// The plugin has its own copy of the Python client, so that nothing is installed into Hermes's environment.
var pluginFiles = map[string]fs.FS{
	".":          setup.Subfolder(embedded, "plugin"),
	"ibid_dedup": setup.Subfolder(python.Files, "ibid_dedup"),
}

func logs(userHome string) []setup.LogFolder {
	root := setup.FolderFrom(homeVariable, userHome, filepath.Join(userHome, ".hermes"))
	return []setup.LogFolder{{Path: root, Pattern: "state.db"}, {Path: root, Pattern: "profiles/*/state.db"}}
}

// folder is a Hermes home: a profile's config and plugins.
type folder string

// findFolder chooses as the hermes command does.
func findFolder(env setup.Env) folder {
	if chosen := strings.TrimSpace(os.Getenv(homeVariable)); chosen != "" {
		return folder(chosen)
	}
	root := filepath.Join(env.UserHome, ".hermes")
	active, _ := os.ReadFile(filepath.Join(root, "active_profile")) // none means the default
	if name := strings.TrimSpace(string(active)); name != "default" && filepath.IsLocal(name) {
		return folder(filepath.Join(root, "profiles", name))
	}
	return folder(root)
}

func (f folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

func (f folder) config() string { return f.path("config.yaml") }
func (f folder) plugin() string { return f.path("plugins", pluginName) }

func (f folder) readConfig() (*config, error) {
	data, err := setup.ReadConfig(f.config())
	if err != nil {
		return nil, err
	}
	c, err := parseConfig(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.config(), err)
	}
	return c, nil
}

// planConfig plans an edit of the config, and returns the config as it was.
func (f folder) planConfig(plan *setup.Plan, edit func(*config) (*config, error)) (*config, error) {
	before, err := f.readConfig()
	if err != nil {
		return nil, err
	}
	after, err := edit(before)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.config(), err)
	}
	if after.text != before.text {
		plan.Write(f.config(), []byte(after.bom+after.text))
	}
	return before, nil
}

func register(plan *setup.Plan, env setup.Env) error {
	if runtime.GOOS == "windows" {
		return errors.New("the plugin needs unix sockets, which Python lacks on Windows: run Hermes and ibid in WSL")
	}
	f := findFolder(env)
	c, err := f.planConfig(plan, (*config).enable)
	if err != nil {
		return err
	}
	for _, finding := range examineConfig(f, c) {
		plan.Note("Note: " + finding.What + ".")
	}
	plan.Note("Restart Hermes, and its gateway if that is running.")
	return nil
}

func unregister(plan *setup.Plan, env setup.Env) error {
	_, err := findFolder(env).planConfig(plan, (*config).forget)
	return err
}

func registered(env setup.Env) bool {
	c, err := findFolder(env).readConfig()
	return err == nil && c.lists(enabledKey, pluginName)
}
