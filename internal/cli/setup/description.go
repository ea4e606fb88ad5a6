package setup

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ibid/ibid/client"
)

// Description holds all that is particular to one host. The steps are this package's.
type Description struct {
	// Name is what the user types, and Title what the host's makers call it.
	Name, Title string
	// Logs says where the host records sessions, for "ibid bench --mine".
	Logs func(userHome string) []LogFolder
	// HidesRequests means that ibid never has its outgoing request, and so cannot retire results.
	HidesRequests bool
	// Plugin is nil for a host that "ibid install" does not offer.
	Plugin *Plugin
	// Relay is nil for a host that "ibid run" treats as any other program.
	Relay *Relay
	// Hook, if set, answers one payload for "ibid hook NAME". Its reply is printed
	// even if there is an error.
	Hook func(ctx context.Context, payload io.Reader, options client.Options) (reply []byte, err error)
}

// Plugin describes ibid's plugin for a host. Folder, Files and RoundTrip are required.
type Plugin struct {
	// Folder is where the plugin lies once it is installed, with its settings.
	Folder func(Env) string
	// Owns tells the plugin, even a damaged one, from something of the user's in that
	// folder, which is then neither replaced nor removed. Without it the folder is ibid's.
	Owns func(folder string) bool
	// Files are copied into the folder, each set below its key.
	Files map[string]fs.FS
	// State lists what the plugin writes outside its folder. Uninstall removes it.
	State func(Env) []string
	// RunsMCP says that the plugin starts "ibid mcp --home".
	RunsMCP bool

	// Register plans whatever else makes the host load the plugin, such as an edit of
	// its config, and adds the notes for the user. Unregister plans to undo it.
	Register, Unregister func(*Plan, Env) error
	// Registered reports whether the host's config mentions the plugin.
	Registered func(Env) bool

	// CheckConfig names what in the host's own settings gets in ibid's way.
	CheckConfig func(Env) []Finding
	// RedactionGap says what redaction cannot cover in this host.
	RedactionGap Finding
	// RoundTrip sends a Probe through the installed plugin.
	RoundTrip func(context.Context, Env) Finding
	// Route, if set, says which of several ways into the host is in use.
	Route func(context.Context, Env) Finding
}

// NewHost returns the host that d describes, which must have a plugin or a relay.
func NewHost(d Description) Host {
	if d.Plugin == nil {
		return &relayed{described{d}}
	}
	return &described{d}
}

// Describe returns the description of a host that NewHost made.
func Describe(host Host) Description {
	return host.(interface{ description() Description }).description()
}

// Installable returns the hosts that have a plugin.
func Installable(descriptions []Description) []Host {
	var hosts []Host
	for _, d := range descriptions {
		if d.Plugin != nil {
			hosts = append(hosts, NewHost(d))
		}
	}
	return hosts
}

type described struct{ Description }

func (h *described) description() Description { return h.Description }

func (h *described) Name() string { return h.Description.Name }

func (h *described) Folder(env Env) string { return h.Plugin.Folder(env) }

func (h *described) Install(env Env) (Plan, error) {
	var plan Plan
	folder := h.Folder(env)
	entries, _ := os.ReadDir(folder) // no folder, no entries
	if len(entries) > 0 && !h.owns(folder) {
		return plan, fmt.Errorf("%s holds something other than ibid's plugin: move it away", folder)
	}
	if err := plan.WriteSettings(folder, env); err != nil {
		return plan, err
	}
	for _, below := range slices.Sorted(maps.Keys(h.Plugin.Files)) {
		if err := plan.Copy(filepath.Join(folder, below), h.Plugin.Files[below]); err != nil {
			return plan, err
		}
	}
	if h.Plugin.Register == nil {
		return plan, nil
	}
	err := h.Plugin.Register(&plan, env)
	return plan, err
}

func (h *described) Uninstall(env Env) (Plan, error) {
	var plan Plan
	if h.Plugin.Unregister != nil {
		if err := h.Plugin.Unregister(&plan, env); err != nil {
			return plan, err
		}
	}
	if folder := h.Folder(env); h.owns(folder) {
		plan.Remove(folder)
	}
	if h.Plugin.State == nil {
		return plan, nil
	}
	for _, path := range h.Plugin.State(env) {
		if Exists(path) {
			plan.Remove(path)
		}
	}
	return plan, nil
}

func (h *described) Installed(env Env) bool {
	if folder := h.Folder(env); Exists(folder) && h.owns(folder) {
		return true
	}
	return h.Plugin.Registered != nil && h.Plugin.Registered(env)
}

func (h *described) owns(folder string) bool { return h.Plugin.Owns == nil || h.Plugin.Owns(folder) }

func (h *described) Examine(ctx context.Context, env Env) []Finding {
	var findings []Finding
	if h.Plugin.CheckConfig != nil {
		findings = h.Plugin.CheckConfig(env)
	}
	if h.Plugin.RedactionGap.What != "" && Exists(env.Home.FailClosed()) {
		findings = append(findings, h.Plugin.RedactionGap)
	}
	// A pause folds nothing, and the check of the service reports it.
	if Exists(env.Home.Paused()) {
		return findings
	}
	findings = append(findings, h.Plugin.RoundTrip(ctx, env))
	if h.Plugin.Route != nil {
		findings = append(findings, h.Plugin.Route(ctx, env))
	}
	return findings
}

// Exists reports whether anything is at path, even a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Subfolder returns the files below a folder of embedded files.
func Subfolder(files fs.FS, name string) fs.FS {
	below, _ := fs.Sub(files, name) // it fails only for a malformed name
	return below
}
