package boltstore

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/ibid/ibid/store"
)

const (
	// readStep and deleteStep are how many entries one transaction handles.
	readStep   = 2048
	deleteStep = 128
	// repackStep is deleteStep for packs, each of which is compressed again.
	repackStep = 8
)

// A collection marks the chunks that are needed and then sweeps the others. It
// finds its candidates in read transactions, and confirms them against the
// store's watch as it deletes them.
type collection struct {
	*Store
	tenant string
	policy store.Retention

	needed map[store.Address]bool
	// spared sessions have had every chunk that they committed marked as needed.
	spared map[sessionKeys]bool
	// Bodies with a sequence up to lastBody are removed, unless they are in keptBodies.
	lastBody   uint64
	keptBodies map[uint64]bool

	removed store.Collected
}

func newCollection(s *Store, tenant string, policy store.Retention) *collection {
	return &collection{
		Store: s, tenant: tenant, policy: policy,
		needed: map[store.Address]bool{}, spared: map[sessionKeys]bool{}, keptBodies: map[uint64]bool{},
	}
}

// Collect implements store.Store. The file's free pages hold what was removed
// until they are used again, or until Compact.
func (s *Store) Collect(ctx context.Context, tenant string, policy store.Retention) (store.Collected, error) {
	c := newCollection(s, tenant, policy)
	phases := []func(context.Context) error{
		c.begin, c.expireReferences, c.expireDays, c.judgeSessions, c.sweepIndex, c.sweepBodies, c.sweepPacks,
	}
	err := s.maintaining.hold(ctx, func() error {
		defer s.locked(func() { s.watch = nil })
		for _, phase := range phases {
			if err := phase(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return c.removed, err
}

func (c *collection) begin(ctx context.Context) error {
	return c.update(ctx, func(t tables) error {
		return t.count(c.tenant, func(n *counters) error {
			c.watch = newWatch(c.tenant)
			c.lastBody = uint64(n.sequence)
			if n.recent == "" {
				return errUnchanged
			}
			return t.indexRecent(c.tenant, n)
		})
	})
}

// A removal is one write transaction of a collection.
type removal struct {
	tables
	store.Collected
}

// remove runs fn, and counts what it removed if that was committed.
func (c *collection) remove(ctx context.Context, fn func(*removal, *counters) error) error {
	var counted store.Collected
	err := c.update(ctx, func(t tables) error {
		r := &removal{t, c.removed}
		err := t.count(c.tenant, func(n *counters) error { return fn(r, n) })
		counted = r.Collected
		return err
	})
	if err == nil {
		c.removed = counted
	}
	return err
}

// A sweep passes over one range of keys in steps.
type sweep struct {
	bucket string
	prefix []byte
	// step, unless zero, replaces deleteStep.
	step int
	// doomed picks candidates while others write.
	doomed func(key, sealed []byte) bool
	// prepare, unless nil, runs before each step that deletes.
	prepare func(context.Context) error
	// remove decides, under the write lock, about a candidate that still exists.
	remove func(r *removal, n *counters, key, sealed []byte) error
}

func (c *collection) sweep(ctx context.Context, s sweep) error {
	for from := s.prefix; from != nil; {
		var candidates [][]byte
		err := c.view(ctx, func(t tables) (err error) {
			from, err = t.named(s.bucket).scan(s.prefix, from, readStep, func(key, sealed []byte) error {
				if s.doomed(key, sealed) {
					candidates = append(candidates, bytes.Clone(key))
				}
				return nil
			})
			return err
		})
		for keys := range slices.Chunk(candidates, cmp.Or(s.step, deleteStep)) {
			if err == nil {
				err = c.sweepStep(ctx, s, keys)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *collection) sweepStep(ctx context.Context, s sweep, keys [][]byte) error {
	if s.prepare != nil {
		if err := s.prepare(ctx); err != nil {
			return err
		}
	}
	return c.remove(ctx, func(r *removal, n *counters) error {
		for _, key := range keys {
			if sealed := r.named(s.bucket).bucket.Get(key); sealed != nil {
				if err := s.remove(r, n, key, sealed); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (c *collection) expireReferences(ctx context.Context) error {
	expired := func(ref store.Reference) bool { return ref.Used.Unix() < c.policy.UsedAfter.Unix() }
	return c.sweep(ctx, sweep{
		bucket: indexBucket, prefix: indexPrefix(c.tenant, referenceKind),
		doomed: func(key, sealed []byte) bool {
			ref, err := unsealReference(c.tenant, key, sealed)
			if err != nil || expired(ref) {
				return true
			}
			mark(c.needed, ref.Chunks)
			return false
		},
		remove: func(r *removal, n *counters, key, sealed []byte) error {
			ref, err := unsealReference(c.tenant, key, sealed)
			if err == nil && c.watch.references[ref.ID] {
				return nil
			}
			n.References--
			r.References++
			if err != nil {
				r.Damaged++
				return r.index.delete(key)
			}
			return r.index.delete(key, linkKey(ref))
		},
	})
}

func (c *collection) expireDays(ctx context.Context) error {
	prefix := indexPrefix(c.tenant, dayKind)
	doomed := func(key, sealed []byte) bool {
		value, _ := unseal(key, sealed)
		long, err := decode(value, new(int64))
		return err != nil || readName(key[len(prefix):], long) < c.policy.DaysAfter
	}
	// The latest day goes first, or a commit could move it behind the sweep.
	err := c.remove(ctx, func(r *removal, n *counters) error {
		if n.day == "" || n.day >= c.policy.DaysAfter {
			return errUnchanged
		}
		n.day, n.daySpent = "", 0
		r.Days++
		return nil
	})
	if err != nil {
		return err
	}
	return c.sweep(ctx, sweep{
		bucket: indexBucket, prefix: prefix, doomed: doomed,
		remove: func(r *removal, _ *counters, key, sealed []byte) error {
			if !doomed(key, sealed) {
				return nil
			}
			if !sound(key, sealed) {
				r.Damaged++
			}
			r.Days++
			return r.index.delete(key)
		},
	})
}

// sweepIndex makes chunks unreachable. Their bodies follow in an order that
// rewrites far fewer pages, or with the next collection if this one is cut short.
func (c *collection) sweepIndex(ctx context.Context) error {
	keep := func(key, sealed []byte, needed map[store.Address]bool) bool {
		value, _ := unseal(key, sealed)
		var sequence uint64
		if _, err := decode(value, &sequence); err != nil || !needed[store.Address(lastNumber(key))] {
			return false
		}
		c.keptBodies[sequence] = true
		return true
	}
	return c.sweep(ctx, sweep{
		bucket: indexBucket, prefix: indexPrefix(c.tenant, addressKind),
		doomed: func(key, sealed []byte) bool { return !keep(key, sealed, c.needed) },
		// Sparing the sessions written so far in read transactions leaves remove, which
		// holds the write lock, only those that are written in between.
		prepare: func(ctx context.Context) error {
			for k := range c.takeWritten() {
				if err := c.view(ctx, func(t tables) error { return c.spare(t, k) }); err != nil {
					return err
				}
			}
			return nil
		},
		remove: func(r *removal, n *counters, key, sealed []byte) error {
			for k := range c.watch.takeSessions() {
				if err := c.spare(r.tables, k); err != nil {
					return err
				}
			}
			if keep(key, sealed, c.needed) || keep(key, sealed, c.watch.chunks) {
				return nil
			}
			if !sound(key, sealed) {
				r.Damaged++
			}
			n.Chunks--
			r.Chunks++
			return r.index.delete(key)
		},
	})
}

func (c *collection) sweepBodies(ctx context.Context) error {
	return c.sweep(ctx, sweep{
		bucket: bodiesBucket, prefix: tenantPrefix(c.tenant),
		doomed: func(key, _ []byte) bool { return c.dropsBody(lastNumber(key)) },
		remove: func(r *removal, n *counters, key, sealed []byte) error {
			r.release(n, bodySize(sealed))
			return r.bodies.delete(key)
		},
	})
}

// sweepPacks writes packs again without the bodies that go. None of those can
// enter a pack meanwhile, since packing waits for a collection.
func (c *collection) sweepPacks(ctx context.Context) error {
	drops := func(m member) bool { return c.dropsBody(m.sequence) }
	return c.sweep(ctx, sweep{
		bucket: packsBucket, prefix: tenantPrefix(c.tenant), step: repackStep,
		doomed: func(key, sealed []byte) bool {
			p, _, err := listPack(key, sealed)
			return err != nil || slices.ContainsFunc(p, drops)
		},
		remove: func(r *removal, n *counters, key, sealed []byte) error {
			r.release(n, int64(max(len(sealed)-checksumSize, 0)))
			p, err := unsealPack(key, sealed)
			if err != nil {
				r.Damaged++
			}
			p = slices.DeleteFunc(p, drops)
			if err != nil || len(p) == 0 {
				return r.packs.delete(key)
			}
			size, err := r.putPack(key, p)
			r.release(n, -size)
			return err
		},
	})
}

func (c *collection) dropsBody(sequence uint64) bool {
	return sequence <= c.lastBody && !c.keptBodies[sequence]
}

func (r *removal) release(n *counters, size int64) {
	n.StoredBytes -= size
	n.CollectedBytes += size
	r.StoredBytes += size
}

func (c *collection) takeWritten() (sessions map[sessionKeys]bool) {
	c.locked(func() { sessions = c.watch.takeSessions() })
	return sessions
}

// spare keeps every chunk that a session has committed. A new record can come to
// need an old chunk without committing it again, and only a judge would know.
// The watch covers what the session commits from here on.
func (c *collection) spare(t tables, k sessionKeys) error {
	if c.spared[k] {
		return nil
	}
	c.spared[k] = true
	mark(c.needed, t.inherited(k))
	return t.logs.each(k.logs(), func(key, sealed []byte) error {
		mark(c.needed, appendCommitted(nil, key, sealed))
		return nil
	})
}
