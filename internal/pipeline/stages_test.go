package pipeline_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/config"
	"github.com/ibid/ibid/store"
)

var token = "ghp" + "_" + "Zk3vQ8mXw2LpT9cRb7NdY4hGf6JsA1eUo5Ki"

func (h *host) configure(text string) {
	h.Helper()
	path := filepath.Join(h.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		h.Fatal(err)
	}
	if h.config = config.Load(path); len(h.config.Problems) > 0 {
		h.Fatal(h.config.Problems)
	}
}

// command is the config of a user's stage that runs this shell script.
func command(t *testing.T, script string) string {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	run, _ := json.Marshal([]string{"sh", "-c", script})
	return fmt.Sprintf("[command]\nrun = %s\ntimeout = \"1m\"\n", run)
}

// pass delivers r whatever comes of it, and returns the text that the model gets.
func (h *host) pass(r *request) (string, *response) {
	h.Helper()
	text, reply := h.try(r)
	h.arrive(&ibidv1.Item{Receipt: reply.Receipt})
	return text, reply
}

func (h *host) try(r *request) (string, *response) {
	h.Helper()
	reply, err := h.service().TransformToolResult(h.Context(), r)
	if err != nil {
		h.Fatal(err)
	}
	if len(reply.Content) == 0 {
		return string(r.Content[0].GetText()), reply
	}
	return string(reply.Content[0].GetText()), reply
}

func (h *host) textOf(id string) string {
	h.Helper()
	expanded, err := h.service().Expand(h.Context(), &ibidv1.ExpandRequest{Id: id})
	if err != nil {
		h.Fatal(err)
	}
	return string(expanded.Text)
}

func stagesOf(t *testing.T, reply *response) (names []string) {
	t.Helper()
	tokens := reply.TokensIn
	for _, stage := range reply.Stages {
		if names = append(names, stage.Stage); stage.TokensIn != tokens {
			t.Errorf("%s took in %d tokens, and the stage before gave %d", stage.Stage, stage.TokensIn, tokens)
		}
		tokens = stage.TokensOut
	}
	if tokens != reply.TokensOut {
		t.Errorf("the last stage gave %d tokens, and the reply has %d", tokens, reply.TokensOut)
	}
	return names
}

func (h *host) shell(command, text string) *request {
	return h.call("terminal", fmt.Sprintf(`{"command":%q}`, command), text)
}

func TestEachStageGetsThePreviousOnesOutputAndARetryTheSameBytes(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'lean'\n[lean]\nmax_lines = 60\n[redact]\nenabled = true\n[annotate]\ntemplate = '{tokens} tokens'")
	h.pass(h.read(file("a", 20)))
	r := h.shell("go test ./...", "using "+token+"\n"+file("a", 20)+strings.Repeat("\x1b[32mok\x1b[0m\n", 30)+file("b", 300))
	text, reply := h.try(r)
	if got, want := stagesOf(t, reply), []string{"redact", "tidy", "lean", "dedup", "annotate"}; !slices.Equal(got, want) {
		t.Fatalf("stages %v, want %v:\n%s", got, want, text)
	}
	h.restart()
	if _, again := h.try(r); !proto.Equal(reply, again) {
		t.Errorf("a retry got\n%v\nafter\n%v", again, reply)
	}
	for _, id := range dedup.MarkerIDs(text) {
		text += "\n" + h.textOf(id)
	}
	for line := range strings.Lines(file("a", 20) + file("b", 300)) {
		if !strings.Contains(text, strings.TrimSpace(line)) {
			t.Fatalf("%q is neither shown nor behind a marker", line)
		}
	}
}

func TestWhatLeanLeftOutIsNoSourceAndNoOrphan(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'lean'\n[lean]\nmax_lines = 40")
	whole := file("a", 400)
	if text, _ := h.pass(h.shell("./run", whole)); strings.Contains(text, "a200 ") {
		t.Fatalf("nothing was left out:\n%s", text)
	}
	h.deliver(h.read(linesOf(whole, 190, 220)), noRepeat)
	if orphans := h.report(nil).Orphans; len(orphans) > 0 {
		t.Errorf("orphans: %v", orphans)
	}
	if text, _ := h.pass(h.shell("./run", whole)); text != whole {
		t.Errorf("asking again gave %d of %d bytes", len(text), len(whole))
	}
}

func TestAShortenedResultNeverCostsMoreThanTheHostsCut(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'lean'")
	r := h.shell("./run", file("a", 2000))
	r.SizeCap = &ibidv1.SizeCap{MaxChars: 30_000, HeadChars: 2000}
	if _, reply := h.try(r); len(reply.Content) > 0 || reply.TokensOut != reply.TokensIn {
		t.Errorf("%d tokens became %d", reply.TokensIn, reply.TokensOut)
	}
}

// spyStore keeps all that is written, before it is compressed.
type spyStore struct {
	store.Store
	written []string
}

func (s *spyStore) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	s.written = append(s.written, string(c.Record))
	for _, chunk := range c.Chunks {
		s.written = append(s.written, string(chunk.Data))
	}
	for _, reference := range c.References {
		s.written = append(s.written, string(reference.Data))
	}
	return s.Store.Commit(ctx, c)
}

func TestASecretReachesNeitherTheModelNorTheStore(t *testing.T) {
	for _, profile := range config.Profiles() {
		h := newHost(t)
		spy := &spyStore{Store: h.store}
		h.store = spy
		h.restart()
		h.configure(fmt.Sprintf("profile = %q\n[redact]\nenabled = true", profile))
		body := file("a", 150) + token + "\n" + file("b", 150)
		ignored := h.read(body)
		ignored.CannotReplace = true
		h.pass(ignored)
		for _, r := range []*request{
			h.read(body), h.read(body), h.shell(token, body), h.call("Read", `{"path":"AGENTS.md"}`, body), h.call("Read", `{"path":".env"}`, body),
		} {
			r.ArgumentsAreSource = true
			if text, reply := h.pass(r); strings.Contains(text, token[:12]) || !reply.Redacted {
				t.Errorf("%s: %s %s kept the secret", profile, r.Tool, r.Arguments)
			}
		}
		h.arrive(&ibidv1.Item{Kind: ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE, Text: []byte(body)}, shown("other", body))
		if written := strings.Join(spy.written, "\n"); strings.Contains(written, token[:12]) || !strings.Contains(written, "a150 ") {
			t.Errorf("%s: the store has the secret, or nothing at all", profile)
		}
	}
}

func TestTextFromBeforeRedactionIsRedactedOnItsWayBack(t *testing.T) {
	h := newHost(t)
	body := file("a", 20) + token + "\n" + file("b", 20)
	h.pass(h.read(body))
	text, reply := h.pass(h.read(body))
	h.configure("[redact]\nenabled = true")
	orphans := h.list(shown("x", text)).Orphans
	if got := h.textOf(reply.References[0].Id); len(orphans) != 1 || strings.Contains(got+string(orphans[0].Text), token) || !strings.Contains(got, "b20 ") {
		t.Errorf("expand gave %s\norphans: %v", got, orphans)
	}
}

func TestTheUsersCommand(t *testing.T) {
	for name, c := range map[string]struct {
		script, want string
		failed       bool
	}{
		"new text and status": {`grep -q '"text":"original","is_error":true' && echo '{"text":"summary","is_error":false}'`, "summary", false},
		"no answer":           {"cat >/dev/null", "original", true},
		"failure":             {`echo '{"text":"half done"}'; exit 1`, "original", true},
		"nonsense":            {"echo hello", "original", true},
	} {
		h := newHost(t)
		h.configure(command(t, c.script))
		r := h.read("original")
		r.IsError = true
		if text, reply := h.try(r); text != c.want || (reply.IsError == nil) != c.failed || reply.GetIsError() {
			t.Errorf("%s: %q, is_error %v", name, text, reply.IsError)
		}
	}
	h := newHost(t)
	h.configure(command(t, `sleep 60; echo '{"text":"late"}'`))
	h.config.Command.Timeout.Duration = 50 * time.Millisecond
	if text, _ := h.try(h.read("original")); text != "original" {
		t.Errorf("a late answer counted: %s", text)
	}
}

func TestANoteKeepsJSONValid(t *testing.T) {
	h := newHost(t)
	h.configure("profile = 'exact'\n[annotate]\ntemplate = '\"{tool}\" left {session_left}'")
	for text, want := range map[string]string{
		"plain":          "plain\n" + `[ibid note: "Read" left unlimited]`,
		"{\"a\": 1.0\n}": `{"a": 1.0,"ibid_note":"[ibid note: \"Read\" left unlimited]"` + "\n}",
		"{}":             `{"ibid_note":"[ibid note: \"Read\" left unlimited]"}`,
		"[1]":            "[1]",
		"":               `[ibid note: "Read" left unlimited]`,
	} {
		if got, _ := h.pass(h.read(text)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLimitsWarnArePassedAndRecover(t *testing.T) {
	h := newHost(t)
	h.settings = &ibidv1.Settings{WindowTokens: 3000}
	h.configure("[budget]\nsession_tokens = 1_000_000\nday_tokens = 3500\ncontext_warn_percent = 50\naction = 'annotate'")
	step := func(name string, lines int, want string) string {
		t.Helper()
		text, reply := h.pass(h.read(file(name, lines)))
		var got []string
		for _, limit := range reply.Budget.Limits {
			got = append(got, limit.Name+" "+strings.TrimPrefix(limit.State.String(), "LIMIT_STATE_"))
		}
		if strings.Join(got, ", ") != want {
			t.Fatalf("after %s: %v, want %s", name, reply.Budget, want)
		}
		return text
	}
	step("a", 50, "context OK, session OK, day OK")
	if text := step("b", 100, "context WARNING, session OK, day OK"); strings.Contains(text, "ibid note") {
		t.Error("a warning added a note")
	}
	if text := step("c", 150, "context PASSED, session OK, day PASSED"); !strings.Contains(text, "budget for this context is passed") {
		t.Errorf("no note in …%s", text[len(text)-100:])
	}
	h.report(&ibidv1.Evidence{Lost: true})
	step("d", 10, "context OK, session OK, day PASSED")
	h.now = h.now.Add(24 * time.Hour)
	step("e", 10, "context OK, session OK, day OK")
}

func TestAPassedBudgetMovesToLeanUntilItRecovers(t *testing.T) {
	h := newHost(t)
	h.configure("[budget]\ncontext_tokens = 6000\naction = 'lean'")
	for i, want := range []bool{false, true, false} {
		if i == 2 {
			h.report(&ibidv1.Evidence{Lost: true})
		}
		_, reply := h.pass(h.shell(fmt.Sprint("./run ", i), file(fmt.Sprintf("%c", 'a'+i), 300)))
		if slices.Contains(stagesOf(t, reply), "lean") != want {
			t.Errorf("result %d: %v", i, reply.Stages)
		}
	}
}

func TestRulesByToolAndPath(t *testing.T) {
	h := newHost(t)
	h.configure("[[rule]]\npath = 'docs/*.md'\nexempt = true\n[[rule]]\ntool = 'TERM*'\nprofile = 'lean'\nmax_lines = 30")
	h.pass(h.read(file("a", 50)))
	h.deliver(h.call("Read", `{"path":"/repo/docs/a.md"}`, file("a", 50)), ibidv1.PassReason_PASS_REASON_EXEMPT)
	h.deliver(h.call("Read", `{"path":"/repo/a.md"}`, file("a", 50)), folded)
	if text, _ := h.pass(h.shell("./run", file("b", 100))); strings.Count(text, "\n") > 35 {
		t.Errorf("the rule's cap did not apply:\n%s", text)
	}
	h.settings = &ibidv1.Settings{Profile: "exact"}
	h.deliver(h.shell("./other", file("c", 100)), noRepeat)
}

func TestLeanIsNeverWorseThanTidy(t *testing.T) {
	spaced := strings.ReplaceAll(file("a", 150), "\n", "\n\n\n")
	sizes := map[string]uint32{}
	for _, profile := range []string{"tidy", "lean"} {
		h := newHost(t)
		h.configure("profile = '" + profile + "'")
		h.arrive(&ibidv1.Item{Kind: ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE, Text: []byte(spaced)})
		_, reply := h.pass(h.shell("./run", spaced))
		sizes[profile] = reply.TokensOut
	}
	if sizes["lean"] > sizes["tidy"] {
		t.Error(sizes)
	}
}
