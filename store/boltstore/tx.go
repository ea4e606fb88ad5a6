package boltstore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/ibid/ibid/store"
)

// tables is one transaction's view of the file.
type tables struct {
	meta, logs, index, bodies, packs table

	open *openPack
}

func (t *tables) named(bucket string) *table {
	switch bucket {
	case metaBucket:
		return &t.meta
	case logsBucket:
		return &t.logs
	case indexBucket:
		return &t.index
	case packsBucket:
		return &t.packs
	}
	return &t.bodies
}

func openTables(tx *bolt.Tx, changed changes) (t tables, err error) {
	for _, name := range buckets {
		bucket := tx.Bucket([]byte(name))
		if bucket == nil {
			return t, broken("no %s bucket", name)
		}
		*t.named(name) = table{bucket, changed[name]}
	}
	// Where keys are appended, room left in a page would never be used.
	t.logs.bucket.FillPercent, t.bodies.bucket.FillPercent, t.packs.bucket.FillPercent = 1, 1, 1
	t.open = &openPack{}
	return t, nil
}

type access bool

const (
	read  access = false
	write access = true
)

// errUnchanged ends a write transaction that has nothing worth a sync.
var errUnchanged = errors.New("nothing to write")

// A lock is a mutex that a caller can give up on.
type lock chan struct{}

func (l lock) hold(ctx context.Context, fn func() error) error {
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return fn()
}

func (s *Store) view(ctx context.Context, fn func(tables) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for {
		f := s.file.Load()
		err := f.transact(read, nil, fn)
		// A compaction may have just replaced the file.
		if !errors.Is(err, bolterrors.ErrDatabaseNotOpen) || f == s.file.Load() {
			return s.notice(err)
		}
	}
}

// update runs fn in a write transaction of its own.
func (s *Store) update(ctx context.Context, fn func(tables) error) error {
	return s.writing.hold(ctx, func() error { return s.write(fn) })
}

// write is update for a caller that holds s.writing.
func (s *Store) write(fn func(tables) error) error {
	return s.notice(s.file.Load().transact(write, s.changed, fn))
}

// locked runs fn between write transactions.
func (s *Store) locked(fn func()) {
	s.writing <- struct{}{}
	defer func() { <-s.writing }()
	fn()
}

func (s *Store) notice(err error) error {
	if errors.Is(err, errStructure) {
		s.damaged.Store(true)
	}
	return err
}

// transact runs fn in one guarded transaction, and commits a write unless fn
// fails. It avoids DB.Update, which answers a panic by reading the freelist
// again, and keeps the write lock for ever if that panics too.
func (f *file) transact(mode access, changed changes, fn func(tables) error) error {
	return guard(func() error {
		tx, err := f.begin(mode)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		t, err := openTables(tx, changed)
		if err != nil {
			return err
		}
		switch err := fn(t); {
		case errors.Is(err, errUnchanged):
			return nil
		case errors.Is(err, bolterrors.ErrIncompatibleValue):
			return broken("an entry passes for a bucket")
		case err != nil || mode == read:
			return err
		}
		return noRoom(tx.Commit())
	})
}

func (f *file) begin(mode access) (*bolt.Tx, error) {
	if f.wedged.Load() {
		return nil, broken("the meta pages are unreadable")
	}
	returned := false
	defer func() {
		if !returned {
			f.wedged.Store(true)
		}
	}()
	tx, err := f.db.Begin(mode == write)
	returned = true
	return tx, err
}

// guard reports a panic or memory fault in fn as ErrCorrupt. bbolt trusts the
// pages that it maps, so that is how damage to them shows.
func guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = broken("%v", cause)
		}
	}()
	return fn()
}

// noRoom marks a full disk, a spent quota and a file size limit as ErrFull. It
// goes by the text, which is all that bbolt keeps when it fails to grow the file.
func noRoom(err error) error {
	if err == nil {
		return nil
	}
	causes := []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}
	if runtime.GOOS == "windows" {
		const handleDiskFull, diskFull = 39, 112
		causes = []syscall.Errno{handleDiskFull, diskFull}
	}
	for _, cause := range causes {
		if strings.HasSuffix(err.Error(), cause.Error()) {
			return fmt.Errorf("%w: %w", store.ErrFull, err)
		}
	}
	return err
}
