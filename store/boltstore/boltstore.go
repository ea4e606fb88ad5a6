// Package boltstore is a store.Store in one bbolt file, owned by one process.
//
// Damage is reported as store.ErrCorrupt, with two limits that come from bbolt.
// If the newest meta page is damaged, the file opens without its last commit.
// Pages carry no checksum, so a damaged page number or size can exhaust the
// stack or memory, which Go cannot recover from.
package boltstore

import (
	"context"
	"errors"
	"os"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

// Errors from Open, beside store.ErrCorrupt.
var (
	// ErrLocked means that another process has the file open.
	ErrLocked = errors.New("another process is using the store")
	// ErrNewerFormat means that a later version wrote the file. It is left untouched.
	ErrNewerFormat = errors.New("the store was written by a newer version")
)

// Store shares chunks between a tenant's sessions.
type Store struct {
	db   *bolt.DB
	file *os.File // db's own, for when db cannot be closed

	// wedged is set when bbolt panics as a transaction begins, as it does if the
	// file is emptied under it. It keeps its locks then, so any call would hang.
	wedged atomic.Bool
}

var _ store.Store = (*Store)(nil)

// Stats implements store.Store. StoredBytes is after compression, and leaves
// out keys, checksums and bbolt's overhead.
func (s *Store) Stats(ctx context.Context, tenant string) (store.Stats, error) {
	var n counters
	err := s.transact(ctx, read, func(t tables) error {
		_, err := t.meta.getFixed(countersKey(tenant), &n)
		return err
	})
	if err != nil {
		return store.Stats{}, err
	}
	return store.Stats{
		Sessions:     n.Sessions,
		References:   n.References,
		Chunks:       n.Chunks,
		LogicalBytes: n.LogicalBytes,
		StoredBytes:  n.StoredBytes,
	}, nil
}

// Close implements store.Store. It waits for transactions in progress.
func (s *Store) Close() error {
	if s.wedged.Load() {
		s.abandon()
		return nil
	}
	return s.db.Close()
}

// abandon lets go of the file after bbolt has panicked. The mapping is lost.
func (s *Store) abandon() {
	unlock(s.file)
	_ = s.file.Close()
}
