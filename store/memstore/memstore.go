// Package memstore is a store.Store that lives in memory and keeps nothing
// once it is closed.
package memstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ibid/ibid/store"
)

var errClosed = errors.New("the store is closed")

// Store shares chunks between a tenant's sessions and keeps them uncompressed.
type Store struct {
	mu      sync.RWMutex
	tenants map[string]*tenant // nil once closed
}

var _ store.Store = (*Store)(nil)

// A zero tenant reads as empty, so only Commit has to create one.
type tenant struct {
	sessions   map[string]*session
	days       map[string]int64
	chunks     map[store.Address][]byte
	references map[string]reference
	// clock counts writes, so that a collection can tell what came after it began.
	clock uint64

	logicalBytes, storedBytes, collectedBytes int64
}

type session struct {
	logs  map[string]log
	spent int64
	// chunks are those that the session has committed.
	chunks  map[store.Address]bool
	written uint64
}

type reference struct {
	store.Reference
	written uint64
}

// session returns an empty one, which is not kept, for an unknown id.
func (t *tenant) session(id string) *session {
	if s, ok := t.sessions[id]; ok {
		return s
	}
	return &session{logs: map[string]log{}, chunks: map[store.Address]bool{}}
}

// New returns an empty store.
func New() *Store {
	return &Store{tenants: map[string]*tenant{}}
}

// Load implements store.Store.
func (s *Store) Load(ctx context.Context, key store.Key, after store.Version) (store.Tail, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, key.Session.Tenant)
	if err != nil {
		return store.Tail{}, err
	}
	kept := t.session(key.Session.ID)
	tail := kept.logs[key.Context].tail(after)
	tail.Spent = kept.spent
	return tail, nil
}

// Chunks implements store.Store.
func (s *Store) Chunks(ctx context.Context, session store.Session, addresses []store.Address) ([][]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, session.Tenant)
	if err != nil {
		return nil, err
	}
	chunks := make([][]byte, len(addresses))
	for i, address := range addresses {
		data, ok := t.chunks[address]
		if !ok {
			return nil, fmt.Errorf("chunk %016x: %w", address, store.ErrMissing)
		}
		chunks[i] = bytes.Clone(data)
	}
	return chunks, nil
}

// References implements store.Store.
func (s *Store) References(ctx context.Context, tenant string, ids []string) (map[string]store.Reference, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, tenant)
	if err != nil {
		return nil, err
	}
	found := make(map[string]store.Reference, len(ids))
	for _, id := range ids {
		if ref, ok := t.references[id]; ok {
			found[id] = clone(ref.Reference)
		}
	}
	return found, nil
}

// Touch implements store.Store.
func (s *Store) Touch(ctx context.Context, tenant string, ids []string, at time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, err := s.tenant(ctx, tenant)
	if err != nil {
		return err
	}
	t.clock++
	for _, id := range ids {
		if ref, ok := t.references[id]; ok {
			if at.After(ref.Used) {
				ref.Used = toSecond(at)
			}
			ref.written = t.clock
			t.references[id] = ref
		}
	}
	return nil
}

// Stats implements store.Store.
func (s *Store) Stats(ctx context.Context, tenant string) (store.Stats, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t, err := s.tenant(ctx, tenant)
	if err != nil {
		return store.Stats{}, err
	}
	return store.Stats{
		Sessions:       int64(len(t.sessions)),
		References:     int64(len(t.references)),
		Chunks:         int64(len(t.chunks)),
		LogicalBytes:   t.logicalBytes,
		StoredBytes:    t.storedBytes,
		CollectedBytes: t.collectedBytes,
	}, nil
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tenants = nil
	return nil
}

// tenant begins every call. The caller holds s.mu.
func (s *Store) tenant(ctx context.Context, name string) (*tenant, error) {
	if s.tenants == nil {
		return nil, errClosed
	}
	if t, ok := s.tenants[name]; ok {
		return t, ctx.Err()
	}
	return &tenant{}, ctx.Err()
}

func clone(ref store.Reference) store.Reference {
	ref.Chunks = slices.Clone(ref.Chunks)
	ref.Data = bytes.Clone(ref.Data)
	return ref
}

func toSecond(t time.Time) time.Time {
	return time.Unix(t.Unix(), 0).UTC()
}
