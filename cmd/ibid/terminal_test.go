//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// hostileName would set the window's title, clear the screen and reverse the line.
const hostileName = "x\x1b]0;t\a\u009b2J\u202e"

func onTerminal(t *testing.T, command *exec.Cmd) *os.File {
	t.Helper()
	screen, err := pty.StartWithSize(command, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { screen.Close() })
	return screen
}

func (s shell) screen(args ...string) string {
	s.t.Helper()
	command := s.command(args...)
	shown, _ := io.ReadAll(onTerminal(s.t, command)) // Linux ends a terminal with an error
	if err := command.Wait(); err != nil {
		s.t.Fatalf("ibid %v: %v: %s", args, err, shown)
	}
	return string(shown)
}

func wantOnlyText(t *testing.T, shown string) {
	t.Helper()
	if strings.Contains(shown, "\x1b]") || strings.ContainsAny(shown, "\a\u009b\u202e") {
		t.Errorf("control characters reached the terminal: %q", shown)
	}
	wantAll(t, shown, `\u009b2J`)
}

func hostileEvents(t *testing.T) string {
	text := listing(40) + hostileName + " ends the list\n"
	events := strings.ReplaceAll(readOf("a", text)+readOf("b", text), `"tool":"read"`, `"tool":`+quoted(hostileName))
	return writeFile(t, t.TempDir(), "events.jsonl", events)
}

func TestTheViewForPeople(t *testing.T) {
	s := newShell(t)
	shown := s.screen("transform", "--profile", "exact", hostileEvents(t))
	wantAll(t, shown, "a.txt", "[ibid ", "Results: 2", "saved")
	wantOnlyText(t, shown)
	hint := regexp.MustCompile(`ibid expand (\d+)`).FindStringSubmatch(shown)
	if hint == nil {
		t.Fatalf("no way back in %s", shown)
	}
	wantOnlyText(t, s.screen("expand", hint[1]))
	wantAll(t, s.ok("", "expand", hint[1]), hostileName)

	if shown := s.screen("transform", "--memory", example); !strings.Contains(shown, "saved") || strings.Contains(shown, "back: ibid expand") {
		t.Errorf("with nothing kept, it shows %s", shown)
	}
}

func TestBenchShowsProgressOnATerminal(t *testing.T) {
	s := newShell(t)
	// The run cannot end while its input is open, so the bar must be drawn.
	input, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	command := s.command("bench", "--full", "/dev/fd/3")
	command.ExtraFiles = []*os.File{input}
	screen := bufio.NewReader(onTerminal(t, command))
	input.Close()
	bar, _ := screen.ReadString('\n')
	wantAll(t, bar, "replaying", "0 of 1 files")

	if _, err := feed.WriteString(readFile(t, hostileEvents(t))); err != nil {
		t.Fatal(err)
	}
	feed.Close()
	rest, _ := io.ReadAll(screen)
	if err := command.Wait(); err != nil {
		t.Errorf("%v: %s", err, rest)
	}
	wantAll(t, string(rest), "8 of 8 replies")
	wantOnlyText(t, string(rest))
}

func TestJSONOnATerminalIsOnlyText(t *testing.T) {
	s := newShell(t)
	const name = "x\x7f\u009b2J\u202e\u2066\u061c"
	text := quoted(listing(40) + name)
	line := strings.ReplaceAll(resultLine("NAME", "a", text), `"NAME"`, quoted(name))
	events := writeFile(t, t.TempDir(), "events.jsonl", line)
	inOddFolder := s.with("IBID_HOME=" + filepath.Join(s.home, name))
	defer inOddFolder.ok("", "stop")
	inOddFolder.ok("", "start")
	writeFile(t, filepath.Join(s.home, name), "ibid.db.damaged-1", "") // so that doctor names the folder

	for _, args := range [][]string{
		{"transform", "--refs", events}, {"report", "--json"}, {"bench", "--json", events},
		{"status", "--json"}, {"config", "--json"}, {"doctor", "--json"},
	} {
		command := inOddFolder.command(args...)
		command.Stderr = io.Discard
		shown, _ := io.ReadAll(onTerminal(t, command))
		if err := command.Wait(); err != nil || strings.ContainsAny(string(shown), "\x7f\u009b\u202e\u2066\u061c") {
			t.Errorf("%s: %v: %.200q", args[0], err, shown)
		}
		wantAll(t, fmt.Sprint(decode[any](t, string(shown))), name)
	}
}

func TestForgettingAllAsksOnATerminalAndIsLogged(t *testing.T) {
	s := newShell(t)
	for _, c := range []struct {
		flag, typed string
		removes     bool
	}{{"", "\n", false}, {"", "no\n", false}, {"", "\x04", false}, {"", "Y\n", true}, {"--yes", "", true}} {
		s.transform(readOf("a", "ok"), 1)
		command := s.command(strings.Fields("forget --all " + c.flag)...)
		screen := onTerminal(t, command)
		if _, err := screen.WriteString(c.typed); err != nil {
			t.Fatal(err)
		}
		shown, _ := io.ReadAll(screen)
		succeeded, asked := command.Wait() == nil, strings.Contains(string(shown), "[y/N]")
		left := decode[storeCounts](t, s.ok("", "status", "--json")).Sessions
		if succeeded != c.removes || c.removes != (left == 0) || asked != (c.flag == "") {
			t.Errorf("%+v left %d sessions: %s", c, left, shown)
		}
	}
	const logged = `"msg":"forgot","tenant":"default","all":true,"sessions":1,"from":"local"`
	if log := readFile(t, filepath.Join(s.home, "service.log")); strings.Count(log, logged) != 2 {
		t.Errorf("the log has:\n%s", log)
	}
}
