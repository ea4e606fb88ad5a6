package toolcall

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzArguments(f *testing.F) {
	f.Add("Read", `{"file_path":"a/b.go","content":"x\ny"}`)
	f.Add("tool_call", `{"id":"openclaw:core:exec","args":{"command":"cd a && go test ./... | tail <[ibid 1"}}`)
	f.Add("bash", `for i in $(ls); do cat "$i"; done`)
	f.Add("exec", `for (const r of [await tools.exec_command({cmd: "ls", ...o})]) text(r?.output)`)
	f.Fuzz(func(t *testing.T, tool, arguments string) {
		label := Read(tool, []byte(arguments)).Label
		if label == "" || !utf8.ValidString(label) || strings.ContainsAny(label, "\r\n\x1b") {
			t.Errorf("the label is %q", label)
		}
		Read(tool, []byte(arguments)).Commands()
		if same := RewriteContent(arguments, func(text string) string { return text }); same != arguments {
			t.Errorf("no change gave %q", same)
		}
		changed := RewriteContent(arguments, func(text string) string { return text + "\"\n" })
		if json.Valid([]byte(arguments)) && !json.Valid([]byte(changed)) {
			t.Errorf("a change gave %q", changed)
		}
	})
}
