// Package pi installs and checks ibid's extension for the pi coding agent.
package pi

import (
	"context"
	"embed"
	"io/fs"
	"path/filepath"

	"github.com/ibid/ibid/client/js"
	"github.com/ibid/ibid/internal/cli/setup"
)

// Host is pi.
var Host setup.Host = setup.NewHost(setup.Description{
	Name:  "pi",
	Title: "pi",
	Logs:  logs,
	Plugin: &setup.Plugin{
		Folder:   folder,
		Owns:     owns,
		Files:    map[string]fs.FS{".": setup.Subfolder(manifests, "manifests"), "pi": sources, "js": js.Files},
		Register: register,
		RedactionGap: setup.Warn(
			"redaction cannot cover the system prompt, with AGENTS.md, or images. pi's session files keep the secrets",
			"keep secrets out of those"),
		RoundTrip: roundTrip,
	},
})

var (
	//go:embed *.ts
	sources embed.FS
	//go:embed manifests
	manifests embed.FS
)

func agentFolder(userHome string) string {
	return setup.FolderFrom("PI_CODING_AGENT_DIR", userHome, filepath.Join(userHome, ".pi", "agent"))
}

func logs(userHome string) []setup.LogFolder {
	usual := filepath.Join(agentFolder(userHome), "sessions")
	sessions := setup.FolderFrom("PI_CODING_AGENT_SESSION_DIR", userHome, usual)
	return []setup.LogFolder{{Path: sessions, Pattern: "**/*.jsonl"}}
}

func folder(env setup.Env) string {
	return filepath.Join(agentFolder(env.UserHome), "extensions", "ibid")
}

func owns(folder string) bool {
	return setup.Exists(filepath.Join(folder, setup.SettingsName)) || setup.Exists(filepath.Join(folder, "js", "ibid.ts"))
}

// register changes no setting, since pi loads every extension in that folder.
func register(plan *setup.Plan, _ setup.Env) error {
	plan.Note("Start pi again, or type /reload in it.")
	return nil
}

func roundTrip(ctx context.Context, env setup.Env) setup.Finding {
	const fix = "put Node.js 22.18 or later on the PATH, see ibid status, and run ibid install pi"
	return setup.ScriptRoundTrip(ctx, fix, nil, "node", filepath.Join(folder(env), "pi", "probe.ts"))
}
