// Package valkeystore keeps a store in Valkey or Redis, on one node or a cluster, for
// any number of processes to share.
//
// A tenant's sessions are spread over shards. A shard's keys share a hash slot, so
// one script changes a session together with its shard's totals and schedule.
// Sessions share no chunks.
//
// Replication is asynchronous, so a call that a caller will act on waits for the
// primary's replicas, and fails if they do not acknowledge. Its write may still
// take effect.
package valkeystore

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/store"
)

// Store implements store.Store.
type Store struct {
	servers  servers
	prefix   string
	replicas int
	wait     time.Duration
	now      func() time.Time

	// listed holds when each tenant was last added to the list of tenants.
	listed   sync.Map
	days     dayCache
	eviction evictionWatch
	closed   atomic.Bool
}

var _ store.Store = (*Store)(nil)

// Open connects to the server or cluster that a URL names:
//
//	redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DB][?OPTION=VALUE&...]
//
// The options are addr=HOST:PORT, ca=FILE, cert=FILE, key=FILE, replicas=N, wait=1s
// and prefix=NAME.
//
// Open refuses a server that may evict, and logs each other setting that puts
// writes at risk. No error holds the password.
func Open(ctx context.Context, url string) (*Store, error) {
	o, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("the store's URL: %w", err)
	}
	quietClient()
	found, err := connect(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("connect to the store: %w", err)
	}
	s := &Store{servers: found, prefix: o.prefix + ":", wait: o.wait, now: time.Now}
	s.replicas, err = s.checkServers(ctx, o.replicas)
	if err == nil {
		err = s.claimFormat(ctx)
	}
	if err != nil {
		found.Close()
		return nil, fmt.Errorf("open the store: %w", err)
	}
	return s, nil
}

// quietClient keeps the client library from printing what it also returns as errors.
var quietClient = sync.OnceFunc(func() { redis.SetLogger(debugLog{}) })

type debugLog struct{}

func (debugLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}

// Close implements store.Store.
func (s *Store) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	return s.servers.Close()
}

// usable is for calls that may be answered without the server.
func (s *Store) usable(ctx context.Context) error {
	if s.closed.Load() {
		return redis.ErrClosed
	}
	return ctx.Err()
}
