package main

import (
	"path/filepath"

	"github.com/ibid/ibid/client/claudecode"
	"github.com/ibid/ibid/client/hermes"
	"github.com/ibid/ibid/client/openclaw"
	"github.com/ibid/ibid/internal/cli/setup"
)

// knownHosts is the one list of hosts. Every command that deals with hosts reads it.
var knownHosts = []setup.Description{
	setup.Describe(claudecode.Host),
	setup.Describe(hermes.Host),
	setup.Describe(openclaw.Host),
	{Name: "codex", Title: "Codex", Logs: codexLogs},
	{Name: "pi", Title: "pi", Logs: piLogs},
}

// hosts are those that ibid can install itself into.
var hosts = setup.Installable(knownHosts)

func codexLogs(userHome string) []setup.LogFolder {
	folder := setup.FolderFrom("CODEX_HOME", userHome, filepath.Join(userHome, ".codex"))
	return []setup.LogFolder{{Path: folder, Pattern: "{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}"}}
}

func piLogs(userHome string) []setup.LogFolder {
	agent := setup.FolderFrom("PI_CODING_AGENT_DIR", userHome, filepath.Join(userHome, ".pi", "agent"))
	folder := setup.FolderFrom("PI_CODING_AGENT_SESSION_DIR", userHome, filepath.Join(agent, "sessions"))
	return []setup.LogFolder{{Path: folder, Pattern: "**/*.jsonl"}}
}
