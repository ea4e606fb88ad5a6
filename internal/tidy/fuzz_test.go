package tidy_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/jsonstring"
	"github.com/ibid/ibid/internal/tidy"
)

var (
	word  = regexp.MustCompile(`[\pL\pN_]+`)
	noise = regexp.MustCompile(`(?m:^.*\r)|\x1b\[[0-9;?]*[@-~]|(uid=\S* )?(Layout\w+|StaticText|InlineTextBox|generic|text)|details`)
)

func plain(text string) string {
	for range 3 {
		text, _ = jsonstring.Decode(text)
	}
	return text
}

func lostWords(before, after string) []string {
	before = strings.ReplaceAll(before, "\r\n", "\n") // a line's ending overwrites nothing
	return slices.DeleteFunc(word.FindAllString(noise.ReplaceAllString(before, " "), -1),
		func(w string) bool { return strings.Contains(after, w) })
}

func FuzzApply(f *testing.F) {
	for _, c := range cases {
		f.Add(c.tool, c.arguments, c.text)
	}
	f.Fuzz(func(t *testing.T, tool, arguments, text string) {
		result := tidy.Result{Tool: tool, Arguments: []byte(arguments), Text: text}
		got := tidy.Apply(result)
		if got != tidy.Apply(result) {
			t.Fatal("two runs differ")
		}
		if json.Valid([]byte(text)) && !json.Valid([]byte(got)) {
			t.Fatalf("no longer JSON: %q", got)
		}
		if strings.Contains(text, `\`) && !json.Valid([]byte(text)) || strings.Contains(plain(text), "stealth_") {
			return // which escapes count is unclear, or words are meant to go
		}
		if lost := lostWords(plain(text), plain(got)); len(lost) > 0 {
			t.Fatalf("lost %q in %q", lost, got)
		}
	})
}

// pathsOf reads a grouped listing as a model is meant to.
func pathsOf(listing string) []string {
	var paths []string
	lines, heading := strings.Split(listing, "\n"), ""
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, " "):
			paths = append(paths, heading+line[1:])
		case i+1 < len(lines) && strings.HasPrefix(lines[i+1], " "):
			heading = line
		default:
			paths = append(paths, line)
		}
	}
	return paths
}

func FuzzListingKeepsItsPaths(f *testing.F) {
	f.Add(listing)
	f.Add("/a/long/way/down/the/tree/\n/a/long/way/down/the/tree/x/\n/a/long/way/down/the/tree/x/1\n/a/long/way/down/the/tree/x/2\n/a/long/way/up\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains("\n"+text, "\n ") || strings.ContainsAny(text, "\x1b{[\"") {
			t.Skip("not a plain listing")
		}
		got := tidy.Apply(tidy.Result{Tool: "Glob", Text: text})
		if !slices.Equal(pathsOf(got), strings.Split(text, "\n")) {
			t.Fatalf("other paths: %q", got)
		}
	})
}
