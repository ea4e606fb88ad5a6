package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/testing/collision"
	"github.com/ibid/ibid/store"
)

func TestInvalidRequests(t *testing.T) {
	h := newHost(t)
	for name, spoil := range map[string]func(*request){
		"no session":       func(r *request) { r.Session = "" },
		"long session":     func(r *request) { r.Session = strings.Repeat("s", ibidv1.MaxNameBytes+1) },
		"long context":     func(r *request) { r.Context = strings.Repeat("c", ibidv1.MaxNameBytes+1) },
		"unknown profile":  func(r *request) { r.Settings = &ibidv1.Settings{Profile: "fast"} },
		"unknown encoding": func(r *request) { r.Settings = &ibidv1.Settings{Encoding: "morse"} },
		"huge result":      func(r *request) { r.Content = append(r.Content, textBlock(strings.Repeat("x", ibidv1.MaxResultBytes))) },
		"numbered blocks":  func(r *request) { r.FirstLine, r.Content = 1, append(r.Content, textBlock("more")) },
	} {
		r := h.read("text")
		spoil(r)
		if _, err := h.service().TransformToolResult(t.Context(), r); !errors.Is(err, pipeline.ErrInvalid) {
			t.Errorf("%s: %v, want an invalid request", name, err)
		}
	}
	if _, err := h.service().ReportContext(t.Context(), &ibidv1.ReportContextRequest{}); !errors.Is(err, pipeline.ErrInvalid) {
		t.Errorf("an empty report: %v, want an invalid request", err)
	}
	h.wantBudget(h.report(nil).Budget, 0, 0)
}

// meddling runs a hook before each commit, and may fail to read chunks.
type meddling struct {
	store.Store
	beforeCommit func(*store.Commit) error
	chunksError  error
}

func (h *host) meddle() *meddling {
	m := &meddling{Store: h.store}
	h.store = m
	h.restart()
	return m
}

func (m *meddling) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	if hook := m.beforeCommit; hook != nil {
		m.beforeCommit = nil
		if err := hook(&c); err != nil {
			return store.Version{}, err
		}
	}
	return m.Store.Commit(ctx, c)
}

func (m *meddling) Chunks(ctx context.Context, session store.Session, addresses []store.Address) ([][]byte, error) {
	if m.chunksError != nil {
		return nil, m.chunksError
	}
	return m.Store.Chunks(ctx, session, addresses)
}

func TestHashCollisionSendsTheTextAndStoresNone(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	// These are too short to be a result's chunks, so they ride along with its commit.
	first, second := collision.Chunks()
	m := h.meddle()
	m.beforeCommit = func(c *store.Commit) error { c.Chunks = append(c.Chunks, first); return nil }
	h.deliver(h.read(text), noRepeat)

	m.beforeCommit = func(c *store.Commit) error { c.Chunks = append(c.Chunks, second); return nil }
	reply := h.deliver(h.read(text+file("b", 30)), ibidv1.PassReason_PASS_REASON_HASH_COLLISION)
	total := h.count(text) + uint64(reply.TokensIn)
	h.wantBudget(reply.Budget, total, total)
	h.send(h.read(file("b", 30)), noRepeat)
	h.send(h.read(text), folded)
}

func TestTakenIDIsDrawnAgain(t *testing.T) {
	h, text, taken := newHost(t), file("a", 30), ""
	h.deliver(h.read(text), noRepeat)
	h.meddle().beforeCommit = func(c *store.Commit) error { taken = c.References[0].ID; return store.ErrIDTaken }
	if id := h.send(h.read(text), folded).References[0].Id; id == taken || h.expand(&ibidv1.ExpandRequest{Id: id})+"\n" != text {
		t.Errorf("id %s, after %s was refused", id, taken)
	}
}

func TestFailedCommitLeavesNoTrace(t *testing.T) {
	h, text, full := newHost(t), file("a", 30), errors.New("the disk is full")
	h.meddle().beforeCommit = func(*store.Commit) error { return full }
	r := h.read(text)
	r.Evidence = &ibidv1.Evidence{Arrived: []*ibidv1.Item{shown("c0", text)}}
	if reply, err := h.service().TransformToolResult(t.Context(), r); reply != nil || !errors.Is(err, full) {
		t.Fatalf("got %v, %v, want only the error", reply, err)
	}
	h.wantBudget(h.send(h.read(text), noRepeat).Budget, h.count(text), h.count(text))
}

func TestDamagedSourceCostsOnlyTokens(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.read(text), noRepeat)
	h.deliver(h.read(file("b", 30)), noRepeat)
	h.meddle().chunksError = store.ErrCorrupt
	h.send(h.read(text), noRepeat)
}

func TestPipelinesThatShareAStoreSeeEachOthersChanges(t *testing.T) {
	h, a, b := newHost(t), file("a", 30), file("b", 30)
	m := h.meddle()
	other := *h
	other.calls = 100
	other.restart()

	h.deliver(h.read(a), noRepeat)
	other.deliver(other.read(a), folded)
	h.report(&ibidv1.Evidence{Lost: true})
	h.deliver(h.read(b), noRepeat)
	other.send(other.read(a), noRepeat)
	other.send(other.read(b), folded)

	m.beforeCommit = func(*store.Commit) error { other.report(&ibidv1.Evidence{Lost: true}); return nil }
	h.send(h.read(b), noRepeat)
}

func TestConcurrentCallsAreEachCountedOnce(t *testing.T) {
	const workers, calls = 6, 8
	h, text := newHost(t), file("a", 30)
	var group sync.WaitGroup
	var tokensOut [workers]uint64
	for worker := range workers {
		own := *h
		own.context, own.calls = fmt.Sprint("agent", worker%2), worker*calls
		group.Go(func() {
			var evidence *ibidv1.Evidence
			for i := range calls {
				r := own.read(text)
				r.Evidence = evidence
				reply, err := own.service().TransformToolResult(t.Context(), r)
				if err != nil || i > 0 && reply.PassReason != folded {
					t.Errorf("call %s: %v, %v, want it folded", r.CallId, reply, err)
					return
				}
				tokensOut[worker] += uint64(reply.TokensOut)
				evidence = &ibidv1.Evidence{Arrived: []*ibidv1.Item{{Receipt: reply.Receipt}}}
			}
			if _, err := own.service().ReportContext(t.Context(), &ibidv1.ReportContextRequest{Session: "s", Context: own.context, Evidence: evidence}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	var fills [2]uint64
	for worker, tokens := range tokensOut {
		fills[worker%2] += tokens
	}
	for agent, fill := range fills {
		h.context = fmt.Sprint("agent", agent)
		h.wantBudget(h.report(nil).Budget, fill, fills[0]+fills[1])
	}
}
