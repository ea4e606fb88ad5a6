//go:build hosts

package pi_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

func TestPi(t *testing.T) {
	a := newAgent(t)
	hosttest.RunOnMessageList(t, a.World, a)

	t.Run("a compaction keeps a marker and drops its source", func(t *testing.T) {
		s := hosttest.NewScene(t, a.World, a, hosttest.Options{})
		f := s.File("a.txt", 60)
		folded := s.Cat(f, 1)
		s.Turn(hosttest.Do(s.Cat(f, 0)))
		// The repeat fits into what is kept, and the padding keeps the first turn out.
		a.Say(t, padding(keptTokens)+a.Model.Script(hosttest.Do(folded)).Prompt)
		a.call(t, object{"type": "compact"})
		s.Turn()
		s.WantRestored(folded, f)
	})

	t.Run("summaries under redaction", func(t *testing.T) { summariesUnderRedaction(t, a) })

	t.Run("doctor", func(t *testing.T) {
		if report := a.Ibid(t, "doctor"); !strings.Contains(report, "the plugin folds a repeat and expands it") {
			t.Error(report)
		}
	})
}

// summariesUnderRedaction checks that no summary is made in an outage, and that a branch's has no secret.
func summariesUnderRedaction(t *testing.T, a *agent) {
	const secret = "zebra-7731-crossing"
	s := hosttest.NewScene(t, a.World, a, hosttest.Options{})
	s.Turn()
	// Redaction is still off, so the session keeps this prompt as it is.
	a.Say(t, "Log in with "+secret+". "+a.Model.Script().Prompt)
	a.Say(t, padding(keptTokens)+a.Model.Script().Prompt)
	a.Configure(t, "[redact]\nenabled = true\npatterns = ['"+secret+"']\n")
	s.Turn()
	before := len(s.Requests())

	mend := a.Break(t)
	must(t, json.NewEncoder(a.input).Encode(object{"type": "compact"}))
	if a.await(t, "response").Success || len(s.Requests()) > before {
		t.Error("pi asked for a summary while nothing could be redacted")
	}
	mend()

	a.Say(t, "/leave-branch")
	has := func(text string) bool {
		return slices.ContainsFunc(s.Requests()[before:], func(r *hosttest.Request) bool { return r.Has(text) })
	}
	if has(secret) || !has("Log in with [ibid redacted: ") {
		t.Error("the branch's summariser got the secret, or did not get the prompt")
	}
}
