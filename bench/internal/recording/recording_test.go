package recording_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/bench/internal/recording/sqlite"
	"github.com/ibid/ibid/internal/replay/event"
)

func write(t *testing.T, folder, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t *testing.T, path string) *recording.File {
	t.Helper()
	f, err := recording.Open(path, sqlite.Open)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// expect compares a recording with one line of description per event or error.
func expect(t *testing.T, f *recording.File, want ...string) {
	t.Helper()
	if got := lines(f); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func lines(f *recording.File) (got []string) {
	for e, err := range f.Events() {
		line := fmt.Sprintf("%s/%s %s %s %s %s", e.Session, e.Context, e.Kind, e.Tool, e.Args, e.Text)
		if u := e.Usage; e.Kind == event.Usage {
			line += fmt.Sprintf(" %d+%d+%d>%d %s", u.Input, u.CacheRead, u.CacheWrite, u.Output, u.Model)
		}
		if e.CannotReplace {
			line += " (fixed)"
		}
		if e.IsError {
			line += " (failed)"
		}
		if err != nil {
			line = err.Error()
		}
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	return got
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestFind(t *testing.T) {
	folder := t.TempDir()
	b, a := write(t, folder, "sub/b.txt"), write(t, folder, "a.jsonl")
	got, err := recording.Find([]string{b, folder, folder + "/sub/../a.jsonl"})
	if err != nil || !slices.Equal(got, []string{a, b}) {
		t.Errorf("got %q, %v", got, err)
	}
	missing := filepath.Join(folder, "missing")
	if _, err := recording.Find([]string{a, missing}); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), missing) {
		t.Errorf("got %v", err)
	}
}

func TestFindThroughLinks(t *testing.T) {
	folder, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	a, moved := write(t, folder, "a"), t.TempDir()
	write(t, moved, "b")
	for name, target := range map[string]string{
		link: folder, folder + "/loop": folder, folder + "/same": a, folder + "/dead": "gone",
		folder + "/project": moved, moved + "/back": folder, folder + "/up": filepath.Dir(folder),
	} {
		if err := os.Symlink(target, name); err != nil {
			t.Skip(err)
		}
	}
	if got, err := recording.Find([]string{link}); err != nil || !slices.Equal(got, []string{filepath.Join(link, "a"), filepath.Join(link, "project", "b")}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEventFile(t *testing.T) {
	f := open(t, write(t, t.TempDir(), "run", zipped(`oops
{"kind":"call","call_id":"c","tool":"read","args":1}
{"kind":"call","call_id":"c","tool":"grep","args":2}
{"kind":"call","call_id":"c","context":"sub","tool":"list","args":3}
{"call_id":"c","text":"latest call"}
{"call_id":"c","tool":"own","text":"own tool"}
{"session":"s","call_id":"c","text":"no call"}`)))
	if f.Format != "events" {
		t.Errorf("format %q", f.Format)
	}
	for range 2 {
		expect(t, f, `line 1: an event must be a JSON object, but this begins "oops"`,
			"run/main call read 1", "run/main call grep 2", "run/sub call list 3",
			"run/main result grep 2 latest call", "run/main result own own tool", "s/main result no call")
	}
}

func TestUnknownFormats(t *testing.T) {
	const message = `"message":{"role":"user","content":"hi"}`
	for content, why := range map[string]string{
		"":                                    "empty",
		" \n":                                 "empty",
		"\x89PNG\r\n\x1a\n\x00":               "binary",
		"a.jsonl\x00\x00\n{\"text\":\"a\"}\n": "binary",
		"# Notes\n":                           "not JSON",
		`{"text":"cut`:                        "line 1: not valid JSON",
		`[1,2]`:                               "other JSON",
		`{"text":"a review","stars":5}`:       `other JSON, with the fields "stars", "text"`,
		"{\n  \"steps\": [\n    {\"text\":\"a\"}\n  ]\n}":                         "other JSON",
		`{"type":"message","id":"a","parentId":null,` + message + `}`:             "other JSON",
		`{"type":"user","uuid":"u","parentUuid":null,"message":{"parts":["hi"]}}`: "other JSON",
	} {
		_, err := recording.Open(write(t, t.TempDir(), "file", content), sqlite.Open)
		if !errors.Is(err, recording.ErrUnknownFormat) || !strings.Contains(err.Error(), why) {
			t.Errorf("%q: got %v, want %q", content, err, why)
		}
	}
}

func TestExampleSession(t *testing.T) {
	results := 0
	for e, err := range open(t, "../../../examples/scripted-session.jsonl").Events() {
		if err != nil {
			t.Fatal(err)
		}
		if e.Kind == event.Result && e.Tool != "" && e.Args != nil {
			results++
		}
	}
	if results < 10 {
		t.Errorf("only %d results", results)
	}
}

// wellFormed returns a recording's events, having checked what every reader promises.
func wellFormed(t *testing.T, f *recording.File, skipped func(error)) (events []event.Event) {
	t.Helper()
	begun, session := map[string]bool{}, ""
	for e, err := range f.Events() {
		if err != nil {
			skipped(err)
			continue
		}
		if e.Session != session && begun[e.Session] {
			t.Errorf("session %q comes back after %q", e.Session, session)
		}
		session, begun[e.Session] = e.Session, true
		if u := e.Usage; e.Kind == "" || e.Session == "" || e.Context == "" || min(u.Input, u.CacheRead, u.CacheWrite, u.Output) < 0 {
			t.Errorf("malformed event %+v", e)
		}
		events = append(events, e)
	}
	return events
}
