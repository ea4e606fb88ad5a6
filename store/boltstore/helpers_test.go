package boltstore

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

const tenant = store.DefaultTenant

var (
	mainKey     = store.Key{Session: store.Session{Tenant: tenant, ID: "session"}, Context: "main"}
	rawChunk    = store.NewChunk([]byte("too short to compress"))
	packedChunk = store.NewChunk([]byte(strings.Repeat("a line of text\n", 300)))
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func tempPath(t testing.TB) string {
	return filepath.Join(t.TempDir(), "ibid.db")
}

func mustOpen(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(path)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// fastOpen is for tests that cannot see syncs, which would be most of their time.
func fastOpen(t testing.TB, path string) *Store {
	t.Helper()
	s := mustOpen(t, path)
	s.file.Load().db.NoSync = true
	return s
}

func keyOf(session string) store.Key {
	return store.Key{Session: store.Session{Tenant: tenant, ID: session}, Context: "main"}
}

// noise returns a chunk that does not compress.
func noise(size int) store.Chunk {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return store.NewChunk(data)
}

func commit(t testing.TB, s *Store, c store.Commit) store.Version {
	t.Helper()
	version, err := s.Commit(t.Context(), c)
	must(t, err)
	return version
}

func collect(t testing.TB, s *Store, policy store.Retention) store.Collected {
	t.Helper()
	collected, err := s.Collect(t.Context(), tenant, policy)
	must(t, err)
	return collected
}

func wantChunks(t *testing.T, s *Store, chunks ...store.Chunk) {
	t.Helper()
	for _, chunk := range chunks {
		got, err := s.Chunks(t.Context(), mainKey.Session, []store.Address{chunk.Address})
		if err != nil || !bytes.Equal(got[0], chunk.Data) {
			t.Fatalf("chunk %.20q came back as %.20q: %v", chunk.Data, got, err)
		}
	}
}

func wantWritable(t *testing.T, s *Store, key store.Key) {
	t.Helper()
	tail, err := s.Load(t.Context(), key, store.Version{})
	must(t, err)
	commit(t, s, store.Commit{Key: key, After: tail.Version, Record: []byte("more")})
}

// wantAlone expects no other file beside the store.
func wantAlone(t *testing.T, path string) {
	t.Helper()
	if entries, err := os.ReadDir(filepath.Dir(path)); err != nil || len(entries) != 1 {
		t.Fatalf("the directory holds %v: %v", entries, err)
	}
}

// lastTx counts the write transactions ever committed.
func lastTx(t testing.TB, s *Store) (id int) {
	t.Helper()
	must(t, s.file.Load().db.View(func(tx *bolt.Tx) error { id = tx.ID(); return nil }))
	return id
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// sample opens a store with every kind of entry, and returns its three versions.
func sample(t *testing.T, path string) (*Store, []store.Version) {
	t.Helper()
	s := mustOpen(t, path)
	var versions []store.Version
	var version store.Version
	for _, record := range []string{"one", "two", "three"} {
		var err error
		version, err = s.Commit(t.Context(), store.Commit{
			Key: mainKey, After: version, Record: []byte(record), Spent: 10,
			Chunks: []store.Chunk{rawChunk, packedChunk},
			References: []store.Reference{
				{ID: record, Chunks: []store.Address{rawChunk.Address}, Data: []byte("data"), Used: time.Unix(1e9, 0)},
			},
		})
		must(t, err)
		versions = append(versions, version)
	}
	collect(t, s, store.Retention{}) // puts the chunks in the index
	return s, versions
}

// readSample reads every entry of a sample. A call that fails answers with its error.
func readSample(t *testing.T, s *Store) []any {
	answer := func(value any, err error) any {
		if err != nil {
			return err
		}
		return value
	}
	ctx := t.Context()
	return []any{
		answer(s.Load(ctx, mainKey, store.Version{})),
		answer(s.Chunks(ctx, mainKey.Session, []store.Address{rawChunk.Address, packedChunk.Address})),
		answer(s.References(ctx, tenant, []string{"one", "two", "three"})),
		answer(s.Stats(ctx, tenant)),
	}
}

// edit changes a store behind its back.
func edit(t *testing.T, s *Store, bucket string, fn func(*bolt.Bucket) error) {
	t.Helper()
	must(t, s.file.Load().db.Update(func(tx *bolt.Tx) error { return fn(tx.Bucket([]byte(bucket))) }))
}

// eachEntry visits what is stored, with its checksum.
func eachEntry(t *testing.T, s *Store, fn func(bucket string, key, sealed []byte)) {
	t.Helper()
	must(t, s.file.Load().db.View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, b *bolt.Bucket) error {
			return b.ForEach(func(key, sealed []byte) error {
				fn(string(name), key, sealed)
				return nil
			})
		})
	}))
}
