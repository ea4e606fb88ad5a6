// Package boltstore is a store.Store in one bbolt file, owned by one process.
//
// Damage is reported as store.ErrCorrupt. Where it is confined to one entry, a
// commit, Reset or Collect mends it; otherwise Open refuses the file or Damaged
// reports it, and the owner should set it aside. Two limits remain. A file that
// was replaced by a sound, older copy opens as that copy. And bbolt's pages carry
// no checksum: in a file too large for Open to read whole, or one that is damaged
// while open, a wrong size or page number can exhaust the stack or memory, which
// Go cannot recover from. Check is safe on any file.
package boltstore

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/ibid/ibid/store"
)

// Errors from Open and Check, beside store.ErrCorrupt.
var (
	// ErrLocked means that another process has the file open.
	ErrLocked = errors.New("another process is using the store")
	// ErrNewerFormat means that a later version wrote the file. It is left untouched.
	ErrNewerFormat = errors.New("the store was written by a newer version")
)

// Options adjust a store. The zero value is what Open uses.
type Options struct {
	// MaxBytes, unless zero, makes a commit fail with store.ErrFull if its new
	// chunks would take the file's pages in use past this size.
	MaxBytes int64
}

// Store shares chunks between a tenant's sessions.
type Store struct {
	path    string
	options Options
	damaged atomic.Bool

	file atomic.Pointer[file]
	// replacing keeps Close from missing the file that a compaction puts in place.
	replacing sync.Mutex
	// maintaining admits one collection, compaction or packing at a time.
	maintaining lock
	packer      packer

	waiting queue
	// writing is held for every write transaction, and guards what follows.
	writing lock
	watch   *watch  // nil unless a collection runs
	changed changes // nil unless a compaction runs
	turns   turns
}

var _ store.Store = (*Store)(nil)

// Damaged reports whether a call has met damage that the store cannot mend.
// The owner should then close it, set the file aside and start a new one.
func (s *Store) Damaged() bool {
	return s.damaged.Load()
}

// Close implements store.Store. It waits for transactions in progress, and for chunks to be packed.
func (s *Store) Close() error {
	s.packer.wait()
	s.replacing.Lock()
	defer s.replacing.Unlock()
	return s.file.Load().close()
}
