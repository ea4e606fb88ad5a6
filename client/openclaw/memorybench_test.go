//go:build hosts

package openclaw_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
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

func sameHits(t *testing.T, a, b string) bool {
	return reflect.DeepEqual(copiesIn(t, a), copiesIn(t, b))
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
	// shownBy holds the call that first brought each snippet.
	shownBy := map[string]*hosttest.Call{}
	for i, query := range queries {
		call := r.ask(s, query)
		result, request := s.Result(call), s.Requests()[len(s.Requests())-1]
		turn := tally{baseline: counter.Count(baseline[i]), delivered: counter.Count(result)}
		wanted, got := pairHits(t, baseline[i], result)
		for at, want := range wanted {
			turn.hits++
			if first := shownBy[want.Snippet]; first == nil {
				shownBy[want.Snippet] = call
			} else if kept, found := request.Result(first); !found {
				t.Fatalf("turn %d: the host has dropped an earlier result, and left %d items: %.600v", i+1, len(request.Items), request.Items[:min(3, len(request.Items))])
			} else if !sameHits(t, kept.Text, s.Result(first)) {
				t.Errorf("turn %d: an earlier snippet did not stay visible, so the figures are wrong:\n%s\n%s", i+1, s.Result(first), kept.Text)
			} else {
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
		}
		turn.print(fmt.Sprint(i+1), query)
		total.add(turn)
	}
	total.print("all", r.name)

	if total.repeats == 0 || float64(total.folded) < foldedTarget*float64(total.repeated) {
		t.Errorf("%d of %d repeated tokens were folded, want %.0f%%", total.folded, total.repeated, 100*foldedTarget)
	}
}
