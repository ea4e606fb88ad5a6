package simulation

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// Below this many runs, as when one failure is replayed, shares mean nothing.
const leastRunsForShares = 50

func TestMain(m *testing.M) {
	for variable, setting := range map[string][2]string{
		"RAPID_SEED":       {"rapid.seed", "1"},
		"RAPID_CHECKS":     {"rapid.checks", "60"},
		"RAPID_NOFAILFILE": {"rapid.nofailfile", "true"},
	} {
		if os.Getenv(variable) != "" {
			continue
		}
		if err := flag.Set(setting[0], setting[1]); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestRandomSessionsKeepThePromises(t *testing.T) {
	dir, runs, runsWith := t.TempDir(), 0, map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, dir)
		t.Repeat(map[string]func(*rapid.T){
			// Repeat favours no action, and a session is mostly reads.
			"read":      w.read,
			"read more": w.read,
			"read on":   w.read,
			"search":    w.search,
			"ask again": w.askAgain,
			"change":    w.changeFile,
			"shrink":    w.shrinkHistory,
			"expand":    w.expandOrRestart,
			"collect":   w.keepHouse,
			"":          w.checkEveryMarkerExpands,
		})
		runs++
		for event := range w.happened {
			runsWith[event]++
		}
	})
	t.Logf("of %d runs: %v", runs, runsWith)
	if runs < leastRunsForShares {
		return
	}
	for event, percent := range map[string]int{
		"fold": 60, "fold in JSON": 15, "fold under host numbers": 3, "retry of a fold": 15, "asked again": 15, "orphan": 2, "cut": 15,
		"tidy": 5, "lean": 5, "annotate": 5, "fold beside a gap": 2, "text collected": 10, "snapshot": 10,
		"fold inside a line": 15,
	} {
		if runsWith[event]*100 < runs*percent {
			t.Errorf("%q happened in %d of %d runs, want %d%% for the checks to mean something", event, runsWith[event], runs, percent)
		}
	}
}
