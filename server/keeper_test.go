package server_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/server"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/memstore"
)

// firstTenantFails notes whom it was asked to collect for.
type firstTenantFails struct {
	store.Store
	asked []string
}

func (*firstTenantFails) Tenants(context.Context) ([]string, error) { return []string{"a", "b"}, nil }

func (s *firstTenantFails) Collect(ctx context.Context, tenant string, policy store.Retention) (store.Collected, error) {
	if s.asked = append(s.asked, tenant); tenant == "a" {
		return store.Collected{}, store.ErrCorrupt
	}
	return s.Store.Collect(ctx, tenant, policy)
}

func TestOneTenantsFailureStopsNoOthersCollection(t *testing.T) {
	s := &firstTenantFails{Store: memstore.New()}
	if err := server.New(s, server.Options{}).Collect(t.Context()); !errors.Is(err, store.ErrCorrupt) || !slices.Contains(s.asked, "b") {
		t.Errorf("collected for %v: %v", s.asked, err)
	}
}

// watched counts collections and rewrites. Each collection removes something from a large store.
type watched struct {
	store.Store
	collections, rewrites atomic.Int32
	// release, if set, holds up each collection until it is closed.
	release chan struct{}
}

func (*watched) Tenants(context.Context) ([]string, error) { return []string{"a"}, nil }

func (*watched) Stats(context.Context, string) (store.Stats, error) {
	return store.Stats{StoredBytes: 1 << 30}, nil
}

func (w *watched) Collect(context.Context, string, store.Retention) (store.Collected, error) {
	w.collections.Add(1)
	if w.release != nil {
		<-w.release
	}
	return store.Collected{Chunks: 1}, nil
}

func (*watched) Wasteful() bool { return false }

func (w *watched) Compact(context.Context) error {
	w.rewrites.Add(1)
	return nil
}

func TestAnEmbeddedServerCollectsAfterItsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kept := &watched{Store: memstore.New()}
		c := ibidv1.NewIbidServiceClient(server.New(kept, server.Options{}).Conn())
		for step, s := range []struct {
			wait time.Duration
			want int32
		}{{30 * time.Second, 0}, {time.Minute, 1}, {10 * time.Minute, 1}, {24 * time.Hour, 2}, {24 * time.Hour, 3}} {
			if _, err := c.GetStatus(t.Context(), &ibidv1.GetStatusRequest{}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(s.wait)
			if got := kept.collections.Load(); got != s.want {
				t.Fatalf("step %d: %d collections, want %d", step, got, s.want)
			}
		}
	})
}

func TestForgetKeepsItsDeadlineDuringACollection(t *testing.T) {
	kept := &watched{Store: memstore.New(), release: make(chan struct{})}
	s := server.New(kept, server.Options{})
	release := sync.OnceFunc(func() { close(kept.release) })
	defer release()
	go func() { _ = s.Collect(t.Context()) }()
	for kept.collections.Load() == 0 {
		time.Sleep(time.Millisecond)
	}
	stuck := time.AfterFunc(10*time.Second, release)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := ibidv1.NewIbidServiceClient(s.Conn()).Forget(ctx, &ibidv1.ForgetRequest{All: true})
	if !stuck.Stop() || status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("got %v, or only once the collection had ended", err)
	}
}

func TestARewriteThatWasPutOffIsDoneBeforeAnIdleExit(t *testing.T) {
	kept := &watched{Store: memstore.New()}
	s := server.New(kept, server.Options{IdleExit: time.Millisecond})
	if err := errors.Join(s.Collect(t.Context()), s.Collect(t.Context())); err != nil || kept.rewrites.Load() != 1 {
		t.Fatalf("%d rewrites, %v", kept.rewrites.Load(), err)
	}
	if err := s.Serve(t.Context(), server.Listeners{}); err != nil || kept.rewrites.Load() != 2 {
		t.Errorf("%d rewrites, %v", kept.rewrites.Load(), err)
	}
}
