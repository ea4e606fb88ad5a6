package valkeystore

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	// lookTime bounds one look at where the address leads.
	lookTime = 5 * time.Second
	// lookEvery keeps failing calls from each making a connection. It is less than the
	// sum of a call's pauses, so every call that is retried gets a look.
	lookEvery = 200 * time.Millisecond
)

// single is a primary behind one address. A failover moves the address to another
// server, but leaves open connections with the old one, which may go on answering.
// Only a new connection shows where the address leads.
type single struct {
	options redis.UniversalOptions
	looks   singleflight.Group
	pace    *rate.Limiter

	mu   sync.Mutex
	pool *redis.Client
	// runID names the server that the pool was made for.
	runID string
	// suspect is set when one connection proves bad, since the others are likely to be too.
	suspect bool
	closed  bool
}

func newSingle(o redis.UniversalOptions, runID string) *single {
	pace := rate.NewLimiter(rate.Every(lookEvery), 1)
	return &single{options: o, pace: pace, pool: redis.NewClient(o.Simple()), runID: runID}
}

func (s *single) current() *redis.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pool
}

func (s *single) primaryOf(context.Context, string) (*redis.Client, error) { return s.current(), nil }

func (s *single) eachPrimary(ctx context.Context, visit visitor) error {
	s.look(ctx)
	err := naming(visit)(ctx, s.current())
	if isTransient(err) {
		s.distrust()
	}
	return err
}

// eachReplica visits none, since the address leads to the primary alone.
func (*single) eachReplica(context.Context, visitor) error { return nil }

func (s *single) pipeline() redis.Pipeliner { return s.current().Pipeline() }

func (*single) execOnPrimary(ctx context.Context, pipe redis.Pipeliner) error {
	replication := pipe.Info(ctx, "replication")
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	return checkRole(parseInfo(replication.Val()))
}

func (s *single) relocate(ctx context.Context, cause error) {
	if errors.Is(cause, errReplica) || refusedWith(cause, "READONLY", "MASTERDOWN") {
		s.distrust()
	}
	if s.pace.Allow() {
		s.look(ctx)
	}
}

func (s *single) distrust() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suspect = true
}

// look replaces the pool if the address leads to a primary that the pool may not reach.
// It goes on after ctx has ended, for the sake of the next call.
func (s *single) look(ctx context.Context) {
	done := s.looks.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTime)
		defer cancel()
		fresh := redis.NewClient(s.options.Simple())
		info, err := readInfo(ctx, fresh)
		if err != nil || checkRole(info) != nil {
			return nil, fresh.Close()
		}
		// Calls that are still on the old pool fail, and are tried again.
		return nil, s.adopt(fresh, info["run_id"]).Close()
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// adopt keeps one of the two pools, and returns the other.
func (s *single) adopt(fresh *redis.Client, runID string) (spare *redis.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || runID == s.runID && !s.suspect {
		return fresh
	}
	spare = s.pool
	s.pool = fresh
	s.runID = runID
	s.suspect = false
	return spare
}

// Close closes the pool, and keeps a look that is under way from replacing it.
func (s *single) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.pool.Close()
}
