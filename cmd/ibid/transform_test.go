package main

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ibid/ibid/tokens"
)

// inBothModes runs test through the service and in one process.
func inBothModes(t *testing.T, test func(t *testing.T, s shell, mode string)) {
	t.Parallel()
	for _, mode := range []string{"--memory=false", "--memory"} {
		t.Run(mode, func(t *testing.T) { test(t, newShell(t), mode) })
	}
}

func TestRefsRebuildTheExample(t *testing.T) {
	inBothModes(t, func(t *testing.T, s shell, mode string) {
		counter, err := tokens.Load(tokens.Default)
		if err != nil {
			t.Fatal(err)
		}
		inputs, folded := exampleResults(t), 0
		for i, got := range s.transform("", len(inputs), mode, "--refs", example) {
			if got.rebuilt() != *cmp.Or(got.Filtered, &inputs[i]) {
				t.Errorf("%s cannot be rebuilt from its refs", got.CallID)
			}
			if in, out := counter.Count(inputs[i]), counter.Count(got.Text); got.TokensIn != in || got.TokensOut != out || out > in {
				t.Errorf("%s: reported %d → %d tokens, counted %d → %d", got.CallID, got.TokensIn, got.TokensOut, in, out)
			}
			folded += len(got.Refs)
		}
		if folded == 0 {
			t.Error("nothing was folded")
		}
		if files, _ := os.ReadDir(s.home); (len(files) == 0) != (mode == "--memory") {
			t.Errorf("the home holds %v", files)
		}
	})
}

func TestEachLineIsAnsweredBeforeTheNextIsSent(t *testing.T) {
	inBothModes(t, func(t *testing.T, s shell, mode string) {
		command := s.command("transform", mode)
		stdin, _ := command.StdinPipe()
		stdout, _ := command.StdoutPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		replies := bufio.NewReader(stdout)
		for _, step := range []struct{ id, text string }{{"a", "ok"}, {"b", listing(40)}, {"c", listing(40)}} {
			if _, err := io.WriteString(stdin, readOf(step.id, step.text)); err != nil {
				t.Fatal(err)
			}
			line, _ := replies.ReadString('\n')
			if got := decode[answer](t, line); got.CallID != step.id || got.folded() != (step.id == "c") {
				t.Errorf("%s was answered with %s", step.id, line)
			}
		}
		stdin.Close()
		if err := command.Wait(); err != nil {
			t.Error(err)
		}
	})
}

func TestOnlyWhatAContextHasIsFolded(t *testing.T) {
	inBothModes(t, func(t *testing.T, s shell, mode string) {
		text := listing(40)
		input := readOf("first", text) + resultLine("other", "session", quoted(text)) +
			`{"context":"agent",` + readOf("context", text)[1:] + readOf("repeat", text) +
			`{"kind":"compaction","session":"s"}` + "\n" + readOf("compacted", text)
		for _, got := range s.transform(input, 5, mode) {
			if got.folded() != (got.CallID == "repeat") {
				t.Errorf("%s: %.100q", got.CallID, got.Text)
			}
		}
	})
}

func TestObserveChangesNothing(t *testing.T) {
	text := listing(40)
	if got := newShell(t).transform(readOf("a", text)+readOf("b", text), 2, "--memory", "--profile", "observe")[1]; got.Text != text {
		t.Errorf("got %q", got.Text)
	}
}

func TestBrokenLinesAreNamedAndTheRestHandled(t *testing.T) {
	s, text := newShell(t), listing(40)
	input := readOf("a", text) + `{"text":7}` + "\n\n" + `{"kind":"reslut"}` + "\n" + `{"text":"cut` + "\n" + readOf("b", text)
	got := s.run("", "transform", "--memory", writeFile(t, t.TempDir(), "events.jsonl", input))
	warnings := strings.Split(strings.TrimSpace(got.stderr), "\n")
	if got.exit != 1 || len(warnings) != 3 {
		t.Fatalf("exit %d: %s", got.exit, got.stderr)
	}
	wantAll(t, warnings[0], "events.jsonl", "line 2", `"text" must be a string`)
	wantAll(t, warnings[1], "line 4", `unknown kind "reslut"`)
	wantAll(t, warnings[2], "line 5", "JSON")
	if all := answers(t, got.stdout, 2); all[0].Text != text || !all[1].folded() {
		t.Errorf("got %+v", all)
	}
}

func TestOddTextGetsThrough(t *testing.T) {
	inBothModes(t, func(t *testing.T, s shell, mode string) {
		inEachLine := func(odd string) string { return strings.ReplaceAll(quoted(listing(40)), " holds", odd) }
		for _, c := range []struct {
			name, literal string
			folds         bool
		}{
			{"empty", `""`, false},
			{"invalid UTF-8", inEachLine("\xff\xc3"), true},
			{"NUL", inEachLine(`\u0000`), true},
			{"CRLF", quoted(strings.ReplaceAll(listing(40), "\n", "\r\n")), true},
			{"lone surrogate", inEachLine(`\ud83d`), true},
			{"one huge line", quoted(strings.ReplaceAll(listing(4000), "\n", " ")), true},
			{"one line longer than the horizon", quoted(strings.ReplaceAll(listing(20_000), "\n", " ")), false},
		} {
			input := resultLine(c.name, "a", c.literal) + resultLine(c.name, "b", c.literal)
			output := s.ok(input, "transform", mode, "--refs", "--profile", "exact")
			got, want := answers(t, output, 2), decode[string](t, c.literal)
			if got[0].Text != want || got[1].rebuilt() != want || got[1].folded() != c.folds || !utf8.ValidString(output) {
				t.Errorf("%s: got %.200q, then %.200q", c.name, got[0].Text, got[1].Text)
			}
			if kept, sent := strings.Count(output, `\ud83d`), strings.Count(input, `\ud83d`); kept < sent {
				t.Errorf("%s: %d of %d halves of a surrogate pair were kept", c.name, kept, sent)
			}
		}
	})
}

func TestAnUnusableHomePassesResultsThrough(t *testing.T) {
	s, text := newShell(t), listing(40)
	s.home = filepath.Join(writeFile(t, s.home, "file", ""), "home")
	got := s.run(readOf("a", text)+readOf("b", text), "transform")
	if got.exit != 0 || strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("want exit 0 and one warning, got %d: %s", got.exit, got.stderr)
	}
	wantAll(t, got.stderr, "are not transformed", "IBID_HOME")
	for _, a := range answers(t, got.stdout, 2) {
		if a.Text != text || a.TokensIn == 0 || a.TokensOut != a.TokensIn {
			t.Errorf("got %+v", a)
		}
	}
}
