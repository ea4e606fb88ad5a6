package boltstore

import (
	"context"
	"runtime/debug"

	bolt "go.etcd.io/bbolt"
)

// tables is one transaction's view of the file.
type tables struct {
	meta, logs, index, bodies table
}

func openTables(tx *bolt.Tx) (tables, error) {
	var err error
	open := func(name string, fill float64) table {
		bucket := tx.Bucket([]byte(name))
		if bucket == nil {
			err = corrupt("no %s bucket", name)
			return table{}
		}
		bucket.FillPercent = fill
		return table{bucket}
	}
	// Where keys are appended, room left in a page would never be used.
	t := tables{
		meta:   open(metaBucket, bolt.DefaultFillPercent),
		logs:   open(logsBucket, 1),
		index:  open(indexBucket, bolt.DefaultFillPercent),
		bodies: open(bodiesBucket, 1),
	}
	return t, err
}

type access bool

const (
	read  access = false
	write access = true
)

// transact runs fn in one guarded transaction, and commits a write unless fn
// fails. It avoids DB.Update, which answers a panic by reading the freelist
// again, and keeps the write lock for ever if that panics too.
func (s *Store) transact(ctx context.Context, mode access, fn func(tables) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return guard(func() error {
		tx, err := s.begin(mode)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		// The wait for the write lock may have been long.
		if err := ctx.Err(); err != nil {
			return err
		}
		t, err := openTables(tx)
		if err != nil {
			return err
		}
		if err := fn(t); err != nil || mode == read {
			return err
		}
		return tx.Commit()
	})
}

func (s *Store) begin(mode access) (*bolt.Tx, error) {
	if s.wedged.Load() {
		return nil, corrupt("the meta pages are unreadable")
	}
	returned := false
	defer func() {
		if !returned {
			s.wedged.Store(true)
		}
	}()
	tx, err := s.db.Begin(mode == write)
	returned = true
	return tx, err
}

// guard reports a panic or memory fault in fn as ErrCorrupt. bbolt trusts the
// pages that it maps, so that is how damage to them shows.
func guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = corrupt("%v", cause)
		}
	}()
	return fn()
}
