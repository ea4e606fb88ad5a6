package tidy_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/replay/audit"
)

func FuzzApply(f *testing.F) {
	for _, c := range cases {
		f.Add(c.tool, c.arguments, c.text, false)
	}
	f.Fuzz(func(t *testing.T, tool, arguments, text string, failed bool) {
		result := toolResult{Tool: tool, Arguments: []byte(arguments), Text: text, Failed: failed}
		got := apply(result)
		if got != apply(result) {
			t.Fatal("two runs differ")
		}
		if json.Valid([]byte(text)) && !json.Valid([]byte(got)) {
			t.Fatalf("no longer JSON: %q", got)
		}
		if err := audit.Tidied(text, got, failed); err != nil {
			t.Fatalf("%v in %q", err, got)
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
		got := apply(toolResult{Tool: "Glob", Text: text})
		if !slices.Equal(pathsOf(got), strings.Split(text, "\n")) {
			t.Fatalf("other paths: %q", got)
		}
	})
}
