package pipeline_test

import (
	"os"
	"path/filepath"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/config"
)

func TestAMistakeInTheConfigLeavesTheUsersCommandOn(t *testing.T) {
	guard := command(t, `if grep -q '"event":"result"'; then echo '{"text":"hidden"}'; else echo '{"block":"no"}'; fi`)
	type guarded struct{ result, call, prompt bool }
	all := guarded{true, true, true}
	for text, want := range map[string]guarded{
		"profile = 'tidi'":                                               all,
		"[[rule]]\ntool = 'read'\nexmpt = true":                          all,
		"[[rule]]\ntol = 'bash'":                                         all,
		"profile = 'observe'\nprofle = 1":                                {},
		"[[rule]]\ntool = 'read'\nexempt = true\n[[rule]]\ntol = 'bash'": {call: true, prompt: true},
		"profile = 'tidi'\n[[rule]]\ntool = 'read'\nprofile = 'observe'": {prompt: true},
	} {
		h := newHost(t)
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(text+"\n"+guard), 0o600); err != nil {
			t.Fatal(err)
		}
		h.config = config.Load(path)
		result, _ := h.try(h.read("original"))
		call := h.check("Read", map[string]any{"path": "a"}, true)
		request := &ibidv1.TransformPromptRequest{Session: "s", Text: []byte("hello")}
		prompt, err := h.service().TransformPrompt(h.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if got := (guarded{result == "hidden", call.BlockReason != "", prompt.BlockReason != ""}); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}
