package tidy_test

import (
	"strings"
	"testing"
)

func wantUnchanged(t *testing.T, result toolResult) {
	t.Helper()
	if got := apply(result); got != result.Text {
		t.Errorf("%s %s changed\n%q to\n%q", result.Tool, result.Arguments, result.Text, got)
	}
}

// None of these logs is flagged, and none has a word that tells of a failure.
func TestWhatMayMeanSomethingStaysInAnyLog(t *testing.T) {
	for _, log := range []string{
		"left [sku\r] right [sku]\n", "a,b\rc,d\re,f\r", "left x\r\nright x\n", "tax 20%\rtip 100%\n", "rate 5%\rrate 7%\n",
		"part 1: 100%\rpart 2: 100%\n", "1/2 apples\r2/2 pears\n", "90%\r10%\r", "3/1/2026\r3/2/2026\n",
		"left:\na\n\nb\nright:\na\n\n\nb\n", "a\n \n\t\nb\n",
		"sum \x1b[31m4\x1b[0m\x1b[32m7\x1b[0m0\n", "sum \x1b[34m4\x1b[0m\x1b[33m7\x1b[0m0\n", "sum 1\x1b[1m.\x1b[0m5\n",
		"sum \x1b[32m-\x1b[0m5\n", "it is \x1b[32mnot\x1b[0m due\n", "\x1b[32mretries: 3\x1b[0m\n",
		"it is \x1b[9mnot\x1b[29m due\n", "it is \x1b[7mnot\x1b[27m due\n", "end\x1b[41m \x1b[0m\n", "a \x1b[8mb\x1b[0m\n",
		"a \x1b[4mb\x1b[0m\n", "a \x1b[38;5;1mb\x1b[0m\n", "a \x1b[38;2;32;1;2mb\x1b[0m\n", "a \x1b[38:5:1mb\x1b[0m\n",
		"\x1b[31mskip\x1b[0m\n\x1b[32mok\x1b[0m\n", "\x1b[32mok\nmore\x1b[0m\n",
		"\x1b[1m19\b8\x1b[0m\n", "19\x1b[1D8\n", "old\n\x1b[1A\x1b[2Knew\n", "a\x1b[20Cb\n", "1\x1b[K2\n",
		strings.Repeat("\x1b[33m"+waiting[:40]+"\x1b[0m\n"+"\x1b[34m"+waiting[:40]+"\x1b[0m\n", 2),
		waiting + waiting + waiting + "[the line above appears 2 times in a row]\n",
	} {
		wantUnchanged(t, toolResult{Tool: "Bash", Arguments: []byte(command("make test")), Text: log})
	}
}

func TestAFailureStays(t *testing.T) {
	run := []byte(command("make test"))
	wantUnchanged(t, toolResult{Tool: "Bash", Arguments: run, Text: noisyLog, Failed: true})
	wantUnchanged(t, toolResult{Tool: "Bash", Arguments: run, Text: strings.Repeat(waiting, 30), Failed: true})
	wantUnchanged(t, toolResult{Tool: "lookup", Text: indented, Failed: true})
	for _, sign := range []string{
		"Exit code 2", "\x1b[1mFAILED\x1b[0m", "KeyError: 1", "not ok 3", "2 failing", "✗ adds", "want:",
	} {
		wantUnchanged(t, toolResult{Tool: "Bash", Arguments: run, Text: noisyLog + sign})
	}
	for _, status := range []string{
		`"exit_code": -9`, `"status": "timeout"`, `"metadata": {"exit_code": 1}`, `"exit_code": 0, "error": "x"`,
	} {
		wantUnchanged(t, toolResult{
			Tool: "terminal", Arguments: run, Text: `{"output": ` + quote(noisyLog) + `, ` + status + `}`,
		})
	}
	wantUnchanged(t, toolResult{
		Tool: "tool_call", Arguments: []byte(`{"id":"openclaw:core:exec","args":{"command":"make"}}`),
		Text: `{"tool":{},"result":{"content":[{"text":` + quote(noisyLog) + `}],"details":{"exitCode":1}}}`,
	})
	wantUnchanged(t, toolResult{
		Tool: "Bash", Arguments: []byte(command("make test; cat -n a")), Text: "  7\tx\n 7\tx\n",
	})
}

func TestLinesThatCanBeReadInTwoWaysStay(t *testing.T) {
	const dir = "var/backups/of/the/nightly/job/"
	for _, lines := range [][]string{
		{"at-T10:15:00/a.txt:1:x", "at-T10:45:00/a.txt:2:x"},
		{"at-T10:15:00", "at-T10:45:00"},
		{"db.local:80:http/a.conf", "db.local:443:https/a.conf"},
		{"a.b:1:c d.txt:4:x", "a.b:2:c d.txt:4:x"},
		{"a.log:1:x", "a.log-2-old.txt:3:x", "a.log-3-old.txt:4:x"},
	} {
		text := dir + strings.Join(lines, "\n"+dir)
		wantUnchanged(t, toolResult{Tool: "Grep", Arguments: []byte(`{"pattern":"x"}`), Text: text})
	}
	for _, name := range []string{"a  README", "a -> b", " a", "\x1b[31mbroken\x1b[0m"} {
		wantUnchanged(t, toolResult{
			Tool: "Bash", Arguments: []byte(command("ls")), Text: strings.Repeat(dir+name+"\n", 4),
		})
	}
}

func TestJSONThatMayBeAFileStays(t *testing.T) {
	for _, call := range [][2]string{
		{"mcp__git__git_show", `{}`}, {"mcp__repo__get", `{"at":"main:api/order.avsc"}`},
		{"mcp__repo__get", `{"at":"HEAD~2:Pipfile"}`},
		{"mcp__repo__get", `{"name":"model.gltf"}`}, {"mcp__repo__get", `{"sha":"9fceb02"}`},
		{"mcp__kv__get", `{"name":"flags"}`},
		{"get_page", `{"address":"https://example.com/raw/7"}`}, {"browser_get_text", `{}`}, {"browser_navigate", `{}`},
		{"Grep", `{"pattern":".","path":".babelrc"}`},
	} {
		wantUnchanged(t, toolResult{Tool: call[0], Arguments: []byte(call[1]), Text: indented})
	}
	for _, text := range []string{indented + "\n", "\ufeff" + indented, "{\r\n  \"a\": 1\r\n}", "{\n\t\"a\": 1\n}"} {
		wantUnchanged(t, toolResult{Tool: "lookup", Text: text})
	}
	for _, tool := range []string{"shell", "terminal"} {
		wantUnchanged(t, toolResult{
			Tool: tool, Arguments: []byte(command("cat last")), Text: `{"output": "a", "exit_code": 0}`,
		})
	}
}

func TestLettersThatLookLikeOthersStayEscaped(t *testing.T) {
	for _, word := range []string{
		`g\u043e\u043egle`, `\u0441\u043e\u0440\u0443`, `l\u03bfg`, `\u0436ip`, `1\u04315`, `root\u3164`, `\u115f`, `\uffa0`,
		`\uff41dmin`, `\u212a`, `\u212b`, `f\u0131le`, `\ufb01le`, `\u0261o`, `it\u02bcs`, `\u01c0`, `\u13aa`, `\u0627`, `\uf900`,
		`a\u30fcb`, `a\u4e00b`, `努\u30ab`, `\u1112\u1161`, `e\u0301`, `\ud835\udc1a`, `\ud83d`, `\\u4e2d`,
	} {
		wantUnchanged(t, toolResult{Tool: "lookup", Text: `{"a":"` + word + `"}`})
	}
}

func TestASnapshotKeepsValuesAndSigns(t *testing.T) {
	for _, tree := range []string{
		"- textbox \"Name\" [ref=e1]:\n  - text: Name\n",
		"- cell \"(40)\" [ref=e1]:\n  - link \"40\" [ref=e2]\n",
	} {
		wantUnchanged(t, toolResult{Tool: "browser_snapshot", Text: tree})
	}
}
