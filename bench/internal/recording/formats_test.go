package recording_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/ibid/ibid/bench/internal/recording"
	"github.com/ibid/ibid/bench/internal/recording/sqlite"
)

func content(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func indented(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	for line := range strings.Lines(text) {
		if err := json.Indent(&out, []byte(line), "", "  "); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func zstdOf(text string) []byte {
	w, _ := zstd.NewWriter(nil)
	defer w.Close()
	return w.EncodeAll([]byte(text), nil)
}

// story is what the sample of a format tells, read from a file named "s".
func story(format string) []string {
	usage, reply := "s/main usage 10+80+5>7 m", "ok"
	switch format {
	case "codex", "gemini-cli":
		usage = "s/main usage 10+80+0>7 m"
	case "strands":
		usage = "s/main usage 10+80+0>7"
	case "mini-swe-agent":
		reply = "```bash cat a ```"
	case "hermes-dump", "hermes-export", "nemo-gym", "messages", "swe-agent", "sharegpt":
		usage = ""
	}
	return slices.DeleteFunc([]string{
		began, usage, "s/main assistant " + reply,
		`s/main call bash {"command":"cat a"}`, `s/main result bash {"command":"cat a"} café menu`,
	}, func(line string) bool { return line == "" })
}

func TestEveryFormatHoweverSaved(t *testing.T) {
	samples, _ := filepath.Glob("testdata/*.json*")
	if len(samples) < 21 {
		t.Fatalf("only %d samples", len(samples))
	}
	for _, sample := range samples {
		format, _, _ := strings.Cut(filepath.Base(sample), ".")
		text := content(t, sample)
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for how, saved := range map[string]string{
			"plain": text, "gzip": zipped(text), "zstd": string(zstdOf(text)), "utf-16": utf16, "bom": "\ufeff" + text,
			"blank lines": "\n" + strings.ReplaceAll(text, "\n", "\n \n"), "no last newline": strings.TrimSpace(text),
			"pretty with crlf": strings.ReplaceAll(indented(t, text), "\n", "\r\n"), "cut short": text + `{"type":"mess`,
		} {
			t.Run(filepath.Base(sample)+"/"+how, func(t *testing.T) {
				f := open(t, write(t, t.TempDir(), "s", saved))
				got, want := lines(f), story(format)
				if format == "events" && how == "pretty with crlf" {
					// An event file's arguments are kept as they are spelled.
					got = strings.Split(strings.NewReplacer(`{ "command": "cat a" }`, `{"command":"cat a"}`).Replace(strings.Join(got, "\n")), "\n")
				}
				if how == "cut short" {
					want = append(want, fmt.Sprintf("line %d: not valid JSON: it ends before a quote or bracket is closed", strings.Count(text, "\n")+1))
					slices.Sort(got)
					slices.Sort(want)
				}
				if f.Format != format || !slices.Equal(got, want) {
					t.Errorf("format %q, events:\n%s\nwant:\n%s", f.Format, strings.Join(got, "\n"), strings.Join(want, "\n"))
				}
			})
		}
	}
}

// A file joined to a copy of itself must not give one context a result twice.
func TestACopyIsNoRepetition(t *testing.T) {
	samples, _ := filepath.Glob("testdata/*.json*")
	for _, sample := range samples {
		text := content(t, sample)
		f := open(t, write(t, t.TempDir(), "s", text+text))
		results := slices.DeleteFunc(lines(f), func(line string) bool { return !strings.Contains(line, " result ") })
		// An event file means what it says.
		if f.Format != "events" && (len(results) == 0 || len(slices.Compact(slices.Clone(results))) != len(results)) {
			t.Errorf("%s: %q", sample, results)
		}
	}
}

func FuzzOpen(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*.json*")
	for _, sample := range samples {
		f.Add([]byte(content(f, sample)))
	}
	for _, statements := range []string{hermesSchema + hermesRows, openClawSchema + openClawRows} {
		path := filepath.Join(f.TempDir(), "db")
		_ = create(f, path, "PRAGMA page_size = 512;"+statements).Close()
		f.Add([]byte(content(f, path)))
	}
	path := filepath.Join(f.TempDir(), "s")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		safe := func(err error) {
			if strings.ContainsAny(err.Error(), "\x1b\r\x00") {
				t.Errorf("an error holds a control character: %q", err)
			}
		}
		file, err := recording.Open(path, sqlite.Open)
		if err != nil {
			safe(err)
			return
		}
		defer file.Close()
		wellFormed(t, file, safe)
	})
}
