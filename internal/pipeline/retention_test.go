package pipeline_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/store"
)

const day = 24 * time.Hour

// collectAfter moves the clock, collects, and forgets what the pipeline has cached.
func (h *host) collectAfter(wait time.Duration) store.Stats {
	h.Helper()
	h.now = h.now.Add(wait)
	if _, err := h.pipeline.Collect(h.Context(), tenant); err != nil {
		h.Fatal(err)
	}
	h.restart()
	stats, err := h.store.Stats(h.Context(), tenant)
	if err != nil {
		h.Fatal(err)
	}
	return stats
}

func (h *host) hasText(text string) bool {
	_, err := h.store.Chunks(h.Context(), store.Session{Tenant: tenant, ID: "s"}, []store.Address{store.NewChunk([]byte(text)).Address})
	return err == nil
}

func TestOnlySourcesAndMarkersKeepText(t *testing.T) {
	h := newHost(t)
	gone, marked, source, unconfirmed := file("a", 15), file("b", 15), file("c", 15), file("d", 15)
	h.deliver(h.read(gone), noRepeat)
	h.deliver(h.read(marked), noRepeat)
	id := h.deliver(h.read(marked), folded).References[0].Id
	h.report(&ibidv1.Evidence{Lost: true})
	h.send(h.read(unconfirmed), noRepeat)
	h.deliver(h.read(source), noRepeat)
	if h.collectAfter(time.Minute); h.hasText(gone) || !h.hasText(unconfirmed) {
		t.Errorf("after a minute: lost text %v, pending text %v", h.hasText(gone), h.hasText(unconfirmed))
	}
	if stats := h.collectAfter(29 * day); stats.Chunks != 2 || h.hasText(unconfirmed) {
		t.Errorf("after 29 days: %+v", stats)
	}
	h.wantIn(h.textOf(id), "b15 ")
	h.deliver(h.read(source), folded)

	// Expanding it and using the context have each begun another 30 days.
	h.collectAfter(30 * day)
	h.wantIn(h.textOf(id), "b15 ")
	if stats := h.collectAfter(31 * day); stats.Chunks+stats.References+stats.Sessions != 0 {
		t.Errorf("after 31 idle days: %+v", stats)
	}
	if _, err := h.service().Expand(h.Context(), &ibidv1.ExpandRequest{Id: id}); !errors.Is(err, pipeline.ErrUnknownID) {
		t.Errorf("an expired marker: %v", err)
	}
}

func TestATurnsLastReplyIsStillASourceAfterAPause(t *testing.T) {
	h := newHost(t)
	reply := h.send(h.read(file("a", 15)), noRepeat)
	h.collectAfter(12 * time.Hour)
	h.arrive(&ibidv1.Item{Receipt: reply.Receipt})
	h.deliver(h.read(file("a", 15)), folded)
}

func TestAMarkerThatIsReportedPresentDoesNotExpire(t *testing.T) {
	h := newHost(t)
	h.pass(h.read(file("a", 15)))
	text, reply := h.pass(h.read(file("a", 15)))
	for range 3 {
		h.list(shown("x", text))
		h.collectAfter(20 * day)
	}
	h.wantIn(h.textOf(reply.References[0].Id), "a15 ")
}

// An always-on assistant whose host trims its history never reports a loss.
func TestATrimmedContextKeepsAShortLogAndItsState(t *testing.T) {
	h := newHost(t)
	var window []*ibidv1.Item
	name := func(i int) string { return fmt.Sprintf("f%dx", i) }
	const results = 400
	for i := range results {
		r := h.read(file(name(i), 15))
		r.Evidence = &ibidv1.Evidence{Live: &ibidv1.LiveList{Items: window}}
		h.send(r, noRepeat)
		window = append(window[max(len(window)-4, 0):], listed(r.CallId, file(name(i), 15)))
		h.now = h.now.Add(day / 2)
	}
	before := h.list(window...).Budget
	stats := h.collectAfter(time.Hour)
	archive, err := h.store.Read(h.Context(), store.Session{Tenant: tenant, ID: "s"})
	if err != nil || len(archive.Logs[0].Records) > 300 || stats.Chunks != int64(len(window)) {
		t.Fatalf("%d records, %+v, %v", len(archive.Logs[0].Records), stats, err)
	}
	after := h.list(window...)
	if h.wantBudget(after.Budget, before.FillTokens, before.SpentTokens); len(after.Wanted) > 0 {
		t.Errorf("texts are wanted again: %v", after.Wanted)
	}
	h.deliver(h.read(file(name(results-5), 15)), folded)
	h.deliver(h.read(file(name(results-6), 15)), noRepeat)
}

func TestForgetRemovesOneSessionAndRefusesAnUnknownOne(t *testing.T) {
	h := newHost(t)
	h.deliver(h.read(file("a", 15)), noRepeat)
	id := h.deliver(h.read(file("a", 15)), folded).References[0].Id
	if _, err := h.pipeline.Forget(h.Context(), tenant, []string{"s", "typo"}); !errors.Is(err, pipeline.ErrInvalid) || !h.hasText(file("a", 15)) {
		t.Fatalf("with an unknown session: %v", err)
	}
	if count, err := h.pipeline.Forget(h.Context(), tenant, []string{"s"}); count != 1 || err != nil || h.hasText(file("a", 15)) {
		t.Fatalf("%d, %v", count, err)
	}
	if _, err := h.service().Expand(h.Context(), &ibidv1.ExpandRequest{Id: id}); !errors.Is(err, pipeline.ErrUnknownID) {
		t.Errorf("a forgotten marker: %v", err)
	}
	h.deliver(h.read(file("a", 15)), noRepeat)
}
