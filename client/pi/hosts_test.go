//go:build hosts

package pi_test

import (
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

	t.Run("doctor", func(t *testing.T) {
		if report := a.Ibid(t, "doctor"); !strings.Contains(report, "the plugin folds a repeat and expands it") {
			t.Error(report)
		}
	})
}
