package main

import "testing"

func TestEveryCommandHasHelp(t *testing.T) {
	s := newShell(t)
	overview := s.ok("", "--help")
	wantAll(t, overview, "IBID_HOME", "transform", "expand", "bench", "serve", "status", "stop")
	for _, command := range newRoot().Commands() {
		if command.Hidden {
			continue
		}
		if command.Short == "" {
			t.Errorf("%s has no summary", command.Name())
		}
		wantAll(t, overview, command.Short)
		wantAll(t, s.ok("", command.Name(), "--help"), "Usage:", "ibid "+command.Name())
	}
}

func TestCompletion(t *testing.T) {
	s := newShell(t)
	for _, name := range []string{"bash", "zsh", "fish"} {
		wantAll(t, s.ok("", "completion", name), name+" completion", "__complete")
	}
	wantAll(t, s.run("", "__complete", "tra").stdout, "transform\t")
	wantAll(t, s.run("", "__complete", "transform", "--profile", "").stdout, "observe\n", "exact\n")
}

func TestMistakesNameTheirCause(t *testing.T) {
	s := newShell(t)
	wantAll(t, s.fails("transfor"), `unknown command "transfor"; did you mean: transform`+"\n")
	wantAll(t, s.fails("config", "get", "profile"), "takes no arguments", "ibid config --help")
	wantAll(t, s.fails("transform", "--profile", "fast"), "fast", "exact", "ibid transform --help")
	wantAll(t, s.fails("transform", "absent.jsonl"), "absent.jsonl")
	wantAll(t, s.fails("bench", "absent"), "absent")
	wantAll(t, s.fails("expand"), "the id from a marker")
}
