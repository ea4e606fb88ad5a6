package valkeystore

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/store"
)

func checkEviction(info map[string]string) error {
	// The other policies evict only keys that expire, and none of ours does.
	if policy := info["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys") {
		return fmt.Errorf("maxmemory-policy %s may evict the text of markers: set it to noeviction", policy)
	}
	return nil
}

// evictionWatch holds what Ping has found. Being not ready is not enough: clients that
// are already connected would go on getting markers for text that may vanish.
type evictionWatch struct {
	refusal atomic.Pointer[error]
	// warned holds the address of each replica that has been warned of.
	warned sync.Map
}

func (w *evictionWatch) raise(address string, cause error) {
	refusal := fmt.Errorf("%w: %s: %w", store.ErrFull, address, cause)
	if w.refusal.Swap(&refusal) == nil {
		slog.Error("results pass through while a primary may evict", "server", address, "error", cause)
	}
}

func (w *evictionWatch) clear() { w.refusal.Store(nil) }

// admit lets a commit without text through, so that losses are still recorded.
func (w *evictionWatch) admit(c store.Commit) error {
	refusal := w.refusal.Load()
	if refusal == nil || len(c.Chunks)+len(c.References) == 0 {
		return nil
	}
	return *refusal
}

// warnOfEvictingReplicas only logs, since a replica evicts nothing until it is promoted.
func (s *Store) warnOfEvictingReplicas(ctx context.Context) {
	warn := func(_ context.Context, node *redis.Client, info map[string]string) error {
		address := node.Options().Addr
		cause := checkEviction(info)
		if cause == nil {
			s.eviction.warned.Delete(address)
		} else if _, warned := s.eviction.warned.LoadOrStore(address, true); !warned {
			slog.Warn("a replica may evict once it is promoted", "server", address, "error", cause)
		}
		return nil
	}
	_ = s.eachLiveReplica(ctx, warn) // the next Ping looks again
}
