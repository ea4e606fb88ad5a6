package memstore

import (
	"context"
	"maps"

	"github.com/ibid/ibid/store"
)

// Reset implements store.Store.
func (s *Store) Reset(ctx context.Context, key store.Key) error {
	return s.change(ctx, key.Session.Tenant, func(t *tenant) {
		delete(t.session(key.Session.ID).logs, key.Context)
	})
}

// Forget implements store.Store.
func (s *Store) Forget(ctx context.Context, session store.Session) error {
	return s.change(ctx, session.Tenant, func(t *tenant) {
		delete(t.sessions, session.ID)
		maps.DeleteFunc(t.references, func(_ string, ref reference) bool { return ref.Key.Session == session })
	})
}

func (s *Store) change(ctx context.Context, name string, fn func(*tenant)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, err := s.tenant(ctx, name)
	if err == nil {
		fn(t)
	}
	return err
}

type collection struct {
	policy store.Retention
	began  uint64
	needed map[store.Address]bool
	drops  map[store.Key]int
	store.Collected
}

// Collect implements store.Store. It judges without the lock, and then removes
// everything in one pass.
func (s *Store) Collect(ctx context.Context, name string, policy store.Retention) (store.Collected, error) {
	c := collection{policy: policy, needed: map[store.Address]bool{}, drops: map[store.Key]int{}}
	logs := map[store.Key]log{}
	err := s.change(ctx, name, func(t *tenant) {
		c.began = t.clock
		for id, kept := range t.sessions {
			for context, l := range kept.logs {
				logs[store.Key{Session: store.Session{Tenant: name, ID: id}, Context: context}] = l
			}
		}
	})
	if err != nil {
		return store.Collected{}, err
	}
	for key, l := range logs {
		if policy.Judge == nil || ctx.Err() != nil {
			break
		}
		exported := l.export(key.Context)
		verdict := policy.Judge(key, exported)
		c.drops[key] = verdict.Drops(exported)
		c.keep(verdict.Needed...)
	}
	err = s.change(ctx, name, func(t *tenant) {
		for key, n := range c.drops {
			if t.version(key) == logs[key].version() {
				c.dropRecords(t.session(key.Session.ID), key.Context, n)
			}
		}
		c.sweepSessions(t, c.sweepReferences(t))
		c.sweepChunks(t)
		for day := range t.days {
			if day < policy.DaysAfter {
				delete(t.days, day)
				c.Days++
			}
		}
	})
	return c.Collected, err
}

func (c *collection) keep(addresses ...store.Address) {
	for _, address := range addresses {
		c.needed[address] = true
	}
}

func (c *collection) dropRecords(s *session, context string, n int) {
	c.Records += int64(n)
	if l := s.logs[context]; n == len(l.entries) {
		delete(s.logs, context)
		c.Logs++
	} else if n > 0 {
		s.logs[context] = l.drop(n)
	}
}

// sweepReferences returns the sessions that still have one.
func (c *collection) sweepReferences(t *tenant) map[string]bool {
	referred := map[string]bool{}
	for id, ref := range t.references {
		if ref.written <= c.began && ref.Used.Unix() < c.policy.UsedAfter.Unix() {
			delete(t.references, id)
			c.References++
			continue
		}
		referred[ref.Key.Session.ID] = true
		c.keep(ref.Chunks...)
	}
	return referred
}

func (c *collection) sweepSessions(t *tenant, referred map[string]bool) {
	for id, s := range t.sessions {
		switch {
		case len(s.logs) == 0 && !referred[id]:
			delete(t.sessions, id)
			c.Sessions++
		case s.written > c.began, c.policy.Judge == nil && len(s.logs) > 0:
			maps.Copy(c.needed, s.chunks)
		}
	}
}

func (c *collection) sweepChunks(t *tenant) {
	for address, data := range t.chunks {
		if !c.needed[address] {
			delete(t.chunks, address)
			c.Chunks++
			c.StoredBytes += int64(len(data))
		}
	}
	t.storedBytes -= c.StoredBytes
	t.collectedBytes += c.StoredBytes
	for _, s := range t.sessions {
		maps.DeleteFunc(s.chunks, func(address store.Address, _ bool) bool { return !c.needed[address] })
	}
}
