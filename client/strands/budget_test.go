//go:build hosts

package strands_test

import (
	"encoding/json"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
	"github.com/ibid/ibid/internal/testing/tokentest"
	"github.com/ibid/ibid/tokens"
)

func TestTheReportCountsWhatTheModelGotAndABudgetRecovers(t *testing.T) {
	t.Parallel()
	w := hosttest.NewWorld(t)
	w.Configure(t, "[budget]\ncontext_tokens = 3500\ncontext_warn_percent = 60\n")
	s := hosttest.NewScene(t, w, driver{world: w}, hosttest.Options{})
	var report struct {
		Results   int
		TokensIn  int `json:"tokens_in"`
		TokensOut int `json:"tokens_out"`
		BySession []struct {
			Contexts []struct{ Fill struct{ State string } }
		} `json:"by_session"`
	}
	var calls []*hosttest.Call
	turn := func(call *hosttest.Call, want string) {
		t.Helper()
		calls = append(calls, call)
		s.Turn(hosttest.Do(call))
		must(t, json.Unmarshal([]byte(w.Ibid(t, "report", "--json")), &report))
		if got := report.BySession[0].Contexts[0].Fill.State; got != want {
			t.Errorf("after %d results the context's budget is %q, want %q", len(calls), got, want)
		}
	}
	a := s.File("a.txt", 60)
	turn(s.Cat(a, 0), "ok")
	turn(s.Cat(a, 1), "ok")
	turn(s.Cat(s.File("b.txt", 80), 0), "warning")
	turn(s.Cat(s.File("c.txt", 80), 0), "passed")
	s.Compact(t)
	turn(s.Cat(s.File("d.txt", 10), 0), "ok")

	// Plain tiktoken-go, on the requests that came over the wire.
	count, err := tokentest.Load(tokens.Default)
	must(t, err)
	received := 0
	for _, call := range calls {
		received += count(s.Result(call))
	}
	if report.Results != len(calls) || report.TokensOut != received || report.TokensIn <= received {
		t.Errorf("the model got %d tokens in %d results, and the report says %+v", received, len(calls), report)
	}
}
