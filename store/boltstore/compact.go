package boltstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	// copyStep is how many entries one read transaction copies. A long one would
	// hold up every call as soon as the file had to grow.
	copyStep = 1024
	// maxCatchUps bounds the chase after writers that never rest.
	maxCatchUps = 8
	// minWaste is the least that is worth rewriting a file for.
	minWaste = 1 << 20
)

// changes holds the keys that were written or deleted, by bucket.
type changes map[string]map[string]bool

func newChanges() changes {
	c := changes{}
	for _, name := range buckets {
		c[name] = map[string]bool{}
	}
	return c
}

func (c changes) size() (n int) {
	for _, keys := range c {
		n += len(keys)
	}
	return n
}

// Wasteful reports whether Compact would shrink the file by a third and a
// megabyte. To be rid of removed text, compact whatever it says.
func (s *Store) Wasteful() bool {
	var live, free int64
	err := s.view(context.Background(), func(t tables) error {
		live, free = s.file.Load().usage(t)
		return nil
	})
	return err == nil && free >= max(minWaste, live/2)
}

// Compact replaces the file by a copy of what is in use, so that nothing removed
// before the call is left in it. Reads go on throughout, and writes wait only for
// the last changes to be copied. If it fails, as it does on Windows or without
// room for the copy, the store is as it was.
func (s *Store) Compact(ctx context.Context) error {
	if err := s.maintaining.hold(ctx, func() error { return s.compact(ctx) }); err != nil {
		return fmt.Errorf("compact store %s: %w", s.path, err)
	}
	return nil
}

func (s *Store) compact(ctx context.Context) error {
	old := s.file.Load()
	draft, err := newDraft(s.path)
	if err != nil {
		return err
	}
	defer func() {
		s.swapChanges(nil)
		if s.file.Load() == old {
			draft.discard()
		} else {
			_ = old.close()
		}
	}()
	s.swapChanges(newChanges())
	for _, name := range buckets {
		if err := s.copyBucket(ctx, draft, name); err != nil {
			return err
		}
	}
	for range maxCatchUps {
		changed := s.swapChanges(newChanges())
		if err := s.copyChanges(ctx, draft, changed); err != nil {
			return err
		}
		if changed.size() < copyStep {
			break
		}
	}
	return s.writing.hold(ctx, func() error {
		if err := s.copyChanges(ctx, draft, s.changed); err != nil {
			return err
		}
		return s.replace(old, draft)
	})
}

// swapChanges takes the write lock, so no transaction that changed a returned key is still open.
func (s *Store) swapChanges(next changes) (previous changes) {
	s.locked(func() { previous, s.changed = s.changed, next })
	return previous
}

func (s *Store) replace(old, draft *file) error {
	s.replacing.Lock()
	defer s.replacing.Unlock()
	if !old.isAt(s.path) {
		return errors.New("the file was closed, moved or removed")
	}
	if err := os.Rename(draft.os.Name(), s.path); err != nil {
		return noRoom(err)
	}
	syncDirectory(filepath.Dir(s.path))
	s.file.Store(draft)
	return nil
}

// An entry is copied as it is stored, so a damaged one stays recognisable. If sealed
// is nil, the key is to be deleted.
type entry struct {
	bucket      string
	key, sealed []byte
}

func (s *Store) copyBucket(ctx context.Context, draft *file, bucket string) error {
	for from := []byte{}; from != nil; {
		var entries []entry
		err := s.view(ctx, func(t tables) (err error) {
			from, err = t.named(bucket).scan(nil, from, copyStep, func(key, sealed []byte) error {
				entries = append(entries, entry{bucket, bytes.Clone(key), bytes.Clone(sealed)})
				return nil
			})
			return err
		})
		if err == nil {
			err = draft.store(entries, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) copyChanges(ctx context.Context, draft *file, changed changes) error {
	var all []entry
	for bucket, keys := range changed {
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			all = append(all, entry{bucket: bucket, key: []byte(key)})
		}
	}
	for entries := range slices.Chunk(all, copyStep) {
		err := s.view(ctx, func(t tables) error {
			for i, e := range entries {
				entries[i].sealed = bytes.Clone(t.named(e.bucket).bucket.Get(e.key))
			}
			return nil
		})
		if err == nil {
			err = draft.store(entries, false)
		}
		if err != nil {
			return err
		}
		clear(entries)
	}
	return nil
}

// store syncs each step, so that no large write-back stalls the store's own syncs.
func (f *file) store(entries []entry, appending bool) error {
	return f.transact(write, nil, func(t tables) (err error) {
		if appending {
			t.index.bucket.FillPercent = 1
		}
		for _, e := range entries {
			bucket := t.named(e.bucket).bucket
			if e.sealed == nil {
				err = bucket.Delete(e.key)
			} else {
				err = bucket.Put(e.key, e.sealed)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
