package boltstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// lockTimeout outlasts an owner that is just closing the file.
	lockTimeout = 250 * time.Millisecond
	// pageSize is fixed because the 16 KiB default on Apple silicon would
	// multiply what a commit writes.
	pageSize = 4096
	// growth replaces bbolt's steps of 16 MiB, which would dwarf most stores.
	growth = 256 << 10
	// draftInfix names a file that is not yet fit to be the store.
	draftInfix = ".draft-"
)

// A file is an open bbolt database.
type file struct {
	db *bolt.DB
	os *os.File // db's own, for when db cannot be closed

	// wedged is set when bbolt panics as a transaction begins, as it does if the
	// file is emptied under it. It keeps its locks then, so any call would hang.
	wedged atomic.Bool
}

// openFile opens a file that exists.
func openFile(path string, mode access) (*file, error) {
	f := &file{}
	options := &bolt.Options{
		Timeout:  lockTimeout,
		ReadOnly: mode == read,
		PageSize: pageSize,
		OpenFile: func(name string, flag int, perm os.FileMode) (_ *os.File, err error) {
			f.os, err = os.OpenFile(name, flag&^os.O_CREATE, perm)
			return f.os, err
		},
	}
	var err error
	if fault := guard(func() error {
		f.db, err = bolt.Open(path, 0o600, options)
		return nil
	}); fault != nil {
		f.abandon()
		return nil, fault
	}
	switch {
	case err == nil && !f.isAt(path):
		// The owner compacted the store while this process waited for the lock.
		return nil, errors.Join(ErrLocked, f.close())
	case err == nil:
		f.db.AllocSize = growth
		return f, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.Is(err, bolterrors.ErrVersionMismatch) && hasSoundMeta(path):
		return nil, fmt.Errorf("%w: %w", ErrNewerFormat, err)
	case errors.Is(err, bolterrors.ErrVersionMismatch),
		errors.Is(err, bolterrors.ErrInvalid),
		errors.Is(err, bolterrors.ErrChecksum):
		return nil, broken("%v", err)
	}
	return nil, noRoom(err)
}

// newDraft creates an empty store, with mode 0600, beside path.
func newDraft(path string) (*file, error) {
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+draftInfix)
	if err != nil {
		return nil, noRoom(err)
	}
	_ = temp.Close()
	f, err := openFile(temp.Name(), write)
	if err != nil {
		_ = os.Remove(temp.Name())
		return nil, err
	}
	if err := guard(func() error { return f.db.Update(initialize) }); err != nil {
		f.discard()
		return nil, noRoom(err)
	}
	return f, nil
}

func initialize(tx *bolt.Tx) error {
	for _, name := range buckets {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	return table{bucket: tx.Bucket([]byte(metaBucket))}.put([]byte(formatKey), encode(formatVersion))
}

// removeDrafts clears up after a crash: a draft may hold text that is since forgotten.
func removeDrafts(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+draftInfix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (f *file) isAt(path string) bool {
	own, err := f.os.Stat()
	var there fs.FileInfo
	if err == nil {
		there, err = os.Stat(path)
	}
	return err == nil && os.SameFile(own, there)
}

// usage sizes the pages that are in use and those that are free.
func (f *file) usage(t tables) (live, free int64) {
	stats := f.db.Stats()
	free = int64(stats.FreePageN+stats.PendingPageN) * pageSize
	return t.meta.bucket.Tx().Size() - free, free
}

func (f *file) close() error {
	if f.wedged.Load() {
		f.abandon()
		return nil
	}
	return f.db.Close()
}

// abandon lets go of the file after bbolt has panicked. The mapping is lost.
func (f *file) abandon() {
	unlock(f.os)
	_ = f.os.Close()
}

// discard closes and removes a draft.
func (f *file) discard() {
	_ = f.close()
	_ = os.Remove(f.os.Name())
}

// syncDirectory makes a new name durable, which bbolt does not. Errors are
// ignored because Windows and some file systems cannot do it.
func syncDirectory(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
