package boltstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	// minFileSize is that of a database that bbolt has just created.
	minFileSize = 4 * pageSize
)

// Open opens the store at path, or creates it with mode 0600 in a directory
// that must exist. It fails with ErrLocked, ErrNewerFormat, or store.ErrCorrupt
// if the file is damaged or is not a store; it then has written nothing.
func Open(path string) (*Store, error) {
	s, err := open(path)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", path, err)
	}
	return s, nil
}

func open(path string) (*Store, error) {
	if err := probe(path); err != nil {
		return nil, err
	}
	s, err := openFile(path, write)
	if err != nil {
		return nil, err
	}
	// Another process may have had the file since the probe.
	empty, err := s.inspect()
	if err == nil && empty {
		err = guard(func() error { return s.db.Update(initialize) })
		syncDirectory(filepath.Dir(path))
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// probe inspects an existing file read-only. Opening it for writing can change
// it, and follows page numbers before anything has checked the file's length.
func probe(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	s, err := openFile(path, read)
	if err != nil {
		// bbolt has no sentinel for a file that is too short.
		if info.Size() < minFileSize && !errors.Is(err, ErrLocked) && !errors.As(err, new(*fs.PathError)) {
			return corrupt("%d bytes are too few for a database", info.Size())
		}
		return err
	}
	_, err = s.inspect()
	return errors.Join(err, s.Close())
}

func openFile(path string, mode access) (*Store, error) {
	s := &Store{}
	options := &bolt.Options{
		Timeout:      lockTimeout,
		ReadOnly:     mode == read,
		PageSize:     pageSize,
		NoStatistics: true,
		OpenFile: func(name string, flag int, perm os.FileMode) (file *os.File, err error) {
			s.file, err = os.OpenFile(name, flag, perm)
			return s.file, err
		},
	}
	var err error
	if fault := guard(func() error {
		s.db, err = bolt.Open(path, 0o600, options)
		return nil
	}); fault != nil {
		s.abandon()
		return nil, fault
	}
	switch {
	case err == nil:
		return s, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.Is(err, bolterrors.ErrVersionMismatch):
		return nil, fmt.Errorf("%w: %w", ErrNewerFormat, err)
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum):
		return nil, corrupt("%v", err)
	}
	return nil, err
}

// inspect accepts a complete file in this format, or an empty database, which
// is also what a crash before the first commit leaves.
func (s *Store) inspect() (empty bool, err error) {
	info, err := s.file.Stat()
	if err != nil {
		return false, err
	}
	err = guard(func() error {
		tx, err := s.begin(read)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if info.Size() < tx.Size() {
			return corrupt("the file has %d of its %d bytes", info.Size(), tx.Size())
		}
		if name, _ := tx.Cursor().First(); name == nil {
			empty = true
			return nil
		}
		return checkFormat(tx)
	})
	return empty, err
}

func checkFormat(tx *bolt.Tx) error {
	var version uint64
	if meta := tx.Bucket([]byte(metaBucket)); meta != nil {
		if _, err := (table{meta}).getFixed([]byte(formatKey), &version); err != nil {
			return err
		}
	}
	switch {
	case version == 0:
		return corrupt("no format version")
	case version > formatVersion:
		return fmt.Errorf("%w: it has format %d, and this version reads %d", ErrNewerFormat, version, formatVersion)
	}
	_, err := openTables(tx)
	return err
}

func initialize(tx *bolt.Tx) error {
	for _, name := range []string{metaBucket, logsBucket, indexBucket, bodiesBucket} {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	return table{tx.Bucket([]byte(metaBucket))}.putFixed([]byte(formatKey), formatVersion)
}

// syncDirectory makes a new file's name durable, which bbolt does not. Errors
// are ignored because Windows and some file systems cannot do it.
func syncDirectory(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
