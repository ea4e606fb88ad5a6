package boltstore

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/internal/testing/collision"
	"github.com/ibid/ibid/store"
)

func awaitQueue(s *Store, n int) {
	for waiting := 0; waiting < n; runtime.Gosched() {
		s.waiting.mu.Lock()
		waiting = len(s.waiting.jobs)
		s.waiting.mu.Unlock()
	}
}

// together queues the commits, in order, behind a writer that takes its time.
func together(t *testing.T, s *Store, commits ...store.Commit) []error {
	errs := make([]error, len(commits))
	var group sync.WaitGroup
	s.locked(func() {
		for i, c := range commits {
			group.Go(func() { _, errs[i] = s.Commit(t.Context(), c) })
			awaitQueue(s, i+1)
		}
	})
	group.Wait()
	return errs
}

func TestRefusalsShareATransaction(t *testing.T) {
	s := mustOpen(t, tempPath(t))
	a, b := collision.Chunks()
	id, before := []store.Reference{{ID: "id"}}, lastTx(t, s)
	errs := together(t, s,
		store.Commit{Key: keyOf("first"), Chunks: []store.Chunk{a}, References: id},
		store.Commit{Key: keyOf("first"), Chunks: []store.Chunk{rawChunk}},
		store.Commit{Key: keyOf("taken"), Chunks: []store.Chunk{rawChunk}, References: id},
		store.Commit{Key: keyOf("collides"), Chunks: []store.Chunk{rawChunk, b}},
		store.Commit{Key: keyOf("last"), Chunks: []store.Chunk{a, packedChunk}},
	)
	for i, want := range []error{nil, store.ErrStale, store.ErrIDTaken, store.ErrCollision, nil} {
		wantError(t, errs[i], want)
	}
	stats, err := s.Stats(t.Context(), tenant)
	must(t, err)
	if n := lastTx(t, s) - before; n != 1 || stats.Sessions != 2 || stats.Chunks != 2 || stats.References != 1 {
		t.Fatalf("%d transactions left %+v", n, stats)
	}
	wantChunks(t, s, a, packedChunk)
}

func TestFailedTransactionFailsOnlyItsCause(t *testing.T) {
	s := mustOpen(t, tempPath(t))
	unlucky := store.Commit{Key: store.Key{Session: store.Session{Tenant: "an unlucky tenant"}}}
	edit(t, s, metaBucket, func(b *bolt.Bucket) error { return b.Put(countersKey(unlucky.Key.Session.Tenant), []byte("garbled")) })
	edit(t, s, metaBucket, func(b *bolt.Bucket) error { return tables{meta: table{bucket: b}}.putCounters(tenant, counters{}) })
	errs := together(t, s, store.Commit{Key: keyOf("a"), Chunks: []store.Chunk{rawChunk}}, unlucky, store.Commit{Key: keyOf("b")})
	must(t, errors.Join(errs[0], errs[2]))
	wantError(t, errs[1], store.ErrCorrupt)
	wantChunks(t, s, rawChunk)
	if !s.Damaged() {
		t.Fatal("lost counters did not count as damage")
	}
}

func TestWaitingCommitCanBeCancelled(t *testing.T) {
	s := mustOpen(t, tempPath(t))
	ctx, cancel := context.WithCancel(t.Context())
	s.locked(func() {
		go func() { awaitQueue(s, 1); cancel() }()
		_, err := s.Commit(ctx, store.Commit{Key: mainKey})
		wantError(t, err, context.Canceled)
	})
	commit(t, s, store.Commit{Key: mainKey})
}
