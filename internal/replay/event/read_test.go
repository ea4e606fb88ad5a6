package event_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode"

	"github.com/ibid/ibid/internal/replay/event"
)

// transcript gives each event's text and each error's message, in order.
func transcript(r io.Reader) []string {
	var got []string
	for e, err := range event.Read(r) {
		if err != nil {
			e.Text = err.Error()
		}
		got = append(got, e.Text)
	}
	return got
}

func TestFields(t *testing.T) {
	result := func(text, literal, args string) event.Event {
		e := event.Event{Kind: event.Result, Context: event.MainContext, Text: text, Literal: literal}
		if args != "" {
			e.Args = []byte(args)
		}
		return e
	}
	for line, want := range map[string]event.Event{
		`{"kind":"call","session":"s","context":"sub","call_id":"c","tool":"read","args":{"a": 1.0},"is_error":true}`: {
			Kind: event.Call, Session: "s", Context: "sub", CallID: "c", Tool: "read", Args: []byte(`{"a": 1.0}`), IsError: true,
		},
		`{"kind":"compaction"}`: {Kind: event.Compaction, Context: event.MainContext},
		`{"text":""}`:           result("", "", ""),
		`{"text":"a","kind":null,"context":null,"args":null,"is_error":null}`: result("a", "a", ""),
		`{"other":{"text":"}"},"Text":1,"t\u0065xt":"a"}`:                     result("a", "a", ""),
		`{"text":"a","text":"b"}`:                                             result("b", "b", ""),
		`{"text":"a\\","args":"ls"}`:                                          result(`a\`, `a\\`, `"ls"`),
		`{"text":"\u0000\ud83d\n"}`:                                           result("\x00\ufffd\n", `\u0000\ud83d\n`, ""),
		"{\"text\":\"\xff\x00\t\",\t\"args\":[\"\x00\"]}":                     result("\xff\x00\t", "\xff\\u0000\\u0009", `["\u0000"]`),
	} {
		var got []event.Event
		for e, err := range event.Read(strings.NewReader(line)) {
			if err != nil {
				t.Errorf("%q: %v", line, err)
			}
			got = append(got, e)
		}
		if !reflect.DeepEqual(got, []event.Event{want}) {
			t.Errorf("%q:\n got %+v\nwant %+v", line, got, want)
		}
	}
}

func TestLayouts(t *testing.T) {
	const a, b = `{"text":"a"}`, `{"text":"b"}`
	for name, file := range map[string]string{
		"no final newline": a + "\n" + b,
		"CRLF and blanks":  "\r\n" + a + "\r\n \r\n" + b + "\r\n",
		"one line":         a + b + "\n",
		"joined files":     "\ufeff" + a + "\n\ufeff" + b,
		"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(a+"\n"+b, ""), "\x00") + "\x00",
		"pretty":           "{\n  \"args\": [\n    {\n    }\n  ],\n\n  \"text\": \"a\"\n}\n{\n\"text\": \"b\"\n}\n",
		"array":            "[" + a + ", " + b + "]",
		"array by lines":   "[\n" + a + ",\n" + b + "\n]\n",
		"pretty array":     "[{\r\n\t\"text\": \"a\"\r\n}, {\r\n\t\"text\": \"b\"\r\n}]",
		"long line":        `{"pad":"` + strings.Repeat("x", 300_000) + `","text":"a"}` + "\n" + b,
	} {
		if got := transcript(strings.NewReader(file)); !reflect.DeepEqual(got, []string{"a", "b"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestBrokenLineIsReportedAndSkipped(t *testing.T) {
	for line, want := range map[string]string{
		`{"text":"cut`:               "line 2: not valid JSON: it ends before",
		`{"text":"x",`:               "line 2: not valid JSON: it ends before",
		`{`:                          "line 2: not valid JSON: it ends before",
		`{"text":"x",}`:              "line 2: not valid JSON",
		`{"text":}, "tool":"x"}`:     "line 2: not valid JSON",
		`{"text":"C:\dir"}`:          "line 2: not valid JSON: invalid escape",
		"{\n \"a\": 1,\n oops\n}":    "line 4: not valid JSON",
		"\x1b[2J":                    `line 2: an event must be a JSON object, but this begins "\x1b[2J"`,
		`[1,2]`:                      "line 2: an event must be a JSON object, not an array",
		`null`:                       "line 2: an event must be a JSON object, not null",
		`{"text":7}`:                 `line 2: "text" must be a string, not a number`,
		`{"text":"","tool":{}}`:      `line 2: "tool" must be a string, not an object`,
		`{"text":"","is_error":"y"}`: `line 2: "is_error" must be true or false, not a string`,
		`{"kind":"x\u001b"}`:         `line 2: unknown kind "x\x1b"`,
		`{"text":null}`:              `line 2: a result needs a "text" field`,
	} {
		got := transcript(strings.NewReader("{\"text\":\"a\"}\n" + line + "\n{\"text\":\"b\"}\n"))
		if len(got) != 3 || got[0] != "a" || !strings.HasPrefix(got[1], want) || got[2] != "b" {
			t.Errorf("%q: got %q, want %q between a and b", line, got, want)
		}
	}
}

func TestCutOffArray(t *testing.T) {
	got := transcript(strings.NewReader("[\n{\"text\":\"a\"},\n"))
	if len(got) != 2 || got[0] != "a" || !strings.Contains(got[1], "never closed") {
		t.Errorf("got %q", got)
	}
}

func TestIOErrorEndsReading(t *testing.T) {
	for before, want := range map[string][]string{"": {"disk"}, "{\"text\":\"a\"}\n{\"te": {"a", "disk"}} {
		got := transcript(io.MultiReader(strings.NewReader(before), iotest.ErrReader(errors.New("disk"))))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachLineIsAnsweredBeforeTheNext(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	answered := make(chan struct{}, 8)
	go func() {
		for range event.Read(r) {
			answered <- struct{}{}
		}
	}()
	for _, line := range []string{"7\n", "{\"text\":\"a\"}\n", "{\"text\":\"cut\n", "{\n \"text\": \"b\"\n}\n"} {
		if _, err := io.WriteString(w, line); err != nil {
			t.Fatal(err)
		}
		select {
		case <-answered:
		case <-time.After(10 * time.Second):
			t.Fatalf("no answer to %q", line)
		}
	}
}

func TestEventsOutliveTheirLine(t *testing.T) {
	var events []event.Event
	for e := range event.Read(strings.NewReader("{\"text\":\"a\",\"args\":1}\n{\"text\":\"b\",\"args\":2}\n{}\n")) {
		if events = append(events, e); len(events) == 2 {
			break
		}
	}
	if e := events[0]; string(e.Args) != "1" || e.Text != "a" {
		t.Errorf("the first event became %+v", e)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("{\"text\":\"a\\n\x00\",\"args\":[\"\t\"]}")
	f.Add("[{\n \"kind\": \"call\"\n}, {")
	f.Fuzz(func(t *testing.T, junk string) {
		found := false
		for e, err := range event.Read(strings.NewReader("{\"kind\":\"user\"}\n" + junk + "\n{\"text\":\"last\"}\n")) {
			var broken *event.LineError
			if err != nil && (!errors.As(err, &broken) || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
				t.Errorf("unfit error %q", err)
			}
			if e.Args != nil && !json.Valid(e.Args) {
				t.Errorf("args %q are not JSON", e.Args)
			}
			found = found || e.Text == "last"
		}
		if !found {
			t.Error("the line after the junk was lost")
		}
	})
}

func BenchmarkRead(b *testing.B) {
	text := strings.Repeat(`    12\t\treturn fmt.Errorf(\"open %s: %w\", path, err)\n`, 80)
	file := []byte(strings.Repeat(`{"call_id":"c1","tool":"read","args":{"path":"a.go"},"text":"`+text+"\"}\n", 200))
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		for _, err := range event.Read(bytes.NewReader(file)) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}

func TestUsage(t *testing.T) {
	const file = `{"kind":"usage","input_tokens":1,"cache_read_tokens":2.0,"cache_write_tokens":3,"output_tokens":4,"model":"m","cache_write_1h_tokens":1}
{"text":"a","cannot_replace":true,"input_tokens":"ignored"}
{"kind":"usage","input_tokens":-1}
{"kind":"usage","output_tokens":"4"}
{"kind":"usage","input_tokens":5,"aside":true}`
	var got []string
	for e, err := range event.Read(strings.NewReader(file)) {
		got = append(got, fmt.Sprint(e.Usage, e.CannotReplace, err))
	}
	want := []string{
		"{1 2 3 4 1 false false m} false <nil>", "{0 0 0 0 0 false false } true <nil>",
		`{0 0 0 0 0 false false } false line 3: "input_tokens" must be a count of tokens, not -1`,
		`{0 0 0 0 0 false false } false line 4: "output_tokens" must be a count of tokens, not "4"`,
		"{5 0 0 0 0 true true } false <nil>",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTimeAndProject(t *testing.T) {
	const file = `{"text":"a","time":"2026-03-01T12:00:00+02:00","project":"/shop"}
{"text":"a","time":0.25,"project":{"id":7}}`
	var got []string
	for e, err := range event.Read(strings.NewReader(file)) {
		got = append(got, fmt.Sprintf("%s %s %v", e.At.UTC().Format(time.DateTime), e.Project, err))
	}
	if want := []string{"2026-03-01 10:00:00 /shop <nil>", "0001-01-01 00:00:00  <nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
