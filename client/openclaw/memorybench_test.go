//go:build hosts

package openclaw_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibid/ibid/tokens"
)

var memoryBench = flag.Bool("memory-bench", false, "measure memory_search in place of the host tests")

// foldedTarget is the share of repeated snippets' tokens that must be folded.
const foldedTarget = 0.9

type tally struct{ baseline, delivered, hits, repeats, repeated, folded int }

func (a *tally) add(b tally) {
	*a = tally{a.baseline + b.baseline, a.delivered + b.delivered, a.hits + b.hits, a.repeats + b.repeats, a.repeated + b.repeated, a.folded + b.folded}
}

func (a *tally) print(turn, query string) {
	fmt.Printf("| %s | %s | %d of %d | %d | %d | %.1f%% | %d of %d |\n",
		turn, query, a.repeats, a.hits, a.baseline, a.delivered, 100-100*float64(a.delivered)/float64(a.baseline), a.folded, a.repeated)
}

// measureMemory asks each query in a turn of its own, and compares what the model
// gets with what it gets while ibid is paused. It takes no figure from ibid.
func measureMemory(t *testing.T, g *gateway, r route) {
	list, err := os.ReadFile(filepath.Join("test", "queries.txt"))
	must(t, err)
	queries := strings.Split(strings.TrimSpace(string(list)), "\n")
	counter, err := tokens.Load(tokens.Default)
	must(t, err)
	baseline, s := r.baseline(t, g, queries), g.scene(t, r.model)

	fmt.Println("| Turn | Query | Repeated hits | Tokens without ibid | With ibid | Saved | Repeated snippets' tokens folded |\n|---|---|---|---|---|---|---|")
	var total tally
	var results []string
	seen := map[string]bool{}
	for i, query := range queries {
		result := s.Result(r.ask(s, query))
		results = append(results, result)
		turn := tally{baseline: counter.Count(baseline[i]), delivered: counter.Count(result)}
		wanted, got := pairHits(t, baseline[i], result)
		for at, want := range wanted {
			if turn.hits++; seen[want.Snippet] {
				// Of two copies, the one with more left counts.
				size, left := counter.Count(want.Snippet), 0
				for _, h := range got[at] {
					left = max(left, counter.Count(strings.TrimSpace(h.shown())))
				}
				turn.add(tally{repeats: 1, repeated: size, folded: size - left})
				if left > size/3 {
					t.Logf("turn %d left much of a repeat: %q", i+1, got[at][0].Snippet)
				}
			}
			seen[want.Snippet] = true
		}
		turn.print(fmt.Sprint(i+1), query)
		total.add(turn)
	}
	total.print("all", r.name)

	last := s.Requests()[len(s.Requests())-1]
	for i, result := range results {
		if !last.Has(result) {
			t.Fatalf("the result of turn %d did not stay visible, so the figures are wrong", i+1)
		}
	}
	if total.repeats == 0 || float64(total.folded) < foldedTarget*float64(total.repeated) {
		t.Errorf("%d of %d repeated tokens were folded, want %.0f%%", total.folded, total.repeated, 100*foldedTarget)
	}
}
