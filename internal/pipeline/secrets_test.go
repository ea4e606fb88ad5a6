package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

const redacting = "[redact]\nenabled = true\n"

func TestTheUsersCommandGetsNoSecretInArguments(t *testing.T) {
	h, log := newHost(t), filepath.Join(t.TempDir(), "events")
	h.configure(redacting + command(t, "cat >>"+log))
	h.pass(h.shell("login "+token, "done"))
	verdict := h.check("Bash", map[string]any{"command": "login " + token}, true)
	events, _ := os.ReadFile(log)
	if strings.Count(string(events), "login [ibid redacted") != 2 || verdict.String() != "" {
		t.Errorf("the command got %s, and the verdict is %v", events, verdict)
	}
}

func TestTheUsersCommandPutsNoSecretInAReasonAndNoPlaceholderInACall(t *testing.T) {
	h := newHost(t)
	for _, answer := range []string{`{"block":"use %s"}`, `{"args":{"command":"login %s"}}`} {
		h.configure(redacting + command(t, "echo '"+fmt.Sprintf(answer, token)+"'"))
		if reason := h.check("Bash", map[string]any{"command": "login"}, false).BlockReason; reason == "" || strings.Contains(reason, token) {
			t.Errorf("%s: %q", answer, reason)
		}
	}
	h.configure(redacting + command(t, "sed s/login/logon/"))
	if verdict := h.check("Bash", map[string]any{"command": "login " + token}, true); verdict.BlockReason == "" {
		t.Errorf("the call would run as %s", verdict.Arguments)
	}
}

func TestASecretIsFoundAcrossBlocks(t *testing.T) {
	secret := token[4:] + "Qw8Er5Ty2Ui7"
	for name, blocks := range map[string][2]string{
		"a key's body": {"-----BEGIN RSA PRIVATE" + " KEY-----", secret + "\n" + secret},
		"an echo":      {"password = " + secret, `{"got":"` + secret + `"}`},
	} {
		h := newHost(t)
		h.configure(redacting)
		r := h.read(blocks[0])
		r.Content = append(r.Content, textBlock(blocks[1]))
		if _, reply := h.try(r); len(reply.Content) != 2 || strings.Contains(reply.String(), secret) {
			t.Errorf("%s: %v", name, reply.Content)
		}
	}
}

func TestTidyDoesNotJoinUpASecretThatColoursHadSplit(t *testing.T) {
	h := newHost(t)
	h.configure(redacting)
	text, _ := h.pass(h.shell("go test ./...", strings.Repeat("\x1b[32mok\x1b[0m\n", 30)+"\x1b[01;31m\x1b[K"+token[:4]+"\x1b[m\x1b[K"+token[4:]+"\n"))
	if strings.Contains(text, token[4:]) {
		t.Errorf("%q", text)
	}
}

func TestAMarkerOverAPlaceholderExpandsToItsText(t *testing.T) {
	h := newHost(t)
	h.configure(redacting + `patterns = ['pin=(\S+)']`)
	body := file("a", 20) + "pin=1234\n" + file("b", 20)
	first, _ := h.pass(h.read(body))
	_, reply := h.pass(h.read(body))
	if got := h.textOf(reply.References[0].Id); got+"\n" != first {
		t.Errorf("got %s", got)
	}
}

func TestExpandRedactsForAClientThatAsks(t *testing.T) {
	h := newHost(t)
	body := file("a", 20) + token + "\n" + file("b", 20)
	h.pass(h.read(body))
	_, reply := h.pass(h.read(body))
	got, err := h.service().Expand(h.Context(), &ibidv1.ExpandRequest{Id: reply.References[0].Id, Redact: true})
	if err != nil || strings.Contains(string(got.Text), token) {
		t.Errorf("%v, %v", got, err)
	}
}
