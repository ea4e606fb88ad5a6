package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/store"
)

// spoiled has one damaged reference, which it reports, or else hands over.
type spoiled struct {
	store.Store
	id      string
	reports bool
}

func (s spoiled) References(ctx context.Context, tenant string, ids []string) (map[string]store.Reference, error) {
	if s.reports && slices.Contains(ids, s.id) {
		return nil, store.ErrCorrupt
	}
	found, err := s.Store.References(ctx, tenant, ids)
	if damaged, ok := found[s.id]; ok {
		damaged.Data = []byte{0xff}
		found[s.id] = damaged
	}
	return found, err
}

func (s spoiled) Touch(ctx context.Context, tenant string, ids []string, at time.Time) error {
	if s.reports && slices.Contains(ids, s.id) {
		return store.ErrCorrupt
	}
	return s.Store.Touch(ctx, tenant, ids, at)
}

func TestADamagedReferenceCostsOnlyTokens(t *testing.T) {
	for name, c := range map[string]struct{ reports, cached bool }{
		"handed over": {}, "reported": {reports: true}, "reported once it is cached": {reports: true, cached: true},
	} {
		t.Run(name, func(t *testing.T) {
			h, a, b := newHost(t), file("a", 30), file("b", 30)
			kept := &spoiled{Store: h.store, reports: c.reports}
			h.store = kept
			h.restart()
			h.deliver(h.read(a), noRepeat)
			h.deliver(h.read(b), noRepeat)
			first, second := h.read(a), h.read(b)
			damaged, sound := h.deliver(first, folded), h.deliver(second, folded)
			kept.id = damaged.References[0].Id
			if !c.cached {
				h.restart()
			}
			h.now = h.now.Add(2 * time.Hour)

			live := []*ibidv1.Item{listed(first.CallId, output(damaged)), listed(second.CallId, output(sound))}
			next := h.read(a)
			next.Evidence = &ibidv1.Evidence{Live: &ibidv1.LiveList{Items: live}}
			h.send(next, noRepeat)
			id := sound.References[0].Id
			orphans := h.list(live...).Orphans
			if !slices.ContainsFunc(orphans, func(o *ibidv1.Orphan) bool { return o.Id == id }) {
				t.Errorf("the sound marker is not among the orphans: %v", orphans)
			}
			if found, err := kept.References(t.Context(), tenant, []string{id}); !found[id].Used.Equal(h.now) {
				t.Errorf("the sound marker was not renewed: %v, %v", found[id].Used, err)
			}

			verdict, err := h.service().CheckToolCall(t.Context(), &ibidv1.CheckToolCallRequest{
				Session: "s", Tool: "Write", Arguments: fmt.Appendf(nil, `{"path":"a","content":%q}`, output(damaged)),
			})
			if verdict.GetBlockReason() == "" {
				t.Errorf("the damaged marker may be written to a file: %v", err)
			}
		})
	}
}

func TestARetryWhoseReferenceIsDamagedGetsANewOne(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.read(text), noRepeat)
	r := h.read(text)
	id := h.send(r, folded).References[0].Id
	h.store = spoiled{Store: h.store, id: id, reports: true}
	h.restart()
	reply, err := h.service().TransformToolResult(t.Context(), r)
	if err != nil || len(reply.References) > 0 && reply.References[0].Id == id {
		t.Errorf("got %v, %v", reply, err)
	}
}
