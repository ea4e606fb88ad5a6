package pipeline_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// hasty always has a moment left and never ends, so that no test races with a clock.
type hasty struct{ context.Context }

func (hasty) Deadline() (time.Time, bool) { return time.Now().Add(3 * time.Microsecond), true }

func TestEvidenceThatThereIsNoTimeForIsSkimmed(t *testing.T) {
	large, small := file("large", 20_000), file("small", 30)
	message := &ibidv1.Item{Kind: ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE, Text: []byte(large)}
	for name, evidence := range map[string]*ibidv1.Evidence{
		"result":  {Arrived: []*ibidv1.Item{shown("l", large), shown("s", small)}},
		"message": {Arrived: []*ibidv1.Item{message, shown("s", small)}},
		"list":    {Live: &ibidv1.LiveList{Items: []*ibidv1.Item{shown("l", large), shown("s", small)}}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.settings = &ibidv1.Settings{HorizonTokens: 1_000_000}
			r := h.read(small)
			r.Evidence = evidence
			reply, err := h.service().TransformToolResult(hasty{t.Context()}, r)
			if err != nil || reply.PassReason != folded || len(reply.Wanted) > 0 {
				t.Fatalf("got %v, %v, want the small text to be a source", reply, err)
			}
			if ratio := float64(reply.Budget.FillTokens) / float64(h.count(large)); math.Abs(ratio-1) > 0.1 {
				t.Errorf("the context's fill is %.2f times the large text", ratio)
			}
			// It was not searched for secrets, so it must not have been stored.
			h.send(h.read(linesOf(large, 1, 30)), noRepeat)
		})
	}
}

func TestAnAssumedWaitStandsInForADeadline(t *testing.T) {
	h, large := newHost(t), file("large", 5000)
	r := h.read(linesOf(large, 1, 30))
	r.Evidence = &ibidv1.Evidence{Arrived: []*ibidv1.Item{shown("l", large)}}
	reply, err := h.service().TransformToolResult(pipeline.AssumeWait(t.Context(), 0), r)
	if reply.GetPassReason() != noRepeat {
		t.Errorf("got %v, %v", reply.GetPassReason(), err)
	}
}

func TestEvidenceIsSkimmedAfterARequestWasAbandoned(t *testing.T) {
	h, large := newHost(t), file("large", 5000)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h.meddle().beforeCommit = func(*store.Commit) error {
		cancel()
		return ctx.Err()
	}
	r := h.read(linesOf(large, 1, 30))
	r.Evidence = &ibidv1.Evidence{Arrived: []*ibidv1.Item{shown("l", large)}}
	if _, err := h.service().TransformToolResult(ctx, r); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	h.send(r, noRepeat)

	h.arrive(shown("again", large))
	h.send(h.read(linesOf(large, 31, 60)), folded)
}

func TestEvidenceBeyondTheHorizonIsNotStored(t *testing.T) {
	h := newHost(t)
	h.settings = &ibidv1.Settings{HorizonTokens: 100}
	h.arrive(shown("a", file("a", 30)))
	if stats, err := h.store.Stats(t.Context(), tenant); err != nil || stats.Chunks > 0 {
		t.Errorf("got %+v, %v", stats, err)
	}
}

// deaf is a store that never sees a cancel, and cancels a request as it is loaded.
type deaf struct {
	store.Store
	cancel  func()
	commits int
}

func (d *deaf) Load(ctx context.Context, key store.Key, after store.Version) (store.Tail, error) {
	d.cancel()
	return d.Store.Load(context.WithoutCancel(ctx), key, after)
}

func (d *deaf) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	d.commits++
	return d.Store.Commit(context.WithoutCancel(ctx), c)
}

func TestAbandonedWorkStops(t *testing.T) {
	h := newHost(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	kept := &deaf{Store: h.store, cancel: cancel}
	h.store = kept
	h.restart()
	_, err := h.service().TransformToolResult(ctx, h.read(file("a", 30)))
	if !errors.Is(err, context.Canceled) || kept.commits > 0 {
		t.Errorf("got %v after %d commits", err, kept.commits)
	}
}

func TestAFailedRequestKeepsTheIndex(t *testing.T) {
	h, a, b := newHost(t), file("a", 30), file("b", 30)
	m := h.meddle()
	h.deliver(h.read(a), noRepeat)
	h.deliver(h.read(a), folded)

	m.beforeCommit = func(*store.Commit) error { return context.Canceled }
	r := h.read(b)
	r.Evidence = &ibidv1.Evidence{Arrived: []*ibidv1.Item{shown("b", b)}}
	if _, err := h.service().TransformToolResult(t.Context(), r); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	// This takes the number that the failed request gave to b.
	h.arrive(shown("b", file("c", 30)))
	m.chunksError = errors.New("the sources were read again")
	h.send(h.read(a), folded)
	h.send(h.read(b), noRepeat)
	h.send(h.read(file("c", 30)), folded)
}

func TestSourcesThatCouldNotBeReadAreReadNextTime(t *testing.T) {
	h, text := newHost(t), file("a", 30)
	h.deliver(h.read(text), noRepeat)
	m := h.meddle()
	m.chunksError = context.Canceled
	if _, err := h.service().TransformToolResult(t.Context(), h.read(text)); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	m.chunksError = nil
	h.send(h.read(text), folded)
}

func TestACallersHorizonIsBounded(t *testing.T) {
	for configured, want := range map[uint32]uint32{200_000: 2_000_000, 3_000_000: 3_000_000} {
		h := newHost(t)
		h.config.HorizonTokens = configured
		h.settings = &ibidv1.Settings{HorizonTokens: math.MaxUint32}
		var record stored.Record
		h.meddle().beforeCommit = func(c *store.Commit) error { return proto.Unmarshal(c.Record, &record) }
		h.send(h.read(strings.Repeat("word ", 100)), noRepeat)
		if record.HorizonTokens != want {
			t.Errorf("with %d in the config the horizon is %d, want %d", configured, record.HorizonTokens, want)
		}
	}
}
