package pipeline_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
)

func (h *host) check(tool string, arguments map[string]any, can bool) *ibidv1.CheckToolCallResponse {
	h.Helper()
	data, _ := json.Marshal(arguments)
	verdict, err := h.service().CheckToolCall(h.Context(), &ibidv1.CheckToolCallRequest{
		Session: "any", Tool: tool, Arguments: data, CanRewrite: can, CanSwapTool: can,
	})
	if err != nil {
		h.Fatal(err)
	}
	return verdict
}

func prefixed(format, text string) string {
	var out strings.Builder
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		out.WriteString(strings.ReplaceAll(format, "N", fmt.Sprint(i+1)) + line + "\n")
	}
	return out.String()
}

// printing is a call whose tool prints text in this form.
func (h *host) printing(form string) *request {
	switch {
	case strings.HasPrefix(form, "a.go:"):
		return h.call("grep", fmt.Sprintf(`{"pattern":"%d"}`, h.calls), form)
	case strings.HasPrefix(form, "@@"):
		return h.shell(fmt.Sprint("git diff HEAD~", h.calls), form)
	case strings.HasPrefix(form, "{"):
		return h.call("read_file", fmt.Sprintf(`{"path":"f%d.go"}`, h.calls), form)
	}
	return h.read(form)
}

// markerFor shows a text twice, the second time in this form, and returns the marker as the model reads it.
func (h *host) markerFor(text, form string, escapes int) string {
	h.Helper()
	h.pass(h.shell("cat a.go", text))
	_, reply := h.pass(h.printing(form))
	if len(reply.References) != 1 {
		h.Fatalf("%d references", len(reply.References))
	}
	return dedup.Unescape(string(reply.References[0].Marker), escapes)
}

func TestOnlyOurOwnMarkersAndPlaceholdersBlockACall(t *testing.T) {
	h := newHost(t)
	marker := h.markerFor(file("a", 30), file("a", 30), 0)
	for _, c := range []struct {
		tool, text string
		blocked    bool
	}{
		{"Write", "top\n" + marker, true},
		{"message", "see " + marker[:25], true},
		{"Write", "key = [ibid redacted: github-pat]", true},
		{"Write", "[ibid 123456789012: from some manual]", false},
		{"Bash", "ibid expand " + dedup.MarkerIDs(marker)[0], false},
		{"mcp__ibid__ibid_expand", marker, false},
	} {
		if verdict := h.check(c.tool, map[string]any{"path": "a", "content": c.text}, true); (verdict.BlockReason != "") != c.blocked || verdict.Arguments != nil {
			t.Errorf("%s %.40q: %v", c.tool, c.text, verdict)
		}
	}
}

func TestAMarkerInAWriteIsRestoredBareOrBlocked(t *testing.T) {
	text := strings.NewReplacer("request", `"say \"hi\""`, ":=", "=").Replace(file("a", 30))
	envelope, _ := json.Marshal(map[string]string{"content": prefixed("N|", text)})
	for name, c := range map[string]struct {
		form     string
		escapes  int
		restored bool
	}{
		"plain":          {text, 0, true},
		"numbered":       {prefixed("   N\t", text), 0, true},
		"search hits":    {prefixed("a.go:N:", text), 0, true},
		"added lines":    {"@@ -0,0 +1,30 @@\n" + prefixed("+", text), 0, true},
		"inside JSON":    {string(envelope), 1, true},
		"doubtful space": {prefixed("N: ", text), 0, false},
	} {
		h := newHost(t)
		h.configure("profile = 'exact'\n[input]\nmarkers = 'restore'")
		marker := h.markerFor(text, c.form, c.escapes)
		write := map[string]any{"path": "b.go", "content": "top\n  " + marker + "\nend\n", "mode": 420}
		verdict := h.check("Write", write, true)
		var got struct {
			Content string
			Mode    int
		}
		_ = json.Unmarshal(verdict.Arguments, &got)
		if restored := got.Content == "top\n"+text+"end\n" && got.Mode == 420; restored != c.restored || restored == (verdict.BlockReason != "") {
			t.Errorf("%s: %v", name, verdict)
		}
		for what, verdict := range map[string]*ibidv1.CheckToolCallResponse{
			"a host that cannot rewrite": h.check("Write", write, false),
			"a command":                  h.check("Bash", map[string]any{"path": ".", "command": "cat >b <<E\n" + marker + "\nE"}, true),
			"part of a line":             h.check("Write", map[string]any{"path": "b.go", "content": "// " + marker}, true),
		} {
			if verdict.BlockReason == "" || verdict.Arguments != nil {
				t.Errorf("%s, %s: %v", name, what, verdict)
			}
		}
	}
}

func TestARuleThatAHostCannotApplyBlocks(t *testing.T) {
	h := newHost(t)
	for answer, want := range map[string]string{
		`{"args":{"command":"ls"}}`: `arguments:"{\"command\":\"ls\"}"`,
		`{"tool":"safe"}`:           `tool:"safe"`,
		`{"block":"Not today."}`:    `block_reason:"Not today."`,
	} {
		h.configure(command(t, "echo '"+answer+"'"))
		if got := h.check("Bash", map[string]any{"command": "rm"}, true); got.String() != want {
			t.Errorf("got %v, want %s", got, want)
		}
		if got := h.check("Bash", map[string]any{"command": "rm"}, false); got.BlockReason == "" || got.Tool != "" || got.Arguments != nil {
			t.Errorf("%s, in a host that can change nothing: %v", answer, got)
		}
	}
}

func TestAPromptIsRedactedBeforeTheUsersCommandSeesIt(t *testing.T) {
	h := newHost(t)
	h.configure("[redact]\nenabled = true\n" + command(t, `if grep -q ghp_; then echo '{"block":"leak"}'; fi`))
	for _, canRewrite := range []bool{true, false} {
		reply, err := h.service().TransformPrompt(h.Context(), &ibidv1.TransformPromptRequest{Session: "s", Text: []byte("use " + token), CanRewrite: canRewrite})
		if err != nil || (reply.Text != nil) != canRewrite || !strings.HasSuffix(string(reply.Text)+reply.BlockReason, "use [ibid redacted: github-pat]") {
			t.Errorf("%v, %v", reply, err)
		}
	}
}

func TestANoteIsNotWrittenBack(t *testing.T) {
	h := newHost(t)
	h.configure("[annotate]\ntemplate = '{tokens} tokens'")
	text, _ := h.pass(h.read(`{"name":"app"}`))
	if verdict := h.check("Write", map[string]any{"path": "package.json", "content": text}, true); verdict.BlockReason == "" {
		t.Errorf("%s would be written", text)
	}
}
