package recording

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Mine lists the session files that the hosts keep for the user whose home
// folder is userHome, sorted. Each host's own variables can move them.
func Mine(userHome string) []string {
	moved := func(variable, otherwise string) string {
		path := strings.TrimSpace(os.Getenv(variable))
		if path == "~" || strings.HasPrefix(path, "~/") {
			path = filepath.Join(userHome, path[1:])
		}
		return cmp.Or(path, otherwise)
	}
	var files []string
	add := func(folder string, patterns ...string) {
		for _, pattern := range patterns {
			// A host that is not installed has no folder, which is no error.
			names, _ := doublestar.Glob(os.DirFS(folder), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
			for _, name := range names {
				files = append(files, filepath.Join(folder, filepath.FromSlash(name)))
			}
		}
	}
	add(moved("CLAUDE_CONFIG_DIR", filepath.Join(userHome, ".claude")), "projects/**/*.jsonl")
	add(moved("CODEX_HOME", filepath.Join(userHome, ".codex")), "{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}")
	add(moved("HERMES_HOME", filepath.Join(userHome, ".hermes")), "state.db", "profiles/*/state.db")
	pi := moved("PI_CODING_AGENT_DIR", filepath.Join(userHome, ".pi", "agent"))
	add(moved("PI_CODING_AGENT_SESSION_DIR", filepath.Join(pi, "sessions")), "**/*.jsonl")
	const openClaw = "agents/*/{agent/openclaw-agent.sqlite,sessions/*.jsonl}"
	if state := moved("OPENCLAW_STATE_DIR", ""); state != "" {
		add(state, openClaw)
	} else {
		// Each profile has a folder of its own.
		add(moved("OPENCLAW_HOME", userHome), "{.openclaw,.openclaw-*}/"+openClaw)
	}
	slices.Sort(files)
	return distinct(slices.DeleteFunc(files, func(file string) bool { return !isRegular(file) }))
}
