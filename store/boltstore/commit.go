package boltstore

import (
	"context"

	"github.com/ibid/ibid/store"
)

// Commit implements store.Store. It reads first, so that stored chunks are
// compared and new ones compressed before the single write lock is taken.
func (s *Store) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	bodies, err := s.prepare(ctx, c)
	if err != nil {
		return store.Version{}, err
	}
	var version store.Version
	err = s.transact(ctx, write, func(t tables) (err error) {
		version, err = t.apply(c, bodies)
		return err
	})
	if err != nil {
		return store.Version{}, err
	}
	return version, nil
}

// prepare encodes the chunks that the store has no good copy of. Nothing deletes
// chunks, so the others will still be there when the commit is applied.
func (s *Store) prepare(ctx context.Context, c store.Commit) ([]body, error) {
	if len(c.Chunks) == 0 {
		return nil, nil
	}
	var needed []store.Chunk
	err := s.transact(ctx, read, func(t tables) (err error) {
		if _, err := t.currentHead(c); err != nil {
			return err
		}
		needed, err = t.neededChunks(c.Key.Session.Tenant, c.Chunks)
		return err
	})
	if err != nil {
		return nil, err
	}
	bodies := make([]body, len(needed))
	for i, chunk := range needed {
		if bodies[i], err = encodeBody(chunk); err != nil {
			return nil, err
		}
	}
	return bodies, nil
}

func (t tables) apply(c store.Commit, bodies []body) (store.Version, error) {
	version, err := t.appendRecord(c)
	if err != nil {
		return version, err
	}
	tenant := c.Key.Session.Tenant
	var n counters
	if _, err := t.meta.getFixed(countersKey(tenant), &n); err != nil {
		return version, err
	}
	if err := t.addSpent(c, &n); err != nil {
		return version, err
	}
	for _, b := range bodies {
		if err := t.addChunk(tenant, b, &n); err != nil {
			return version, err
		}
	}
	for _, chunk := range c.Chunks {
		n.LogicalBytes += int64(len(chunk.Data))
	}
	for _, ref := range c.References {
		ref.Key = c.Key
		if err := t.addReference(ref); err != nil {
			return version, err
		}
		n.References++
	}
	return version, t.meta.putFixed(countersKey(tenant), n)
}
