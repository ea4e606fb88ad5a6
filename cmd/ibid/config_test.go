package main

import (
	"path/filepath"
	"testing"
)

func TestASettingActsOnTheNextCall(t *testing.T) {
	s := newShell(t)
	text := listing(40)
	s.transform(readOf("a", text), 1)
	wantAll(t, s.ok("", "config", "set", "profile", "observe"), "wrote ", "config.toml")
	if s.transform(readOf("b", text), 1)[0].folded() {
		t.Error("observe folded a repeat")
	}
	s.ok("", "config", "set", "profile", "exact")
	if !s.transform(readOf("c", text), 1)[0].folded() {
		t.Error("exact left a repeat")
	}
	wantAll(t, s.ok("", "config", "set", "profile", "exact"), "Nothing to change.")
	wantAll(t, s.ok("", "config", "set", "store.max_megabytes", "500"), "ibid stop")
}

func TestARefusedSettingLeavesTheFile(t *testing.T) {
	s := newShell(t)
	const text = "# mine\nprofile = 'lean'\n"
	writeFile(t, s.home, "config.toml", text)
	wantAll(t, s.fails("config", "set", "profile", "tiddy"), "use one of observe", "nothing was changed")
	wantAll(t, s.fails("config", "set", "profile"), "a key and a value")
	if got := readFile(t, filepath.Join(s.home, "config.toml")); got != text {
		t.Errorf("the file is now %q", got)
	}
	s.env = []string{"IBID_RETIRE=false"}
	wantAll(t, s.run("", "config", "set", "retire", "true").stderr, "IBID_RETIRE is set here")
}

func TestARuleMatchesAShellCommand(t *testing.T) {
	s := newShell(t)
	writeFile(t, s.home, "config.toml", "[[rule]]\ncommand = 'git diff'\nexempt = true\n")
	text := listing(40)
	ran := func(id, command string) string {
		return `{"session":"s","call_id":"` + id + `","tool":"Bash","args":{"command":"` + command + `"},"text":` + quoted(text) + "}\n"
	}
	got := s.transform(ran("a", "cat a")+ran("b", "cd web && git diff main")+ran("c", "git log"), 3)
	if got[1].Text != text || !got[2].folded() {
		t.Errorf("only the result of git diff should be whole: %+v", got[1:])
	}
}
