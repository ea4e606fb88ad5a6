package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/cli/setup"
)

func TestHostsSayWhereTheirLogsAre(t *testing.T) {
	for _, name := range []string{
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "HERMES_HOME", "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR",
	} {
		t.Setenv(name, "")
	}
	home := filepath.Join(t.TempDir(), "a [user]")
	touch := func(name string) string {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	var want []string
	for _, name := range []string{
		".claude/projects/p/s.jsonl", ".claude/projects/p/s/subagents/agent-a.jsonl",
		".codex/archived_sessions/rollout-a.jsonl.zst", ".codex/sessions/2026/01/01/rollout-b.jsonl",
		".gemini/tmp/p/chats/s/child.jsonl", ".gemini/tmp/p/chats/session-a.jsonl", ".gemini/tmp/p/chats/session-b.json",
		".hermes/profiles/work/state.db", ".hermes/state.db", ".openclaw-dev/agents/main/sessions/s.jsonl",
		".openclaw-dev/agents/main/sessions/t.jsonl.deleted.2026-01-01.zst", ".openclaw-dev/agents/main/sessions/u.jsonl.reset.2026-01-01",
		".openclaw/agents/main/agent/openclaw-agent.sqlite", ".pi/agent/sessions/p/s.jsonl",
	} {
		want = append(want, touch(name))
	}
	for _, name := range []string{".claude/history.jsonl", ".codex/auth.json", ".hermes/state.db-wal", ".hermes/.env"} {
		touch(name)
	}
	if got := setup.FindLogs(knownHosts, home); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}

	for variable, folder := range map[string]string{
		"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "HERMES_HOME": ".hermes", "OPENCLAW_STATE_DIR": ".openclaw", "PI_CODING_AGENT_DIR": ".pi/agent",
	} {
		if err := os.Rename(filepath.Join(home, folder), filepath.Join(home, variable)); err != nil {
			t.Fatal(err)
		}
		t.Setenv(variable, "~/"+variable)
	}
	// With its folder named outright, OpenClaw has no other profile.
	if got := setup.FindLogs(knownHosts, home); len(got) != len(want)-3 {
		t.Errorf("after moving them, got %q", got)
	}
}

func TestInstallOffersOnlyHostsWithAPlugin(t *testing.T) {
	if got := newInstall().ValidArgs; !slices.Equal(got, []string{"claude-code", "hermes", "openclaw", "opencode", "pi"}) {
		t.Errorf("install offers %q", got)
	}
}

func TestHostsWithoutAPluginAreSentToRun(t *testing.T) {
	s := newShell(t)
	programs := t.TempDir()
	s.env = []string{"PATH=" + programs}
	for _, host := range []string{"codex", "gemini"} {
		if err := os.WriteFile(filepath.Join(programs, host), nil, 0o700); err != nil {
			t.Fatal(err)
		}
		advice := "ibid run -- " + host
		if got := s.fails("install", host); !strings.Contains(got, advice) {
			t.Errorf("install says %s", got)
		}
		if got := s.ok("", "doctor"); !strings.Contains(got, advice) || strings.Contains(got, "no host") {
			t.Errorf("doctor says %s", got)
		}
	}
}
