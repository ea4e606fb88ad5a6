package boltstore

import (
	"fmt"
	"os"
	"testing"

	"github.com/ibid/ibid/store"
)

// commitUnpacked commits a lot of chunks, and keeps them from being packed until release is called.
func commitUnpacked(t *testing.T, s *Store) (chunks []store.Chunk, release func()) {
	t.Helper()
	chunks = similarChunks(maxRecent)
	s.maintaining <- struct{}{}
	commit(t, s, store.Commit{Key: mainKey, Chunks: chunks})
	return chunks, func() { <-s.maintaining }
}

func TestChunksAreOnDiskBeforeTheyArePacked(t *testing.T) {
	s, crashed := mustOpen(t, tempPath(t)), tempPath(t)
	chunks, release := commitUnpacked(t, s)
	defer release()
	must(t, os.WriteFile(crashed, readFile(t, s.path), 0o600))
	must(t, Check(crashed))
	reopened := mustOpen(t, crashed)
	wantEntries(t, reopened, maxRecent, 0)
	wantChunks(t, reopened, chunks...)
}

func TestCloseWaitsForPacking(t *testing.T) {
	s := fastOpen(t, tempPath(t))
	chunks, release := commitUnpacked(t, s)
	go release()
	must(t, s.Close())
	reopened := mustOpen(t, s.path)
	wantEntries(t, reopened, 0, 1)
	wantChunks(t, reopened, chunks...)
}

func TestCollectedChunksAreNotPacked(t *testing.T) {
	s := fastOpen(t, tempPath(t))
	commit(t, s, store.Commit{Key: mainKey, Chunks: similarChunks(3)})
	must(t, s.Forget(t.Context(), mainKey.Session))
	collect(t, s, store.Retention{})
	must(t, s.pack(t.Context(), []lot{{tenant: tenant, first: 1, last: 3}}))
	wantEntries(t, s, 0, 0)
}

func TestPacksAreSmallWhereContextsTakeTurns(t *testing.T) {
	s := fastOpen(t, tempPath(t))
	var chunks []store.Chunk
	for i := range maxRecent {
		chunks = append(chunks, noise(minPack/2))
		commitEach(t, s, keyOf(fmt.Sprint(i%3)), chunks[i])
	}
	wantEntries(t, s, 0, maxRecent/2)
	wantChunks(t, s, chunks...)
}
