// Package openclaw installs and checks ibid's plugin for OpenClaw.
package openclaw

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/ibid/ibid/client/js"
	"github.com/ibid/ibid/internal/cli/setup"
)

// Host is OpenClaw.
var Host setup.Host = host{}

type host struct{}

const (
	pluginID = "ibid"
	restart  = "Restart OpenClaw's gateway: openclaw gateway restart"
)

var (
	//go:embed *.ts
	sources embed.FS
	//go:embed manifests
	manifests embed.FS

	allowKey  = []string{"plugins", "allow"}
	pathsKey  = []string{"plugins", "load", "paths"}
	entryKey  = []string{"plugins", "entries", pluginID}
	enableKey = []string{"plugins", "entries", pluginID, "enabled"}
	accessKey = []string{"plugins", "entries", pluginID, "hooks", "allowConversationAccess"}
)

func (host) Name() string { return "openclaw" }

func (host) Folder(env setup.Env) string { return locate(env).plugin }

func (host) Install(env setup.Env) (plan setup.Plan, err error) {
	at := locate(env)
	c, err := readConfig(at)
	if err != nil {
		return plan, err
	}
	if readOnly := readOnlyVariable(); readOnly != "" && !c.loadsPlugin() {
		return plan, fmt.Errorf("%s says that something else manages %s", readOnly, at.config)
	}
	if err := c.addPlugin(); err != nil {
		return plan, fmt.Errorf("%s: %w", at.config, err)
	}
	root, _ := fs.Sub(manifests, "manifests") // fails only for a malformed name
	err = errors.Join(
		plan.Copy(at.plugin, root),
		plan.Copy(filepath.Join(at.plugin, "openclaw"), sources),
		plan.Copy(filepath.Join(at.plugin, "js"), js.Files),
		plan.WriteSettings(at.plugin, env),
	)
	plan.Write(at.config, c.doc.Bytes())
	for _, finding := range slices.Concat(c.obstacles(), c.rivals()) {
		plan.Notes = append(plan.Notes, fmt.Sprintf("Note: %s. Fix: %s", finding.What, finding.Fix))
	}
	plan.Notes = append(plan.Notes, restart)
	return plan, err
}

func (c *config) loadsPlugin() bool { return c.hasPath() && c.get(enableKey...) == true }

func (c *config) hasPath() bool {
	return slices.ContainsFunc(c.list(pathsKey...), func(path string) bool { return c.at.resolve(path) == c.at.plugin })
}

// addPlugin leaves alone what already holds, also if an included file says so.
func (c *config) addPlugin() error {
	var errs []error
	if !c.hasPath() {
		errs = append(errs, c.doc.Append(c.at.plugin, pathsKey...))
	}
	// An empty list allows every plugin, so to start one would turn the others off.
	if allowed := c.list(allowKey...); len(allowed) > 0 && !slices.Contains(allowed, pluginID) {
		errs = append(errs, c.doc.Append(pluginID, allowKey...))
	}
	for _, key := range [][]string{enableKey, accessKey} {
		if c.get(key...) != true {
			errs = append(errs, c.doc.Set(true, key...))
		}
	}
	return errors.Join(errs...)
}

func (host) Uninstall(env setup.Env) (plan setup.Plan, err error) {
	at := locate(env)
	c, err := readConfig(at)
	if err != nil {
		return plan, err
	}
	before := string(c.doc.Bytes())
	if allowed := c.list(allowKey...); slices.Equal(allowed, []string{pluginID}) {
		plan.Notes = append(plan.Notes, "plugins.allow still names ibid, because an empty list would allow every plugin.")
	} else {
		c.doc.RemoveItem(pluginID, allowKey...)
	}
	for _, path := range c.list(pathsKey...) {
		if at.resolve(path) == at.plugin {
			c.doc.RemoveItem(path, pathsKey...)
			c.dropIfEmpty(pathsKey)
		}
	}
	if _, found := c.doc.Get(entryKey...); found {
		c.doc.Delete(entryKey...)
		c.dropIfEmpty(entryKey[:len(entryKey)-1])
	}
	if after := c.doc.Bytes(); string(after) != before {
		plan.Write(at.config, after)
		plan.Notes = append(plan.Notes, restart)
	}
	// The host refuses a config that loads a missing folder.
	if c, err = parseConfig(at, c.doc.Bytes()); err == nil && c.hasPath() {
		err = fmt.Errorf("a file that %s includes loads %s: take it out of plugins.load.paths there", at.config, at.plugin)
	}
	plan.Remove(at.plugin)
	return plan, err
}

// dropIfEmpty deletes the value at key, and then its parents, for as long as they hold nothing.
func (c *config) dropIfEmpty(key []string) {
	for ; len(key) > 0; key = key[:len(key)-1] {
		value, _ := c.doc.Get(key...)
		list, isList := value.([]any)
		object, isObject := value.(map[string]any)
		if !isList && !isObject || len(list)+len(object) > 0 {
			return
		}
		c.doc.Delete(key...)
	}
}

func (host) Installed(env setup.Env) bool {
	at := locate(env)
	if exists(at.plugin) {
		return true
	}
	c, err := readConfig(at)
	return err == nil && (c.hasPath() || c.get(entryKey...) != nil)
}
