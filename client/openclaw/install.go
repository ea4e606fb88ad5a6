// Package openclaw installs and checks ibid's plugin for OpenClaw.
package openclaw

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ibid/ibid/client/js"
	"github.com/ibid/ibid/internal/cli/setup"
)

// Host is OpenClaw.
var Host setup.Host = setup.NewHost(setup.Description{
	Name:          "openclaw",
	Title:         "OpenClaw",
	Logs:          logs,
	HidesRequests: true,
	Plugin: &setup.Plugin{
		Folder:       func(env setup.Env) string { return locate(env).plugin },
		Files:        map[string]fs.FS{".": setup.Subfolder(manifests, "manifests"), "openclaw": sources, "js": js.Files},
		Register:     register,
		Unregister:   unregister,
		Registered:   registered,
		CheckConfig:  checkConfig,
		RedactionGap: redactionGap,
		RoundTrip:    examineRoundTrip,
	},
})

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

func register(plan *setup.Plan, env setup.Env) error {
	at := locate(env)
	c, err := readConfig(at)
	if err != nil {
		return err
	}
	if readOnly := readOnlyVariable(); readOnly != "" && !c.loadsPlugin() {
		return fmt.Errorf("%s says that something else manages %s", readOnly, at.config)
	}
	if err := c.addPlugin(); err != nil {
		return fmt.Errorf("%s: %w", at.config, err)
	}
	plan.Write(at.config, c.doc.Bytes())
	for _, finding := range slices.Concat(c.obstacles(), c.rivals()) {
		plan.Note(fmt.Sprintf("Note: %s. Fix: %s", finding.What, finding.Fix))
	}
	plan.Note(restart)
	return nil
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

func unregister(plan *setup.Plan, env setup.Env) error {
	at := locate(env)
	c, err := readConfig(at)
	if err != nil {
		return err
	}
	before := c.doc.Bytes()
	if slices.Equal(c.list(allowKey...), []string{pluginID}) {
		plan.Note("plugins.allow still names ibid, because an empty list would allow every plugin.")
	} else {
		c.doc.RemoveItem(pluginID, allowKey...)
	}
	c.removePlugin()
	after := c.doc.Bytes()
	if !bytes.Equal(after, before) {
		plan.Write(at.config, after)
		plan.Note(restart)
	}
	edited, err := parseConfig(at, after)
	if err != nil {
		return err
	}
	// The host refuses a config that loads a missing folder.
	if edited.hasPath() {
		return fmt.Errorf("a file that %s includes loads %s: take it out of plugins.load.paths there", at.config, at.plugin)
	}
	return nil
}

// removePlugin takes out the plugin's path and its entry.
func (c *config) removePlugin() {
	for _, path := range c.list(pathsKey...) {
		if c.at.resolve(path) == c.at.plugin {
			c.doc.RemoveItem(path, pathsKey...)
			c.doc.DeleteEmpty(pathsKey...)
		}
	}
	if _, found := c.doc.Get(entryKey...); found {
		c.doc.Delete(entryKey...)
		c.doc.DeleteEmpty(entryKey[:len(entryKey)-1]...)
	}
}

func registered(env setup.Env) bool {
	c, err := readConfig(locate(env))
	return err == nil && (c.hasPath() || c.get(entryKey...) != nil)
}
