// Package opencode installs and checks ibid's plugin for OpenCode.
package opencode

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ibid/ibid/client/js"
	"github.com/ibid/ibid/internal/cli/setup"
)

// Host is OpenCode.
var Host setup.Host = setup.NewHost(setup.Description{
	Name:  "opencode",
	Title: "OpenCode",
	Logs:  logs,
	Plugin: &setup.Plugin{
		Folder:      folder,
		Owns:        owns,
		Files:       map[string]fs.FS{"opencode": sources, "js": js.Files},
		Register:    register,
		Unregister:  unregister,
		Registered:  registered,
		CheckConfig: checkConfig,
		RedactionGap: setup.Warn(
			"redaction cannot cover the system prompt, with AGENTS.md, or images. OpenCode's database keeps the secrets",
			"keep secrets out of those"),
		RoundTrip: roundTrip,
	},
})

//go:embed *.ts
var sources embed.FS

// OpenCode loads the files in its folder "plugins", but no folders. So a file there loads the plugin.
const (
	loaderHeading = "// Written by ibid install opencode.\n"
	loader        = loaderHeading + `export { default } from "../ibid/opencode/index.ts";` + "\n"
	restart       = "Start OpenCode again."
)

func configFolder(env setup.Env) string {
	usual := filepath.Join(env.UserHome, ".config")
	return filepath.Join(setup.FolderFrom("XDG_CONFIG_HOME", env.UserHome, usual), "opencode")
}

func folder(env setup.Env) string { return filepath.Join(configFolder(env), "ibid") }

func loaderPath(env setup.Env) string { return filepath.Join(configFolder(env), "plugins", "ibid.js") }

func logs(userHome string) []setup.LogFolder {
	data := setup.FolderFrom("XDG_DATA_HOME", userHome, filepath.Join(userHome, ".local", "share"))
	// A pre-release build has a database of its own, named for its channel.
	return []setup.LogFolder{{Path: filepath.Join(data, "opencode"), Pattern: "{opencode,opencode-*}.db"}}
}

func owns(folder string) bool {
	return setup.Exists(filepath.Join(folder, setup.SettingsName)) || setup.Exists(filepath.Join(folder, "js", "ibid.ts"))
}

func register(plan *setup.Plan, env setup.Env) error {
	if setup.Exists(loaderPath(env)) && !registered(env) {
		return fmt.Errorf("%s is something other than ibid's plugin: move it away", loaderPath(env))
	}
	plan.Write(loaderPath(env), []byte(loader))
	plan.Note(restart)
	return nil
}

func unregister(plan *setup.Plan, env setup.Env) error {
	if registered(env) {
		plan.Remove(loaderPath(env))
		plan.Note(restart)
	}
	return nil
}

func registered(env setup.Env) bool {
	data, err := os.ReadFile(loaderPath(env))
	return err == nil && bytes.HasPrefix(data, []byte(loaderHeading))
}

func checkConfig(setup.Env) []setup.Finding {
	if pure := os.Getenv("OPENCODE_PURE"); pure == "1" || pure == "true" {
		return []setup.Finding{setup.Fail("OPENCODE_PURE keeps OpenCode from loading plugins", "unset it")}
	}
	return nil
}

// roundTrip runs the plugin in the Bun that OpenCode is built on, so it needs no Node.js.
func roundTrip(ctx context.Context, env setup.Env) setup.Finding {
	program, err := setup.FindProgram(filepath.Join(env.UserHome, ".opencode", "bin", "opencode"), "opencode")
	if err != nil {
		return setup.Fail("there is no OpenCode to run the plugin with", "put opencode on the PATH")
	}
	const fix = "see ibid status, and run ibid install opencode"
	script := filepath.Join(folder(env), "opencode", "probe.ts")
	return setup.ScriptRoundTrip(ctx, fix, []string{"BUN_BE_BUN=1"}, program, script)
}
