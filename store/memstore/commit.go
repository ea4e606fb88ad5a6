package memstore

import (
	"bytes"
	"context"
	"fmt"

	"github.com/ibid/ibid/store"
)

// Commit implements store.Store.
func (s *Store) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, err := s.tenant(ctx, c.Key.Session.Tenant)
	if err != nil {
		return store.Version{}, err
	}
	if err := t.check(c); err != nil {
		return store.Version{}, err
	}
	t.apply(c)
	s.tenants[c.Key.Session.Tenant] = t
	return t.version(c.Key), nil
}

func (t *tenant) version(key store.Key) store.Version {
	return t.session(key.Session.ID).logs[key.Context].version()
}

// check finds every reason to refuse c, because apply cannot be undone.
func (t *tenant) check(c store.Commit) error {
	if c.After != t.version(c.Key) {
		return store.ErrStale
	}
	added := make(map[store.Address][]byte, len(c.Chunks))
	for _, chunk := range c.Chunks {
		if store.NewChunk(chunk.Data).Address != chunk.Address {
			return fmt.Errorf("chunk %016x: the address is not the hash of the bytes", chunk.Address)
		}
		held, ok := t.chunks[chunk.Address]
		if !ok {
			held, ok = added[chunk.Address]
		}
		if ok && !bytes.Equal(held, chunk.Data) {
			return fmt.Errorf("chunk %016x: %w", chunk.Address, store.ErrCollision)
		}
		added[chunk.Address] = chunk.Data
	}
	ids := make(map[string]bool, len(c.References))
	for _, ref := range c.References {
		if _, taken := t.references[ref.ID]; taken || ids[ref.ID] {
			return store.ErrIDTaken
		}
		ids[ref.ID] = true
	}
	return nil
}

func (t *tenant) apply(c store.Commit) {
	if t.sessions == nil {
		t.sessions = map[string]*session{}
		t.days = map[string]int64{}
		t.chunks = map[store.Address][]byte{}
		t.references = map[string]reference{}
	}
	t.clock++
	kept := t.session(c.Key.Session.ID)
	t.sessions[c.Key.Session.ID] = kept
	kept.logs[c.Key.Context] = kept.logs[c.Key.Context].append(c)
	kept.spent += c.Spent
	kept.written = t.clock
	if c.Day != "" {
		t.days[c.Day] += c.Spent
	}
	for name, amount := range c.Totals {
		t.days[name] += amount
	}
	for _, chunk := range c.Chunks {
		kept.chunks[chunk.Address] = true
		t.logicalBytes += int64(len(chunk.Data))
		if _, ok := t.chunks[chunk.Address]; !ok {
			t.chunks[chunk.Address] = bytes.Clone(chunk.Data)
			t.storedBytes += int64(len(chunk.Data))
		}
	}
	for _, ref := range c.References {
		ref.Key, ref.Used = c.Key, toSecond(ref.Used)
		t.references[ref.ID] = reference{clone(ref), t.clock}
	}
}
