//go:build unix

package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ibid/ibid/internal/report"
)

// withHosts gives the user a home apart from ibid's, and these programs on the PATH.
func (s shell) withHosts(programs ...string) (user shell, userHome string) {
	userHome, path := s.t.TempDir(), s.t.TempDir()
	for _, program := range programs {
		if err := os.WriteFile(filepath.Join(path, program), nil, 0o700); err != nil {
			s.t.Fatal(err)
		}
	}
	return s.with("HOME="+userHome, "PATH="+path), userHome
}

func writeBelow(t *testing.T, root, name, content string) string {
	if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700); err != nil {
		t.Fatal(err)
	}
	return writeFile(t, root, name, content)
}

func entriesBelow(root string) (names []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, _ error) error {
		names = append(names, name)
		return nil
	})
	return names[1:]
}

// answering types the answers ahead, and returns the screen.
func (s shell) answering(answers string, args ...string) string {
	command := s.command(args...)
	screen := onTerminal(s.t, command)
	_, _ = io.WriteString(screen, answers)
	shown, _ := io.ReadAll(screen) // Linux ends a terminal with an error
	_ = command.Wait()
	return string(shown)
}

func TestInstallFindsHostsAndSetsUpThoseConfirmed(t *testing.T) {
	s, userHome := newShell(t).withHosts("pi", "opencode", "codex")
	logs := writeBelow(t, userHome, ".claude/projects/demo/session.jsonl", readFile(t, example))
	saved := decode[report.Report](t, s.ok("", "bench", "--json", logs)).Figures.Cost.Saved
	before := entriesBelow(userHome)

	unasked := s.run("", "install")
	wantAll(t, unasked.stderr, "add --yes", "nothing was changed")
	row := fmt.Sprintf("Claude Code 1 %.1f%% %.1[1]f%% a plugin", 100*saved)
	wantAll(t, strings.Join(strings.Fields(unasked.stdout), " "), row, "pi none - - a plugin", "Codex none - - ibid run -- codex")
	wantAll(t, s.ok("", "install", "--dry-run"), "would write")
	if unasked.exit != 1 || saved <= 0 || strings.Contains(unasked.stdout, "Hermes") || !slices.Equal(entriesBelow(userHome), before) {
		t.Fatalf("%+v, and the home has %q", unasked, entriesBelow(userHome))
	}

	shown := s.answering("y\n\nYes\n", "install")
	wantAll(t, shown, "Set up Claude Code? [y/N]", "Set up OpenCode?", "Set up pi?", "Start it with: ibid run -- codex")
	if got := strings.Count(shown, "wrote the plugin"); got != 2 || slices.Contains(entriesBelow(userHome), ".config") {
		t.Errorf("%d plugins were written:\n%s", got, shown)
	}
	wantAll(t, s.ok("", "install", "--yes"), "Nothing to change.", "wrote the plugin in "+filepath.Join(userHome, ".config"))
}

func TestOneBrokenHostDoesNotKeepTheOthersFromBeingSetUp(t *testing.T) {
	s, userHome := newShell(t).withHosts("claude", "pi")
	writeBelow(t, userHome, ".claude/settings.json", "{broken")
	got := s.run("", "install", "--yes")
	wantAll(t, got.stderr, "Claude Code is not set up", "settings.json")
	wantAll(t, got.stdout, "wrote the plugin in "+filepath.Join(userHome, ".pi"))
	none, _ := s.withHosts()
	wantAll(t, none.fails("install", "--yes"), "found no host")
	if got.exit != 1 {
		t.Errorf("exit %d", got.exit)
	}
}

func TestUninstallingAllLeavesNothing(t *testing.T) {
	s, userHome := newShell(t).withHosts("claude", "hermes", "openclaw", "opencode", "pi")
	s.env = append(s.env, "IBID_HOME=")
	defer s.run("", "stop")
	s.ok("", "install", "--yes", "--statusline", "--profile", "exact")
	s.transform(readOf("a", listing(40)), 1)
	s.ok("", "pause")
	service := s.status().PID

	wantAll(t, s.fails("uninstall", "--all"), "add --yes")
	wantAll(t, s.answering("n\n", "uninstall", "--all"), "would remove", "ibid.db", "you did not agree")
	wantAll(t, s.ok("", "uninstall", "--all", "--dry-run"), "would remove")
	if s.status().PID != service {
		t.Fatal("the service was stopped without a yes")
	}
	wantAll(t, s.answering("y\n", "uninstall", "--all"), "Only the program is left")
	if left := entriesBelow(userHome); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
	waitUntilGone(t, service)
}

func TestUninstallingAllKeepsWhatIsTheUsers(t *testing.T) {
	s, userHome := newShell(t).withHosts()
	settings := writeBelow(t, userHome, ".claude/settings.json", `{"model": "opus"}`)
	writeFile(t, s.home, "notes.txt", "mine")
	s.ok("", "install", "claude-code")
	s.transform(readOf("a", listing(40)), 1)
	s.ok("", "uninstall", "--all", "--yes")
	if left := entriesBelow(s.home); !slices.Equal(left, []string{"notes.txt"}) || readFile(t, settings) != `{"model": "opus"}` {
		t.Errorf("it left %q and %s", left, readFile(t, settings))
	}
	wantAll(t, s.fails("uninstall"), "or --all")
}

// waitUntilGone takes a process that has ended but is not yet reaped for gone.
func waitUntilGone(t *testing.T, pid int) {
	for range 600 {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		if len(state) == 0 || state[0] == 'Z' {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Errorf("the service, process %d, still runs", pid)
}
