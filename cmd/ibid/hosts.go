package main

import (
	"path/filepath"

	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/client/hermes"
	"github.com/ibid/ibid/client/openclaw"
	"github.com/ibid/ibid/client/opencode"
	"github.com/ibid/ibid/client/pi"
	"github.com/ibid/ibid/internal/cli/setup"
)

// knownHosts is the one list of hosts. Every command that deals with hosts reads it.
var knownHosts = []setup.Description{
	setup.Describe(claudecode.Host),
	setup.Describe(hermes.Host),
	setup.Describe(openclaw.Host),
	setup.Describe(opencode.Host),
	setup.Describe(pi.Host),
	{Name: "codex", Title: "Codex", Logs: codexLogs},
}

// hosts are those that ibid can install itself into.
var hosts = setup.Installable(knownHosts)

func codexLogs(userHome string) []setup.LogFolder {
	folder := setup.FolderFrom("CODEX_HOME", userHome, filepath.Join(userHome, ".codex"))
	return []setup.LogFolder{{Path: folder, Pattern: "{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}"}}
}
