package pipeline_test

import (
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/store"
)

func TestAListOfResultsIsOneCommit(t *testing.T) {
	h, known, fresh := newHost(t), file("a", 30), file("b", 30)
	h.deliver(h.read(known), noRepeat)
	records := func() int {
		archive, err := h.store.Read(t.Context(), store.Session{Tenant: tenant, ID: "s"})
		if err != nil {
			t.Fatal(err)
		}
		return len(archive.Logs[0].Records)
	}
	before := records()
	results := []pipeline.Result{
		{Tool: "one", CallID: "x", Blocks: []string{known}},
		{Tool: "two", CallID: "y", Blocks: []string{fresh}},
		{Tool: "three", CallID: "z", Blocks: []string{fresh}},
	}
	var markers []string
	for range 2 {
		outcome, err := h.pipeline.Transform(t.Context(), pipeline.Target{Tenant: tenant, Session: "s"}, pipeline.Evidence{}, results...)
		if err != nil {
			t.Fatal(err)
		}
		first := outcome.Replies[0]
		if len(first.Folds) != 1 || outcome.Replies[1].Blocks != nil || outcome.Replies[2].Blocks != nil {
			t.Fatalf("only the first result has a source that has arrived: %+v", outcome.Replies)
		}
		if want := h.count(known) + uint64(first.TokensOut) + 2*h.count(fresh); outcome.Use.Fill != want || outcome.Use.Session != want {
			t.Errorf("use %+v, want %d", outcome.Use, want)
		}
		markers = append(markers, strings.Join(first.Blocks, ""))
	}
	if markers[0] != markers[1] || records() != before+1 {
		t.Errorf("the list and its retry made %d records, and the replies %q", records()-before, markers)
	}
}
