//go:build hosts

package openclaw_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/testing/hosttest"
)

// copyNotes makes OpenClaw's own pages on its concepts the agent's memory.
func copyNotes(t *testing.T, workspace string) {
	pages := hosttest.Cache(t, "openclaw", "node_modules", "openclaw", "docs", "concepts")
	must(t, os.CopyFS(filepath.Join(workspace, "memory"), os.DirFS(pages)))
}

// A route is one way for a model to reach memory_search.
type route struct {
	name, model string
	search      func(query string) hosttest.Call
}

var routes = []route{
	{"Tool Search", "mock/plain", func(query string) hosttest.Call { return throughToolSearch("memory_search", object{"query": query}) }},
	{"Code Mode", "mock/code", func(query string) hosttest.Call {
		return code(fmt.Sprintf("return await memory_search({query: %q})", query))
	}},
}

func code(program string) hosttest.Call {
	return hosttest.Call{Tool: "exec", Args: object{"title": "Run", "code": program}}
}

// ask searches in a user turn of its own.
func (r route) ask(s *hosttest.Scene, query string) *hosttest.Call {
	call := new(r.search(query))
	s.Turn(hosttest.Do(call))
	return call
}

// baseline returns what the model gets for each query while ibid is paused.
func (r route) baseline(t *testing.T, g *gateway, queries []string) (results []string) {
	g.Ibid(t, "pause")
	defer g.Ibid(t, "resume")
	s := g.scene(t, r.model)
	var calls []*hosttest.Call
	var steps []hosttest.Step
	for _, query := range queries {
		call := new(r.search(query))
		calls, steps = append(calls, call), append(steps, hosttest.Do(call))
	}
	s.Turn(steps...)
	for _, call := range calls {
		results = append(results, s.Result(call))
	}
	return results
}

type hit struct {
	Path, Snippet    string
	StartLine        int
	Score, TextScore json.Number
}

var marker = regexp.MustCompile(`\[ibid \d+: .*?\]`)

// shown is the snippet's own text that the model got.
func (h hit) shown() string { return marker.ReplaceAllString(h.Snippet, "") }

// copiesIn returns each list of hits in a result: Tool Search's wrapper has two.
func copiesIn(t *testing.T, result string) (copies [][]hit) {
	t.Helper()
	type payload struct{ Results []hit }
	var wrapper struct {
		Value  payload
		Result struct {
			Content []struct{ Text string }
			Details payload
		}
	}
	if err := json.Unmarshal([]byte(result), &wrapper); err != nil {
		t.Fatalf("the result is not valid JSON: %v\n%s", err, result)
	}
	payloads := []payload{wrapper.Value, wrapper.Result.Details}
	for _, block := range wrapper.Result.Content {
		var inner payload
		if strings.HasPrefix(block.Text, "{") {
			must(t, json.Unmarshal([]byte(block.Text), &inner))
		}
		payloads = append(payloads, inner)
	}
	for _, p := range payloads {
		if len(p.Results) > 0 {
			copies = append(copies, p.Results)
		}
	}
	if len(copies) == 0 {
		t.Fatalf("there are no hits in:\n%.1000s", result)
	}
	return copies
}

// pairHits returns the baseline's hits, and each one's copies in the result. Only
// the snippets may differ.
func pairHits(t *testing.T, baseline, result string) (wanted []hit, got [][]hit) {
	t.Helper()
	wanted = copiesIn(t, baseline)[0]
	got = make([][]hit, len(wanted))
	for _, hits := range copiesIn(t, result) {
		if len(hits) != len(wanted) {
			t.Fatalf("got %d hits, want %d:\n%s", len(hits), len(wanted), result)
		}
		for i, h := range hits {
			got[i] = append(got[i], h)
			if h.Snippet = wanted[i].Snippet; h != wanted[i] || h.Path == "" || h.Score == "" {
				t.Fatalf("got the hit %+v, want %+v", h, wanted[i])
			}
		}
	}
	return wanted, got
}

// memorySearch asks overlapping queries, the last of them after the pause.
func memorySearch(t *testing.T, g *gateway, r route) paused {
	queries := []string{"session pruning", "pruning tool results", "pruning old tool results"}
	baseline, s, seen := r.baseline(t, g, queries), g.scene(t, r.model), map[string]bool{}
	ask := func(t *testing.T, turn int) {
		wanted, got := pairHits(t, baseline[turn], s.Result(r.ask(s, queries[turn])))
		repeats := 0
		for i, want := range wanted {
			deliveries := 0
			if seen[want.Snippet] {
				repeats, deliveries = repeats+1, 1
			}
			for _, h := range got[i] {
				// A marker may leave a line that makes a poor first word, such as a rule.
				if len(h.shown()) > len(want.Snippet)/3 {
					deliveries++
				}
			}
			if seen[want.Snippet] = true; deliveries > 1 {
				t.Errorf("turn %d: the snippet at %s:%d was delivered again: %+v", turn+1, want.Path, want.StartLine, got[i])
			}
		}
		if turn > 0 && repeats == 0 {
			t.Errorf("turn %d repeats no snippet, so it proves nothing", turn+1)
		}
	}
	ask(t, 0)
	ask(t, 1)
	return paused{"memory search with " + r.name, s, func() { ask(s.T, 2) }}
}
