package boltstore

import (
	"context"
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/ibid/ibid/store"
)

// Commit implements store.Store. It reads first, so that stored chunks are
// compared and new ones compressed before the single write lock is taken.
func (s *Store) Commit(ctx context.Context, c store.Commit) (store.Version, error) {
	p, err := s.prepare(ctx, c)
	if err == nil {
		err = s.share(ctx, &job{check: p.check, apply: p.apply})
	}
	if err != nil {
		return store.Version{}, err
	}
	return p.head.version(), nil
}

// A commit of up to maxShortLived chunks compresses them quickly. zstd would save
// only a few kilobytes, and only until they are packed.
const maxShortLived = 4

// prepared is a commit on its way into a transaction.
type prepared struct {
	store.Commit
	store  *Store
	bodies []body
	// record is compressed. A call's id, tool and label tend to be in it twice.
	record []byte

	// check reads these, and apply advances them.
	head head
	// spent is the session's total, if it exists.
	spent         int64
	sessionExists bool
}

func (s *Store) prepare(ctx context.Context, c store.Commit) (*prepared, error) {
	bodies, err := distinctBodies(c.Chunks)
	p := &prepared{Commit: c, store: s, bodies: bodies, record: s2.EncodeBetter(nil, c.Record)}
	if err != nil || len(bodies) == 0 {
		return p, err
	}
	err = s.view(ctx, func(t tables) error {
		for i := range bodies {
			if err := t.locate(c.Key.Session.Tenant, &bodies[i]); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; i < len(bodies) && err == nil; i++ {
		bodies[i].shortLived = len(bodies) <= maxShortLived
		err = bodies[i].encode()
	}
	return p, err
}

func (p *prepared) check(b *batch) (err error) {
	p.head, _, err = b.head(newLogPrefix(p.Key))
	if err != nil {
		return err
	}
	if p.head.version() != p.After {
		return store.ErrStale
	}
	p.spent, p.sessionExists, err = b.spent(keysOf(p.Key.Session))
	if err != nil {
		return err
	}
	if err := b.checkIDs(p.Key.Session.Tenant, p.References); err != nil {
		return err
	}
	var size int64
	for i := range p.bodies {
		body := &p.bodies[i]
		if err := b.relocate(p.Key.Session.Tenant, body); err != nil {
			return err
		}
		if !body.held {
			size += int64(len(body.encoded))
		}
	}
	if limit := p.store.options.MaxBytes; limit > 0 && size > 0 {
		if live, _ := p.store.file.Load().usage(b.tables); live+b.added+size > limit {
			return fmt.Errorf("%w: it may hold %d bytes", store.ErrFull, limit)
		}
	}
	return nil
}

func (p *prepared) apply(b *batch) error {
	session := p.Key.Session
	n, err := b.counters(session.Tenant)
	if err != nil {
		return err
	}
	addresses := make([]store.Address, len(p.bodies))
	for i, body := range p.bodies {
		addresses[i] = body.Address
		if body.held {
			continue
		}
		p.store.turns.note(p.Key, uint64(n.sequence)+1)
		if err := b.putChunk(session.Tenant, body, &n); err != nil {
			return err
		}
		b.added += int64(len(body.encoded))
	}
	if err := b.settle(session.Tenant, &n); err != nil {
		return err
	}
	for _, chunk := range p.Chunks {
		n.LogicalBytes += int64(len(chunk.Data))
	}
	if err := b.appendRecord(p.Commit, &p.head, addresses, p.record); err != nil {
		return err
	}
	if err := b.putSpent(session, p.spent+p.Spent); err != nil {
		return err
	}
	if !p.sessionExists {
		n.Sessions++
	}
	if err := b.addToDay(session.Tenant, p.Day, p.Spent, &n); err != nil {
		return err
	}
	if err := b.addTotals(session.Tenant, p.Totals, &n); err != nil {
		return err
	}
	for _, ref := range p.References {
		ref.Key = p.Key
		if err := b.addReference(ref); err != nil {
			return err
		}
		n.References++
	}
	p.store.watch.committed(p.Commit, addresses)
	return b.putCounters(session.Tenant, n)
}
