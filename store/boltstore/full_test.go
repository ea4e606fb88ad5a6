package boltstore

import (
	"errors"
	"testing"

	"github.com/ibid/ibid/store"
)

// fill commits until the store is full, and returns what it took.
func fill(t *testing.T, s *Store) (version store.Version, chunks []store.Chunk) {
	t.Helper()
	for range 1000 {
		chunk := noise(20_000)
		next, err := s.Commit(t.Context(), store.Commit{Key: mainKey, After: version, Chunks: []store.Chunk{chunk}})
		if err != nil {
			wantError(t, err, store.ErrFull)
			if errors.Is(err, store.ErrCorrupt) || s.Damaged() {
				t.Fatalf("a full store passes for damaged: %v", err)
			}
			return version, chunks
		}
		version, chunks = next, append(chunks, chunk)
	}
	t.Fatal("the store never filled")
	return version, nil
}

func TestCap(t *testing.T) {
	const limit = 1 << 20
	path := tempPath(t)
	s, err := OpenWith(path, Options{MaxBytes: limit})
	must(t, err)
	defer s.Close()
	version, chunks := fill(t, s)
	if size := len(chunks) * len(chunks[0].Data); size > limit || size < limit*3/4 {
		t.Fatalf("the store took %d bytes", size)
	}
	version = commit(t, s, store.Commit{Key: mainKey, After: version, Record: []byte("a loss"), Restart: true})
	commit(t, s, store.Commit{Key: mainKey, After: version, Chunks: chunks, References: []store.Reference{{ID: "id"}}})

	must(t, s.Forget(t.Context(), mainKey.Session))
	collect(t, s, store.Retention{})
	big := func(session string) store.Commit {
		return store.Commit{Key: keyOf(session), Chunks: []store.Chunk{noise(limit * 2 / 3)}}
	}
	errs := together(t, s, big("a"), big("b"), store.Commit{Key: mainKey})
	must(t, errors.Join(errs[0], errs[2]))
	wantError(t, errs[1], store.ErrFull)
}
