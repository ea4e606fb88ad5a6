package jsonl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

func TestSplit(t *testing.T) {
	for file, want := range map[string][]string{
		`{"a":"}\"\\"} {"b":{}}`: {`1 {"a":"}\"\\"}`, `1 {"b":{}}`},
		"\n{\n \"a\": {}\n}{}\n": {"2 {\n \"a\": {}\n}", "4 {}"},
		"{\n{}\n":                {"1 {\n", "2 {}"},
		"[\n {\n {},\n]":         {"2 {\n", "3 {}"},
		"{} and {}\r\n[]":        {"1 {}", "1 and {}", "2 []"},
		"[{},\n":                 {"1 {}", "1 ["},
	} {
		var got []string
		for record, err := range jsonl.Split(strings.NewReader(file)) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, fmt.Sprintf("%d %s", record.Line, record.Data))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func TestControlsChangeOnlyInsideStrings(t *testing.T) {
	data := []byte("[\t\"\\\"\t\\\\\",\t\"\x00\"]")
	if got, want := string(jsonl.EscapeControls(data)), "[\t\"\\\"\\u0009\\\\\",\t\"\\u0000\"]"; got != want {
		t.Errorf("escaped %q, want %q", got, want)
	}
}
