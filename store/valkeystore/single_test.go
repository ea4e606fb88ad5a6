//go:build fleet

package valkeystore

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/ibid/ibid/internal/testing/fleettest"
	"github.com/ibid/ibid/store"
)

// busyConnections is more than any call has attempts.
const busyConnections = 12

// openBusy returns a store that has many idle connections, as after a busy moment.
func openBusy(t *testing.T, url string, node *fleettest.Node) *Store {
	t.Helper()
	s, gate := open(t, url), "gate"
	var group errgroup.Group
	for range busyConnections {
		group.Go(func() error {
			return s.pipelined(t.Context(), func(pipe redis.Pipeliner) { pipe.BLPop(t.Context(), 0, gate) })
		})
	}
	node.AwaitInfo(t, "blocked_clients", fmt.Sprint(busyConnections))
	must(t, node.Admin.RPush(t.Context(), gate, slices.Repeat([]any{"open"}, busyConnections)...).Err())
	must(t, group.Wait())
	return s
}

func wantOne(n int, err error) error {
	if err == nil && n != 1 {
		return fmt.Errorf("found %d, want 1", n)
	}
	return err
}

// firstCalls each succeed only on a primary that has the one session of their store.
var firstCalls = map[string]func(context.Context, *Store) error{
	"Ping": func(ctx context.Context, s *Store) error { return s.Ping(ctx) },
	"Load": func(ctx context.Context, s *Store) error {
		tail, err := s.Load(ctx, keyOf("s"), store.Version{})
		return wantOne(len(tail.Records), err)
	},
	"References": func(ctx context.Context, s *Store) error {
		references, err := s.References(ctx, "t", []string{"new"})
		return wantOne(len(references), err)
	},
	"Tenants": func(ctx context.Context, s *Store) error {
		tenants, err := s.Tenants(ctx)
		return wantOne(len(tenants), err)
	},
	"Sessions": func(ctx context.Context, s *Store) error {
		sessions, err := s.Sessions(ctx, "t")
		return wantOne(len(sessions), err)
	},
	"Stats": func(ctx context.Context, s *Store) error {
		stats, err := s.Stats(ctx, "t")
		return wantOne(int(stats.Sessions), err)
	},
	"Read": func(ctx context.Context, s *Store) error {
		archive, err := s.Read(ctx, keyOf("s").Session)
		return wantOne(len(archive.Logs), err)
	},
	"Collect": func(ctx context.Context, s *Store) error {
		s.now = func() time.Time { return time.Now().Add(time.Hour) }
		collected, err := s.Collect(ctx, "t", store.Retention{UsedAfter: s.now()})
		return wantOne(int(collected.References), err)
	},
	"Forget": func(ctx context.Context, s *Store) error { return s.Forget(ctx, keyOf("s").Session) },
}

func TestTheFirstCallAfterAFailoverLeavesTheDemotedPrimary(t *testing.T) {
	t.Parallel()
	old, heir := fleettest.StartPair(t)
	front := fleettest.StartForwarder(t, old)
	url := "redis://" + front.Addr + "?replicas=0&" + patient + "&prefix="
	stores := map[string]*Store{}
	for name := range firstCalls {
		stores[name] = openBusy(t, url+name, old)
	}

	// The old primary cannot catch up, so whatever is read from it is stale.
	must(t, heir.Admin.Do(t.Context(), "REPLICAOF", "NO", "ONE").Err())
	must(t, old.Admin.ConfigSet(t.Context(), "masterauth", "refused").Err())
	must(t, old.Admin.Do(t.Context(), "REPLICAOF", "127.0.0.1", heir.Port).Err())
	if stores["Ping"].Ping(t.Context()) == nil {
		t.Error("ready while the address leads to a replica")
	}
	front.PointAt(heir)

	for name, call := range firstCalls {
		commit(t, open(t, url+name), commitOf(keyOf("s"), store.Version{}, "new"))
		if err := call(t.Context(), stores[name]); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPrimaryThatWasNeverToldOfTheFailoverIsLeft(t *testing.T) {
	t.Parallel()
	ctx, old := t.Context(), fleettest.StartNode(t)
	heir, _ := fleettest.StartPair(t)
	front := fleettest.StartForwarder(t, old)
	url := "redis://" + front.Addr + "?replicas=1&" + patient
	probed, unacknowledged, refused := open(t, url), open(t, url), open(t, url)
	front.PointAt(heir)
	commit(t, open(t, url), commitOf(keyOf("s"), store.Version{}, "new"))

	must(t, probed.Ping(ctx))
	must(t, firstCalls["References"](ctx, probed))

	// Without a probe, one call fails and the next is served.
	failOnce := func(s *Store) error {
		wait := s.wait
		s.wait = time.Millisecond
		err := firstCalls["Load"](ctx, s)
		s.wait = wait
		must(t, firstCalls["Load"](ctx, s))
		return err
	}
	wantError(t, failOnce(unacknowledged), errUnacknowledged)
	must(t, old.Admin.ConfigSet(ctx, "min-replicas-to-write", "1").Err())
	if err := failOnce(refused); !refusedWith(err, "NOREPLICAS") {
		t.Fatalf("got %v, want NOREPLICAS", err)
	}
}

func TestOneFailedProbeLeavesEverySilentConnection(t *testing.T) {
	t.Parallel()
	node := fleettest.StartNode(t)
	front := fleettest.StartForwarder(t, node)
	s := openBusy(t, "redis://"+front.Addr, node)
	front.Silence()
	brief, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if s.Ping(brief) == nil {
		t.Fatal("a silent connection answered")
	}
	must(t, s.Ping(t.Context()))
	commit(t, s, commitOf(keyOf("s"), store.Version{}, "first"))
}
