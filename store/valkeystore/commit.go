package valkeystore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ibid/ibid/store"
)

// relistEvery mends the list of tenants if the server has lost it.
const relistEvery = 10 * time.Minute

// A body is a chunk on its way to the server.
type body struct {
	store.Chunk
	encoded []byte
	// replaces is a stored value that is damaged, or the same bytes encoded another way.
	replaces string
}

// pending is a commit on its way.
type pending struct {
	store.Commit
	tenant tenantKeys
	at     session
	stamp  string
	bodies []body
	// logical is the size of its chunks, repeats included.
	logical int
	// near and far are its ids that lead to the session's own shard, and to others.
	near, far []string
	// pointer is the value of each id's pointer.
	pointer string
}

// Commit implements store.Store. After an error that the contract does not name, the
// commit may have been applied, and the next Load tells.
func (s *Store) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	if err := s.eviction.admit(c); err != nil {
		return store.Version{}, err
	}
	version := store.Version{Generation: c.After.Generation + 1, Stamp: rand.Uint64()}
	p, err := s.prepare(c, stampText(version.Stamp))
	if err == nil {
		err = s.listTenant(ctx, c.Key.Session.Tenant)
	}
	if err != nil {
		return store.Version{}, err
	}
	err = s.attempt(ctx, p)
	if errors.Is(err, store.ErrIDTaken) && s.releaseAbandoned(ctx, p.tenant, append(p.near, p.far...)) {
		err = s.attempt(ctx, p)
	}
	if err != nil {
		return store.Version{}, err
	}
	s.days.add(c.Key.Session.Tenant, c.Day, c.Spent)
	for name, amount := range c.Totals {
		s.days.add(c.Key.Session.Tenant, name, amount)
	}
	return version, nil
}

func (s *Store) prepare(c store.Commit, stamp string) (*pending, error) {
	p := &pending{Commit: c, tenant: s.tenant(c.Key.Session.Tenant), at: s.session(c.Key.Session), stamp: stamp}
	p.pointer = p.at.digest + stamp + strconv.FormatInt(s.now().Unix(), 10)
	seen := make(map[store.Address][]byte, len(c.Chunks))
	for _, chunk := range c.Chunks {
		if store.NewChunk(chunk.Data).Address != chunk.Address {
			return nil, fmt.Errorf("chunk %016x: the address is not the hash of the bytes", chunk.Address)
		}
		p.logical += len(chunk.Data)
		if twin, ok := seen[chunk.Address]; !ok {
			seen[chunk.Address] = chunk.Data
			p.bodies = append(p.bodies, body{Chunk: chunk, encoded: encodeChunk(chunk.Data)})
		} else if !bytes.Equal(twin, chunk.Data) {
			return nil, fmt.Errorf("chunk %016x: %w", chunk.Address, store.ErrCollision)
		}
	}
	ids := make(map[string]bool, len(c.References))
	for _, r := range c.References {
		if ids[r.ID] {
			return nil, store.ErrIDTaken
		}
		ids[r.ID] = true
		if shardNumber(r.ID) == shardNumber(p.at.digest) {
			p.near = append(p.near, r.ID)
		} else {
			p.far = append(p.far, r.ID)
		}
	}
	return p, nil
}

// listTenant comes before a tenant's first commit, so that no text escapes collection.
func (s *Store) listTenant(ctx context.Context, name string) error {
	last, listed := s.listed.Load(name)
	if listed && s.now().Sub(last.(time.Time)) < relistEvery {
		return nil
	}
	keys := []string{s.tenantsKey(), "{" + s.tenantsKey() + "}:fence"}
	_, err := s.runOne(ctx, acknowledged, call{listScript, keys, []any{name}})
	// While the list's primary takes no writes, sessions on the others go on.
	if err != nil && !listed && !s.isListed(ctx, name) {
		return fmt.Errorf("list a tenant: %w", err)
	}
	s.listed.Store(name, s.now())
	return nil
}

func (s *Store) isListed(ctx context.Context, name string) bool {
	var member *redis.BoolCmd
	err := s.pipelined(ctx, func(pipe redis.Pipeliner) { member = pipe.SIsMember(ctx, s.tenantsKey(), name) })
	return err == nil && member.Val()
}

// attempt claims the ids that the commit's script cannot reach, and gives them up
// only if the commit surely did not happen.
func (s *Store) attempt(ctx context.Context, p *pending) error {
	err := s.claim(ctx, p)
	refused := err != nil
	if err == nil {
		err = s.send(ctx, p)
		refused = isRefusal(err)
	}
	if refused && len(p.far) > 0 {
		owners := map[string]string{}
		for _, id := range p.far {
			owners[id] = p.pointer
		}
		_ = s.release(context.WithoutCancel(ctx), p.tenant, owners) // what stays counts as abandoned
	}
	return err
}

// isRefusal reports whether err means that the commit surely did not happen.
func isRefusal(err error) bool {
	return errors.Is(err, store.ErrStale) || errors.Is(err, store.ErrIDTaken) ||
		errors.Is(err, store.ErrCollision) || errors.Is(err, store.ErrFull)
}

func (s *Store) send(ctx context.Context, p *pending) error {
	for {
		reply, err := s.runOne(ctx, acknowledged, p.call(s.now()))
		switch {
		case err != nil:
			return fmt.Errorf("commit: %w", err)
		case reply[0] == "done":
			return nil
		case reply[0] == "stale":
			return store.ErrStale
		case reply[0] == "taken":
			return store.ErrIDTaken
		case reply[0] != "differ":
			return corrupt("a session's totals are unreadable")
		}
		for held := reply[1:]; len(held) > 0; held = held[2:] {
			i, _ := strconv.Atoi(held[0])
			b := &p.bodies[i]
			if data, err := decodeChunk(b.Address, held[1]); err == nil && !bytes.Equal(data, b.Data) {
				return fmt.Errorf("chunk %016x: %w", b.Address, store.ErrCollision)
			}
			b.replaces = held[1]
		}
	}
}

func (p *pending) call(now time.Time) call {
	log, generation := digest(p.Key.Context), p.After.Generation+1
	after, oldest := "", now.Unix()
	if p.After != (store.Version{}) {
		after = fmt.Sprintf("%d %s", p.After.Generation, stampText(p.After.Stamp))
	}
	for _, r := range p.References {
		oldest = min(oldest, r.Used.Unix())
	}
	script := commitScript
	if len(p.bodies) > 0 {
		script = commitTextScript
	}
	c := p.at.call(script, p.Key.Session.ID, log, p.Key.Context, after, generation, p.stamp, p.Restart,
		encodeRecord(recordField(log, generation), p.stamp, p.Restart, p.Record),
		p.Spent, p.Day, p.logical, now.Unix(), now.Add(settleTime).Unix(), oldest, p.pointer, len(p.bodies), len(p.Totals))
	for name, amount := range p.Totals {
		c.args = append(c.args, name, amount)
	}
	for _, b := range p.bodies {
		c.args = append(c.args, chunkField(b.Address), b.encoded, b.replaces)
	}
	for _, r := range p.References {
		c.args = append(c.args, r.ID, encodeReference(r, p.Key, p.stamp))
	}
	for _, id := range p.near {
		c.keys = append(c.keys, p.tenant.pointer(id))
	}
	return c
}
