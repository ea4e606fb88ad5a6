package valkeystore

import (
	"context"
	crand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/store"
)

// An id's pointer is its session's digest, its commit's stamp and the time it was made.
// It is in the shard that the id hashes to. NewID makes that the session's own, so
// the commit writes it. Any other id, such as an imported one, is claimed first.

const (
	// leastID gives ids 15 digits.
	leastID = 100_000_000_000_000
	// claimTime is how long a pointer may wait for its reference.
	claimTime = time.Minute
	// idsAtOnce bounds a pipeline.
	idsAtOnce = 1000
)

// NewID returns an unguessable reference id that a commit to this session can
// store in one step.
func (s *Store) NewID(name store.Session) string {
	var seed [32]byte
	_, _ = crand.Read(seed[:]) // it cannot fail
	random := rand.New(rand.NewChaCha8(seed))
	home := shardNumber(digest(name.ID))
	for {
		if id := strconv.FormatUint(leastID+random.Uint64N(9*leastID), 10); shardNumber(id) == home {
			return id
		}
	}
}

func (s *Store) claim(ctx context.Context, p *pending) error {
	for ids := range slices.Chunk(p.far, idsAtOnce) {
		calls := make([]call, len(ids))
		for i, id := range ids {
			key := p.tenant.pointer(id)
			calls[i] = call{claimScript, []string{key}, []any{p.pointer}}
		}
		replies, err := s.run(ctx, acknowledged, calls...)
		if err != nil {
			return fmt.Errorf("claim ids: %w", err)
		}
		if slices.ContainsFunc(replies, func(reply []string) bool { return reply[0] != "done" }) {
			return store.ErrIDTaken
		}
	}
	return nil
}

// release removes each id's pointer if it begins with the owner given.
func (s *Store) release(ctx context.Context, t tenantKeys, owners map[string]string) error {
	var calls []call
	for id, owner := range owners {
		calls = append(calls, call{releaseScript, []string{t.pointer(id)}, []any{owner}})
	}
	for part := range slices.Chunk(calls, idsAtOnce) {
		if _, err := s.run(ctx, unacknowledged, part...); err != nil {
			return fmt.Errorf("release ids: %w", err)
		}
	}
	return nil
}

// releaseAbandoned frees those of the ids that a process left behind as it died.
func (s *Store) releaseAbandoned(ctx context.Context, t tenantKeys, ids []string) (freed bool) {
	pointers, values, err := s.lookUp(ctx, t, ids)
	if err != nil {
		return false
	}
	for id, pointer := range pointers {
		made, _ := strconv.ParseInt(pointer[min(len(pointer), digestLength+stampLength):], 10, 64)
		if _, exists := values[id]; exists || s.now().Sub(time.Unix(made, 0)) < claimTime {
			delete(pointers, id)
		}
	}
	return len(pointers) > 0 && s.release(ctx, t, pointers) == nil
}

// follow returns the pointers of the ids that have one, and those ids by session.
func (s *Store) follow(
	ctx context.Context, t tenantKeys, ids []string,
) (map[string]string, map[session][]string, error) {
	replies := make([]*redis.SliceCmd, len(ids))
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for i, id := range ids {
			replies[i] = pipe.MGet(ctx, t.pointer(id))
		}
	})
	if err != nil {
		return nil, nil, fmt.Errorf("look up ids: %w", err)
	}
	pointers, bySession := map[string]string{}, map[session][]string{}
	for i, id := range ids {
		if pointer, ok := replies[i].Val()[0].(string); ok {
			at := t.session(pointer[:min(len(pointer), digestLength)])
			pointers[id] = pointer
			bySession[at] = append(bySession[at], id)
		}
	}
	return pointers, bySession, nil
}

func (s *Store) lookUp(
	ctx context.Context, t tenantKeys, ids []string,
) (pointers, values map[string]string, err error) {
	pointers, bySession, err := s.follow(ctx, t, ids)
	if err != nil {
		return nil, nil, err
	}
	replies := map[session]*redis.SliceCmd{}
	err = s.pipelined(ctx, func(pipe redis.Pipeliner) {
		for at, ids := range bySession {
			replies[at] = pipe.HMGet(ctx, at.references(), ids...)
		}
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read references: %w", err)
	}
	values = map[string]string{}
	for at, ids := range bySession {
		for i, id := range ids {
			if value, ok := replies[at].Val()[i].(string); ok {
				values[id] = value
			}
		}
	}
	return pointers, values, nil
}

// References implements store.Store.
func (s *Store) References(ctx context.Context, tenant string, ids []string) (map[string]store.Reference, error) {
	_, values, err := s.lookUp(ctx, s.tenant(tenant), ids)
	if err != nil {
		return nil, err
	}
	references := make(map[string]store.Reference, len(values))
	for id, value := range values {
		references[id], err = decodeReference(tenant, id, value)
		if err != nil {
			return nil, err
		}
	}
	return references, nil
}

// Touch implements store.Store.
func (s *Store) Touch(ctx context.Context, tenant string, ids []string, at time.Time) error {
	_, bySession, err := s.follow(ctx, s.tenant(tenant), ids)
	if err != nil {
		return err
	}
	var calls []call
	for owner, ids := range bySession {
		c := owner.call(touchScript, at.Unix(), newRevision())
		for _, id := range ids {
			c.args = append(c.args, id)
		}
		calls = append(calls, c)
	}
	_, err = s.run(ctx, acknowledged, calls...)
	return err
}
