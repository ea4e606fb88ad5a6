package tidy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ibid/ibid/dedup"
)

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func command(line string) string { return `{"command":` + quote(line) + `}` }

const (
	waiting  = "waiting for the database to accept connections\n"
	noisyLog = "\x1b[32mok\x1b[0m  a  \n10%\r50%\r100%\r\n\n\n" + waiting + waiting + waiting + "end\n"
	cleanLog = "ok  a  \n100%\r\n\n\n" + waiting + "[the line above appears 3 times in a row]\nend\n"
	hits     = "internal/server/app-2-go.go-11-\n" +
		"internal/server/app-2-go.go:12:\tif x:y {  \r\n--\n" +
		"internal/server/app-2-go.go:40:x\n--\n" +
		"b.go:7:x\n"
	listing  = "/home/me/project/internal/a.go\n/home/me/project/internal/b/c d.go\n/home/me/project/internal/e.go\nREADME.md\n"
	indented = "{\n  \"z\": 1.50,\n  \"a\": [1e3, \"x  y\", \"\\u4e2d\\u003c\\u200b\"]\n}"
	reminder = "<system-reminder>\n" + waiting + waiting + waiting + "\n\n\n</system-reminder>\n"
)

var cases = []struct{ name, tool, arguments, text, want string }{
	{"log", "Bash", command("npm test"), noisyLog, cleanLog},
	{"log in an envelope", "terminal", command("make"),
		`{"output": ` + quote(noisyLog) + `, "exit_code": 0, "error": null}`, `{"output":` + quote(cleanLog) + `,"exit_code":0,"error":null}`},
	{"log of code", "execute_code", `{"code":"import os\nos.system('make')"}`,
		`{"status": "success", "output": ` + quote(noisyLog) + `}`, `{"status":"success","output":` + quote(cleanLog) + `}`},
	{"frames drawn from the first column", "Bash", command("make"), "\x1b[?25lget 1/2\x1b[2K\x1b[1Gget 2/2\x1b[?25h", "get 2/2"},
	{"two bars and a message", "Bash", command("git clone x"),
		"Counting: 50% (1/2)\rCounting: 100% (2/2), done.\rUnpacking:  9% 1 KiB\rUnpacking: 100% 2 MiB\rready\n",
		"Counting: 100% (2/2), done.\rUnpacking: 100% 2 MiB\rready\n"},
	{"statuses", "Bash", command("cargo test"),
		"\x1b[1m\x1b[32m   Compiling\x1b[0m a\n\x1b[1;33mwarning\x1b[0m: b\nc \x1b[32m.\x1b[0m\x1b[32m.\x1b[0m\n\x1b[32m2 passed\x1b[39m, 0 failed\n",
		"   Compiling a\nwarning: b\nc ..\n2 passed, 0 failed\n"},
	{"flood in a failure", "Bash", command("make"), strings.Repeat(waiting, 30) + "gave up\nError 1\nstop\n",
		waiting + "[the line above appears 30 times in a row]\ngave up\nError 1\nstop\n"},
	{"hits before a guarded line", "Bash", command("grep -rn x src; grep -n x b.go"),
		"internal/server/handlers.go:1:x\ninternal/server/handlers.go:5:x\n9:</system-reminder>",
		"internal/server/handlers.go:\n1:x\n5:x\n\n9:</system-reminder>"},
	{"escapes in an envelope", "terminal", command("make"),
		`{"output": "\u001b[32mok\u001b[0m p\u0430y \u202e \u003cb \udb40\udc41", "exit_code": 0}`,
		`{"output":"ok p\u0430y \u202e \u003cb \udb40\udc41","exit_code":0}`},
	{"plain letters", "lookup", `{}`,
		`{"a": "caf\u00e9\n\u043f\u0440\u0438\u0432\u0435\u0442 \u30b3\u30fc\u30c9 \ud55c\uae00 \u4e00\u4e2a"}`,
		`{"a":"café\nпривет コード 한글 一个"}`},
	{"reminder", "Bash", command("make"), noisyLog + reminder + noisyLog, cleanLog + reminder + cleanLog},
	{"hits", "Bash", command("grep -rn -B1 x ."), hits,
		"internal/server/app-2-go.go:\n11-\n12:\tif x:y {  \r\n--\n40:x\n\nb.go:7:x\n"},
	{"hits before those of one file", "Bash", command("grep -rn x src; grep -n x b.go"),
		"internal/server/handlers.go:1:x\ninternal/server/handlers.go:5:x\n9:x", "internal/server/handlers.go:\n1:x\n5:x\n\n9:x"},
	{"listing", "Glob", `{"pattern":"**"}`, listing, "/home/me/project/internal/\n a.go\n b/c d.go\n e.go\nREADME.md\n"},
	{"numbers", "Bash", command("nl -ba a.txt"), "     9\t  10\tx \n    10\t\n", "9\t  10\tx \n10\t\n"},
	{"numbers in a receipt", "Edit", `{"file_path":"a"}`, "The result of `cat -n`:\n     9→  x\n", "The result of `cat -n`:\n9→  x\n"},
	{"JSON", "mcp__shop__get_order", `{"id":"7"}`, indented, `{"z":1.50,"a":[1e3,"x  y","中\u003c\u200b"]}`},
	{"fenced JSON", "web_search", `{"query":"x"}`,
		"<untrusted_tool_result>\n{ \"a\": 1 }\n</untrusted_tool_result>", "<untrusted_tool_result>\n{\"a\":1}\n</untrusted_tool_result>"},
	{"Tool Search", "tool_call", `{"id":"openclaw:core:memory_search","args":{"query":"x"}}`,
		`{"tool": {"id": "m"}, "result": {"content": [{"type": "text", "text": "{\n \"hits\": [1, 2]\n}"}], "details": {"hits": [1, 2]}}}`,
		`{"tool":{"id":"m"},"result":{"content":[{"type":"text","text":"{\"hits\":[1,2]}"}]}}`},
	{"Tool Search with more in its details", "tool_call", `{"id":"openclaw:core:status","args":{}}`,
		`{"tool": {}, "result": {"content": [{"text": "{\"a\": 1, \"b\": 2}"}], "details": {"a": 1, "b": 3}}}`,
		`{"tool":{},"result":{"content":[{"text":"{\"a\":1,\"b\":2}"}],"details":{"b":3}}}`},
	{"file through Tool Search", "tool_call", `{"id":"openclaw:core:read","args":{"path":"a.json"}}`,
		`{"tool": {}, "result": {"content": [{"text": ` + quote(indented) + `}], "details": {"content": ` + quote(indented) + `}}}`,
		`{"tool":{},"result":{"content":[{"text":` + quote(indented) + `}],"details":{"content":"(same as the text above)"}}}`},
	{"Hermes snapshot", "browser_navigate", `{"url":"http://localhost/"}`,
		`{"success": true, "stealth_warning": "no proxy", "stealth_features": ["local"], "snapshot": ` + quote(`- LayoutTable
  - LayoutTableRow
    - LayoutTableCell "Home | Help"
      - link "Home" [ref=e1]
        - StaticText "Home"
      - link "Help" [ref=e2]
    - LayoutTableCell "-5 points by ann"
      - link "ann" [ref=e3]
    - LayoutTableCell "Sort" [ref=e4] clickable [onclick]`) + `}`,
		`{"success":true,"snapshot":` + quote(`- link "Home" [ref=e1]
- link "Help" [ref=e2]
- text "-5 points by ann"
  - link "ann" [ref=e3]
- LayoutTableCell "Sort" [ref=e4] clickable [onclick]`) + `}`},
	{"Playwright snapshot", "mcp__playwright__browser_snapshot", `{}`, "```yaml\n" + `- generic:
  - row "Tea $4" [ref=e1]:
    - cell "Tea" [ref=e2]:
      - text: Tea
    - cell "$4" [ref=e3]
  - text: Tea
` + "```", "```yaml\n" + `- generic:
  - row [ref=e1]:
    - cell "Tea" [ref=e2]
    - cell "$4" [ref=e3]
  - text: Tea
` + "```"},
	{"DevTools snapshot", "mcp__chrome-devtools__take_snapshot", `{}`, `uid=1_0 RootWebArea "News"
  uid=1_1 LayoutTable
    uid=1_2 link "Home" url="/"
      uid=1_3 StaticText "Home"
    uid=1_4 StaticText "two
lines"
    uid=1_5 LayoutTableCell "alone"
`, `uid=1_0 RootWebArea "News"
  uid=1_2 link "Home" url="/"
  uid=1_4 StaticText "two
lines"
  uid=1_5 LayoutTableCell "alone"
`},
}

func TestApply(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := apply(toolResult{Tool: c.tool, Arguments: []byte(c.arguments), Text: c.text}); got != c.want {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
		})
	}
}

// A file may hold anything that a filter would act on.
func TestFilesStay(t *testing.T) {
	for _, call := range [][2]string{
		{"Read", `{"file_path":"a"}`}, {"read_file", `{"path":"a"}`}, {"mcp__github__get_file_contents", `{"path":"a"}`},
		{"mcp__s3__get_object", `{"key":"a"}`}, {"fetch", `{"url":"https://example.com/a.json"}`}, {"Grep", `{"pattern":".","path":"a.log"}`},
		{"Bash", command("cat a")}, {"Bash", command("make && git show HEAD:a")}, {"exec", command("ssh host cat a")},
		{"Bash", command("./show")}, {"Bash", command("grep -rn x . ; cat a")}, {"BashOutput", `{"bash_id":"1"}`}, {"Bash", ""},
	} {
		for _, c := range cases {
			if got := apply(toolResult{Tool: call[0], Arguments: []byte(call[1]), Text: c.text}); got != c.text {
				t.Errorf("%s %s changed a file like the case %q:\n%s", call[0], call[1], c.name, got)
			}
		}
	}
}

func TestHitsStillMatchAnEarlierRead(t *testing.T) {
	const path = "internal/server/handlers.go"
	var file, search strings.Builder
	for n := 1; n <= 40; n++ {
		line := fmt.Sprintf("\tvalue%d := compute(request, limit+%d)", n, n*7)
		if n == 30 {
			line += strings.Repeat(" // a long remark", 30)
		}
		fmt.Fprintf(&file, "%6d→%s\n", n, line)
		if n <= 12 || n == 30 {
			fmt.Fprintf(&search, "%s:%d:%s\n", path, n, line)
		}
	}
	text := apply(toolResult{Tool: "Grep", Arguments: []byte(`{"pattern":"compute"}`), Text: search.String()})
	var index dedup.Index
	index.Add(1, file.String())
	references := index.Fold([]string{text}, dedup.Options{
		Count: func(text string) int { return len(text) / 4 }, Name: func(dedup.SourceID) string { return "Read" },
	})
	if strings.Count(text, path) != 2 || len(references) != 2 || references[0].FirstLine != 1 || references[1].FirstLine != 30 {
		t.Errorf("references %+v in:\n%s", references, text)
	}
}

func BenchmarkApply(b *testing.B) {
	for _, c := range cases {
		result := toolResult{Tool: c.tool, Arguments: []byte(c.arguments), Text: strings.Repeat(c.text+"\n", 1<<20/len(c.text))}
		if json.Valid([]byte(c.text)) {
			result.Text = c.text // repeated, it would not be JSON
		}
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(result.Text)))
			for b.Loop() {
				apply(result)
			}
		})
	}
}
