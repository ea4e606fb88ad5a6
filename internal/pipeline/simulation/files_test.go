package simulation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

var (
	paths = []string{"a.go", "b.go"}
	words = strings.Fields(`server "quoted" back\slash naïve 世界 😀 <tag> request budget window`)
	// gutters print a path, a number and a line.
	gutters = []string{"%[3]s", "%[2]d→%[3]s", "%6[2]d\t%[3]s", "%[2]d|%[3]s", "%[2]d: %[3]s", "%4[2]d │ %[3]s", "%s:%d:%s"}
	// layouts print a hit's score and its passage.
	layouts = []string{"[hit] (0.%d) %s\n", "<doc score=\"0.%d\">%s</doc>\n", "(0.%d, '%s'), "}
)

// padded is the gutter that tidy shortens.
const padded = 2

// files is the project that every reader works on.
type files struct {
	lines   map[string][]string
	written int
}

// newLines are mostly unique. None starts with a digit or a space, so the model
// can tell a gutter from the text.
func (f *files) newLines(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		f.written++
		switch n := f.written; {
		case n%11 == 0:
			lines[i] = "}"
		case n%13 == 0:
			lines[i] = ""
		default:
			lines[i] = fmt.Sprintf("%svalue%d := compute(%s, %s, limit+%d)",
				strings.Repeat("\t", n%3), n, words[n%len(words)], words[n/3%len(words)], n*7)
		}
	}
	return lines
}

func (f *files) edit(t *rapid.T, path string) {
	lines := f.lines[path]
	at := rapid.IntRange(0, len(lines)-1).Draw(t, "at")
	switch rapid.SampledFrom([]string{"replace", "indent", "copy"}).Draw(t, "edit") {
	case "replace":
		end := min(at+rapid.IntRange(0, 3).Draw(t, "removed"), len(lines))
		f.lines[path] = slices.Replace(lines, at, end, f.newLines(rapid.IntRange(1, 4).Draw(t, "added"))...)
	case "indent":
		lines[at] = "\t" + lines[at]
	case "copy":
		f.lines[path] = slices.Insert(lines, at, slices.Clone(f.lines[paths[0]][:10])...)
	}
}

// call is a tool call that can be run again.
type call struct {
	Path      string `json:"path"`
	From      int    `json:"offset,omitempty"`
	Count     int    `json:"limit,omitempty"`
	Gutter    int    `json:"style,omitempty"`
	InJSON    bool   `json:"json,omitempty"`
	HostCount bool   `json:"numbered,omitempty"`
	Hits      int    `json:"layout,omitempty"`
	Command   string `json:"command,omitempty"`
	Content   string `json:"content,omitempty"`
}

func drawRead(t *rapid.T) call {
	c := call{Path: rapid.SampledFrom(paths).Draw(t, "path")}
	if rapid.Bool().Draw(t, "slice") {
		c.From, c.Count = rapid.IntRange(0, 20).Draw(t, "from"), rapid.IntRange(8, 40).Draw(t, "count")
	}
	switch rapid.SampledFrom([]string{"text", "json", "text", "host numbers", "shell"}).Draw(t, "form") {
	case "host numbers":
		c.HostCount = true
		return c
	case "shell":
		c.Command, c.Gutter = "cat -n "+c.Path, padded
		return c
	case "json":
		c.InJSON = true
	}
	c.Gutter = rapid.IntRange(0, len(gutters)-1).Draw(t, "gutter")
	return c
}

// drawSearch asks for overlapping windows of a file, each of them on one line.
func drawSearch(t *rapid.T) call {
	return call{
		Path: rapid.SampledFrom(paths).Draw(t, "path"),
		From: rapid.IntRange(0, 8).Draw(t, "from"), Count: rapid.IntRange(12, 20).Draw(t, "count"),
		Hits: rapid.IntRange(1, len(layouts)).Draw(t, "layout"), InJSON: rapid.Bool().Draw(t, "in JSON"),
	}
}

func (c call) tool() string {
	if c.Hits > 0 {
		return "memory_search"
	}
	if c.Content != "" {
		return "Write"
	}
	if c.Command != "" {
		return "Bash"
	}
	return "Read"
}

func (f *files) run(c call) string {
	if c.Content != "" {
		return "written"
	}
	text := f.read(c)
	if c.Hits > 0 {
		text = f.search(c)
	}
	if c.InJSON {
		return `{"ok":true,"size":1.50,"file":{"path":"` + c.Path + `","content":` + toJSON(text) + `}}`
	}
	return text
}

func (f *files) read(c call) string {
	var out strings.Builder
	for i, line := range f.lines[c.Path] {
		if i >= c.From && (c.Count == 0 || i < c.From+c.Count) {
			fmt.Fprintf(&out, gutters[c.Gutter]+"\n", c.Path, i+1, line)
		}
	}
	return out.String()
}

func (f *files) search(c call) string {
	const stride = 9
	var out strings.Builder
	lines := f.lines[c.Path]
	for _, from := range []int{c.From, c.From + stride} {
		window := lines[min(from, len(lines)):min(from+c.Count, len(lines))]
		fmt.Fprintf(&out, layouts[c.Hits-1], 99-from, strings.Join(window, " "))
	}
	return out.String()
}

func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
