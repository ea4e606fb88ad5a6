package toolcall

import (
	"slices"
	"testing"
)

func TestCommands(t *testing.T) {
	for _, c := range []struct {
		tool, arguments string
		want            []string
	}{
		{"Bash", `{"command":"cd web &&  npm   test | tail -5"}`, []string{"cd web", "npm test", "tail -5"}},
		{"Bash", `{"command":"CI=1 sudo /usr/bin/make all"}`, []string{"sudo /usr/bin/make all", "/usr/bin/make all", "make all"}},
		{"Bash", `{"command":"echo 'git diff' # git log"}`, []string{"echo git diff"}},
		{"Bash", `{"command":"cat <<EOF\nnpm test\nEOF"}`, []string{"cat"}},
		{"shell", `{"command":["bash","-lc","echo 'a'; ls"]}`, []string{"bash -lc echo 'a'; ls", "echo a", "ls"}},
		{"exec_command", `{"cmd":"uv run pytest -x"}`, []string{"uv run pytest -x", "pytest -x"}},
		{"tool_call", `{"id":"openclaw:core:exec","args":{"command":"ls"}}`, []string{"ls"}},
		{"exec", `text(await tools.exec_command({cmd: "ls"})); text(await tools.exec_command({cmd: "pwd"}))`, []string{"ls", "pwd"}},
		{"powershell", `{"command":"Get-Item (a"}`, []string{"Get-Item (a"}},
		{"str_replace_editor", `{"command":"view","path":"a.go"}`, nil},
		{"Read", `{"path":"npm test"}`, nil},
	} {
		if got := Read(c.tool, []byte(c.arguments)).Commands(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.arguments, got, c.want)
		}
	}
}
