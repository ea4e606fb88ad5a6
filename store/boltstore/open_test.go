package boltstore

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

// wantRefused opens twice, to show that a refusal lets go of the lock.
func wantRefused(t *testing.T, path string, want error) {
	t.Helper()
	before := readFile(t, path)
	for range 2 {
		_, err := Open(path)
		wantError(t, err, want)
		wantError(t, Check(path), want)
	}
	if !bytes.Equal(before, readFile(t, path)) {
		t.Fatal("a refused file was changed")
	}
}

func TestReopen(t *testing.T) {
	path := tempPath(t)
	s, versions := sample(t, path)
	want := readSample(t, s)
	must(t, s.Close())

	s = mustOpen(t, path)
	_, err := s.Commit(t.Context(), store.Commit{Key: mainKey, After: versions[1]})
	wantError(t, err, store.ErrStale)
	if got := readSample(t, s); !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	_, err = s.Commit(t.Context(), store.Commit{Key: mainKey, After: versions[2], Chunks: []store.Chunk{store.NewChunk([]byte("new"))}})
	must(t, err)
	if got := readSample(t, s); !reflect.DeepEqual(got[1], want[1]) {
		t.Fatalf("a new chunk displaced an old one: %v", got[1])
	}
}

func TestFileIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no mode bits")
	}
	path := tempPath(t)
	mustOpen(t, path)
	info, err := os.Stat(path)
	must(t, err)
	if mode := info.Mode().Perm(); mode != 0o600 {
		t.Fatalf("the mode is %o", mode)
	}
}

// The lock belongs to an open file, so a second Open stands in for a process.
func TestLocked(t *testing.T) {
	path := tempPath(t)
	s := mustOpen(t, path)
	_, err := Open(path)
	wantError(t, err, ErrLocked)
	wantError(t, Check(path), ErrLocked)
	must(t, s.Close())
	mustOpen(t, path)
}

func TestNewerFormat(t *testing.T) {
	path := tempPath(t)
	s, _ := sample(t, path)
	// bbolt writes to a file that has no freelist as soon as it opens it.
	s.file.Load().db.NoFreelistSync = true
	edit(t, s, metaBucket, func(b *bolt.Bucket) error {
		return errors.Join(table{bucket: b}.put([]byte(formatKey), encode(formatVersion+1)), b.Tx().DeleteBucket([]byte(logsBucket)))
	})
	must(t, s.Close())
	wantRefused(t, path, ErrNewerFormat)
}

func TestTruncated(t *testing.T) {
	path := tempPath(t)
	s, _ := sample(t, path)
	var used int
	must(t, s.file.Load().db.View(func(tx *bolt.Tx) error { used = int(tx.Size()); return nil }))
	must(t, s.Close())
	whole := readFile(t, path)
	for _, size := range []int{0, 1, 100, pageSize, 2 * pageSize, minFileSize, used - pageSize, used - 1} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			must(t, os.WriteFile(path, whole[:size], 0o600))
			wantRefused(t, path, store.ErrCorrupt)
		})
	}
}

func TestNotAStore(t *testing.T) {
	path := tempPath(t)
	for _, lines := range []int{1, 1000, 10_000} {
		must(t, os.WriteFile(path, bytes.Repeat([]byte("some text\n"), lines), 0o600))
		wantRefused(t, path, store.ErrCorrupt)
	}

	path = tempPath(t)
	db, err := bolt.Open(path, 0o600, nil)
	must(t, err)
	must(t, db.Update(func(tx *bolt.Tx) error { _, err := tx.CreateBucket([]byte("theirs")); return err }))
	must(t, db.Close())
	wantRefused(t, path, store.ErrCorrupt)
}

func TestDraftsOfACrashAreRemoved(t *testing.T) {
	path := tempPath(t)
	for range 2 {
		must(t, os.WriteFile(path+draftInfix+"1", []byte("half a store"), 0o600))
		must(t, mustOpen(t, path).Close())
		wantAlone(t, path)
	}
}

func TestRivalsCreateOneStore(t *testing.T) {
	path := tempPath(t)
	stores, errs := make([]*Store, 8), make([]error, 8)
	var group sync.WaitGroup
	for i := range stores {
		group.Go(func() { stores[i], errs[i] = Open(path) })
	}
	group.Wait()
	owners := 0
	for i, s := range stores {
		if s == nil {
			wantError(t, errs[i], ErrLocked)
			continue
		}
		owners++
		must(t, s.Close())
	}
	if owners != 1 {
		t.Fatalf("%d rivals opened the store", owners)
	}
	must(t, Check(path))
	wantAlone(t, path)
}

// bbolt alone would open these, half of them without the last commit.
func TestDamagedMetaPage(t *testing.T) {
	path := tempPath(t)
	s, _ := sample(t, path)
	must(t, s.Close())
	whole := readFile(t, path)
	const version = pageHeaderSize + 4
	for _, offsets := range [][]int{{metaTx}, {pageSize + metaTx}, {version}, {pageSize + version}, {version, pageSize + version}} {
		damaged := bytes.Clone(whole)
		for _, at := range offsets {
			damaged[at] ^= 4
		}
		must(t, os.WriteFile(path, damaged, 0o600))
		wantRefused(t, path, store.ErrCorrupt)
	}
}

// A caller may set a damaged file aside, so a bad path must not look like one.
func TestBadPathIsNotDamage(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent", "ibid.db")} {
		if _, err := Open(path); err == nil || errors.Is(err, store.ErrCorrupt) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
