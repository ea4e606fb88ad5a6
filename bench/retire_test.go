package bench

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRetiringPaysOnTheCorpus(t *testing.T) {
	corpus := os.Getenv("IBID_CORPUS")
	if corpus == "" {
		t.Skip("IBID_CORPUS is not set")
	}
	for host, least := range map[string]float64{"claude-code": 0.085, "codex": 0.25} {
		found, err := Run(t.Context(), []string{filepath.Join(corpus, "native", host)}, Options{
			Profile: "tidy", Retire: true,
			InputPrice: new(3.0), CacheReadPrice: new(0.3), CacheWritePrice: new(3.75), OutputPrice: new(15.0),
		})
		if err != nil {
			t.Fatal(err)
		}
		saved, worst := found.outcome.Figures.Cost.Saved, found.outcome.Median.Worst
		if saved < least || worst < -0.02 || found.Faults > 0 {
			t.Errorf("%s: it saves %.4f, and %.4f in the worst session, with %d faults", host, saved, worst, found.Faults)
		}
	}
}
