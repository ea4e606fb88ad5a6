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

	"github.com/ibid/ibid/internal/cli/setup"
)

// Host is Hermes Agent.
var Host setup.Host = host{}

const (
	pluginName = "ibid"
	// recordName is the file in which the plugin keeps what it changed in requests.
	recordName = "ibid-sent.db"
)

//go:embed plugin/*.py plugin/plugin.yaml
var embedded embed.FS

type host struct{}

// folder is a Hermes home: a profile's config and plugins.
type folder string

// findFolder chooses as the hermes command does.
func findFolder(env setup.Env) folder {
	if chosen := strings.TrimSpace(os.Getenv("HERMES_HOME")); chosen != "" {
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
	data, err := os.ReadFile(f.config())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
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

func (host) Name() string { return "hermes" }

func (host) Folder(env setup.Env) string { return findFolder(env).plugin() }

func (host) Install(env setup.Env) (plan setup.Plan, err error) {
	if runtime.GOOS == "windows" {
		return plan, errors.New("the plugin needs unix sockets, which Python lacks on Windows: run Hermes and ibid in WSL")
	}
	f := findFolder(env)
	files, err := fs.Sub(embedded, "plugin")
	if err != nil {
		return plan, err
	}
	if err := plan.Copy(f.plugin(), files); err != nil {
		return plan, err
	}
	if err := plan.WriteSettings(f.plugin(), env); err != nil {
		return plan, err
	}
	c, err := f.planConfig(&plan, (*config).enable)
	if err != nil {
		return plan, err
	}
	for _, finding := range examineConfig(f, c) {
		plan.Notes = append(plan.Notes, "Note: "+finding.What+".")
	}
	plan.Notes = append(plan.Notes, "Restart Hermes, and its gateway if that is running.")
	return plan, nil
}

func (host) Uninstall(env setup.Env) (plan setup.Plan, err error) {
	f := findFolder(env)
	if _, err := f.planConfig(&plan, (*config).forget); err != nil {
		return plan, err
	}
	plan.Remove(f.plugin())
	if record := f.path(recordName); exists(record) {
		plan.Remove(record)
	}
	return plan, nil
}

func (host) Installed(env setup.Env) bool {
	f := findFolder(env)
	c, err := f.readConfig()
	return exists(f.plugin()) || err == nil && c.lists(enabledKey, pluginName)
}
