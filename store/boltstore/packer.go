package boltstore

import (
	"context"
	"sync"
)

// maxLots bounds the packs that are held in memory, and written in one transaction.
const maxLots = 8

// A lot is a range of a tenant's bodies that wait to be packed. They are on disk and in the
// index already, so a lot that a crash or a full disk leaves unpacked only takes more room.
type lot struct {
	tenant      string
	first, last uint64
	// turns has the sequences at which another context's chunks begin.
	turns []uint64
}

// A packer is the queue of the goroutine that packs, so that no commit waits for a compression.
type packer struct {
	mu   sync.Mutex
	lots []lot
	// done is nil unless that goroutine runs.
	done chan struct{}
}

// packLater is for a caller that holds s.writing.
func (s *Store) packLater(lots []lot) {
	p := &s.packer
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range lots {
		l.turns = s.turns.take(l)
		p.lots = append(p.lots, l)
	}
	if len(p.lots) > 0 && p.done == nil {
		p.done = make(chan struct{})
		go s.packAll(context.Background())
	}
}

// take returns the next lots. If there are none, the goroutine must end.
func (p *packer) take() []lot {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.lots[:min(len(p.lots), maxLots)]
	p.lots = p.lots[len(taken):]
	if len(taken) == 0 {
		close(p.done)
		p.done = nil
	}
	return taken
}

func (p *packer) wait() {
	p.mu.Lock()
	done := p.done
	p.mu.Unlock()
	if done != nil {
		<-done
	}
}

func (s *Store) packAll(ctx context.Context) {
	for lots := s.packer.take(); len(lots) > 0; lots = s.packer.take() {
		// The lock keeps a collection from removing a body that is on its way into a pack.
		// A failure leaves the bodies as they are, and the next commit meets its cause too.
		_ = s.maintaining.hold(ctx, func() error { return s.pack(ctx, lots) })
	}
}

// A readyPack is compressed, and can take the place of its bodies.
type readyPack struct {
	tenant     string
	key, value []byte
	bodyKeys   [][]byte
}

func (s *Store) pack(ctx context.Context, lots []lot) error {
	var ready []readyPack
	for _, l := range lots {
		var packs []pack
		err := s.view(ctx, func(t tables) error {
			packs = t.cut(l)
			return nil
		})
		if err != nil {
			return err
		}
		for _, p := range packs {
			r, err := newReadyPack(l.tenant, p)
			if err != nil {
				return err
			}
			ready = append(ready, r)
		}
	}
	return s.share(ctx, &job{
		check: func(*batch) error { return nil },
		apply: func(b *batch) error { return b.replaceBodies(ready) },
	})
}

func newReadyPack(tenant string, p pack) (r readyPack, err error) {
	r.tenant = tenant
	for _, m := range p {
		r.bodyKeys = append(r.bodyKeys, bodyKey(tenant, m.sequence))
	}
	r.key = r.bodyKeys[len(p)-1]
	r.value, err = p.encode(r.key)
	return r, err
}

func (t tables) replaceBodies(ready []readyPack) error {
	for _, r := range ready {
		err := t.count(r.tenant, func(n *counters) error {
			for _, key := range r.bodyKeys {
				n.StoredBytes -= bodySize(t.bodies.bucket.Get(key))
			}
			n.StoredBytes += int64(len(r.value))
			if err := t.bodies.delete(r.bodyKeys...); err != nil {
				return err
			}
			return t.packs.put(r.key, r.value)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
