package boltstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

const (
	// minFileSize is that of a database that bbolt has just created.
	minFileSize = 4 * pageSize
	// maxReadWhole bounds the time that Open spends on verifying pages. In a
	// larger file it leaves out the leaves, which are nearly all of them.
	maxReadWhole = 16 << 20
)

// Open is OpenWith and the default options.
func Open(path string) (*Store, error) {
	return OpenWith(path, Options{})
}

// OpenWith opens the store at path, or creates it with mode 0600 in a directory
// that must exist. It fails with ErrLocked, ErrNewerFormat, or store.ErrCorrupt
// if the file is damaged, empty, may have lost its last commit or is not a
// store; it then has written nothing.
func OpenWith(path string, options Options) (*Store, error) {
	s, err := open(path, options)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", path, err)
	}
	return s, nil
}

func open(path string, options Options) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, err
		}
	}
	// A compaction must replace the file, not a link to it.
	path, err := filepath.EvalSymlinks(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil {
		err = probe(path, maxReadWhole, func(*bolt.Tx) error { return nil })
	}
	if err != nil {
		return nil, err
	}
	f, err := openFile(path, write)
	if err != nil {
		return nil, err
	}
	// Another process may have had the file since the probe.
	if err := f.inspect(checkFormat); err != nil {
		return nil, errors.Join(err, f.close())
	}
	removeDrafts(path)
	s := &Store{path: path, options: options, writing: make(lock, 1), maintaining: make(lock, 1), turns: turns{}}
	s.file.Store(f)
	return s, nil
}

// create gives the file its name only once it is complete, so an empty file is
// never the trace of a crash, and always a store that has been lost.
func create(path string) error {
	draft, err := newDraft(path)
	if err == nil {
		defer draft.discard()
		if err := draft.close(); err != nil {
			return err
		}
		// Unlike a rename, a link cannot replace what a rival has just created.
		err = os.Link(draft.os.Name(), path)
	}
	switch _, absent := os.Lstat(path); {
	case absent == nil:
		err = nil
	case draft != nil: // the file system has no links
		err = os.Rename(draft.os.Name(), path)
	}
	syncDirectory(filepath.Dir(path))
	return noRoom(err)
}

// probe verifies a file's format and pages read-only, and then calls more.
// Opening it for writing can change it, and follows page numbers unchecked.
func probe(path string, readWhole int64, more func(*bolt.Tx) error) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case info.Size() < minFileSize:
		return broken("%d bytes are too few for a store", info.Size())
	}
	f, err := openFile(path, read)
	if err != nil {
		return err
	}
	err = f.inspect(func(tx *bolt.Tx) error {
		p, err := openPages(f.os)
		if err != nil {
			return err
		}
		// The format comes before the other pages, which a newer version may use
		// in ways that this one would take for damage.
		if err := p.walkRoot(); err != nil {
			return err
		}
		if err := checkFormat(tx); err != nil {
			return err
		}
		if err := p.walkRest(tx.Size() <= readWhole); err != nil {
			return err
		}
		return more(tx)
	})
	return errors.Join(err, f.close())
}

func (f *file) inspect(fn func(*bolt.Tx) error) error {
	return guard(func() error {
		tx, err := f.begin(read)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		return fn(tx)
	})
}

func checkFormat(tx *bolt.Tx) (err error) {
	var version uint64
	if meta := tx.Bucket([]byte(metaBucket)); meta != nil {
		version, _, err = number(table{bucket: meta}.get([]byte(formatKey)))
		if err != nil {
			return err
		}
	}
	switch {
	case version == 0:
		return broken("no format version")
	case version > formatVersion:
		return fmt.Errorf("%w: it has format %d, and this version reads %d", ErrNewerFormat, version, formatVersion)
	}
	_, err = openTables(tx, nil)
	return err
}
