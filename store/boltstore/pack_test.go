package boltstore

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/ibid/ibid/store"
)

func similarChunks(count int) (chunks []store.Chunk) {
	for i := range count {
		chunks = append(chunks, store.NewChunk(fmt.Appendf(nil, "chunk %d says what all of its neighbours say", i)))
	}
	return chunks
}

// commitEach makes a commit of each chunk.
func commitEach(t *testing.T, s *Store, key store.Key, chunks ...store.Chunk) {
	t.Helper()
	for _, chunk := range chunks {
		tail, err := s.Load(t.Context(), key, store.Version{})
		must(t, err)
		commit(t, s, store.Commit{Key: key, After: tail.Version, Chunks: []store.Chunk{chunk}})
	}
	s.packer.wait()
}

// wantEntries also expects StoredBytes to be their size, which it returns.
func wantEntries(t *testing.T, s *Store, bodies, packs int) (size int64) {
	t.Helper()
	counts := map[string]int{}
	eachEntry(t, s, func(bucket string, _, sealed []byte) {
		switch counts[bucket]++; bucket {
		case bodiesBucket:
			size += int64(len(sealed) - 1 - checksumSize)
		case packsBucket:
			size += int64(len(sealed) - checksumSize)
		}
	})
	stats, err := s.Stats(t.Context(), tenant)
	if err != nil || counts[bodiesBucket] != bodies || counts[packsBucket] != packs || stats.StoredBytes != size {
		t.Fatalf("want %d bodies and %d packs; got %v of %d bytes, and %+v: %v", bodies, packs, counts, size, stats, err)
	}
	return size
}

func TestSmallChunksAreCompressedTogether(t *testing.T) {
	s, chunks := fastOpen(t, tempPath(t)), similarChunks(2*maxRecent+3)
	commitEach(t, s, mainKey, chunks...)
	size := wantEntries(t, s, 3, 2)
	if raw := len(chunks) * len(chunks[0].Data); size > int64(raw/3) {
		t.Fatalf("%d bytes became %d", raw, size)
	}
	wantChunks(t, s, chunks...)
	commitEach(t, s, keyOf("another"), chunks...)
	wantEntries(t, s, 3, 2)
	must(t, s.Close())
	must(t, Check(s.path))
}

func TestAPackIsBounded(t *testing.T) {
	s := fastOpen(t, tempPath(t))
	var chunks []store.Chunk
	for range maxRecent {
		chunks = append(chunks, noise(maxPack/4))
	}
	commitEach(t, s, mainKey, chunks...)
	wantEntries(t, s, 0, maxRecent/4)
	wantChunks(t, s, chunks...)
}

func TestCollectTakesTextOutOfAPack(t *testing.T) {
	skipIfMappingsPinFiles(t)
	s := fastOpen(t, tempPath(t))
	var kept, gone []store.Chunk
	for range maxRecent / 2 {
		kept, gone = append(kept, noise(100)), append(gone, noise(100))
		commitEach(t, s, mainKey, kept[len(kept)-1])
		commitEach(t, s, keyOf("gone"), gone[len(gone)-1])
	}
	inFile := func() bool {
		must(t, s.Compact(t.Context()))
		file := readFile(t, s.path)
		return slices.ContainsFunc(gone, func(c store.Chunk) bool { return bytes.Contains(file, c.Data) })
	}
	before := wantEntries(t, s, 0, 1)
	if !inFile() {
		t.Fatal("the text cannot be seen in the file")
	}
	must(t, s.Forget(t.Context(), keyOf("gone").Session))
	got := collect(t, s, store.Retention{})
	if after := wantEntries(t, s, 0, 1); got.Chunks != maxRecent/2 || got.StoredBytes != before-after || inFile() {
		t.Fatalf("%d bytes became %d by %+v, or the text is left", before, after, got)
	}
	wantChunks(t, s, kept...)
	must(t, s.Forget(t.Context(), mainKey.Session))
	collect(t, s, store.Retention{})
	wantEntries(t, s, 0, 0)
}

func TestFlippedBitsInAPack(t *testing.T) {
	path, chunks := tempPath(t), similarChunks(maxRecent)
	s := fastOpen(t, path)
	commitEach(t, s, mainKey, chunks...)
	var entry []byte
	eachEntry(t, s, func(bucket string, key, sealed []byte) {
		if bucket == packsBucket {
			entry = slices.Concat(key, sealed)
		}
	})
	must(t, s.Close())
	whole := readFile(t, path)
	for i := range entry {
		flipped := bytes.Clone(entry)
		flipped[i] ^= 1 << (i % 8)
		must(t, os.WriteFile(path, bytes.ReplaceAll(whole, entry, flipped), 0o600))
		wantError(t, Check(path), store.ErrCorrupt)
		s, err := Open(path)
		if err == nil {
			_, err = s.Chunks(t.Context(), mainKey.Session, []store.Address{chunks[0].Address})
			err = errors.Join(err, s.Close())
		}
		wantError(t, err, store.ErrCorrupt)
	}
}

func TestCommitRepairsAPack(t *testing.T) {
	s, chunks := fastOpen(t, tempPath(t)), similarChunks(2*maxRecent)
	commitEach(t, s, mainKey, chunks...)
	garble(t, s, packsBucket, bodyKey(tenant, maxRecent))
	wantChunks(t, s, chunks[maxRecent:]...)
	commitEach(t, s, mainKey, chunks...)
	if got := collect(t, s, store.Retention{}); got.Damaged != 1 || got.Chunks != 0 {
		t.Fatalf("collected %+v", got)
	}
	wantChunks(t, s, chunks...)
	wantEntries(t, s, maxRecent, 1)
	must(t, s.Close())
	must(t, Check(s.path))
}

func TestADamagedBodyIsNotPacked(t *testing.T) {
	s, chunks := fastOpen(t, tempPath(t)), similarChunks(maxRecent)
	commitEach(t, s, mainKey, chunks[:2]...)
	garble(t, s, bodiesBucket, bodyKey(tenant, 1))
	commitEach(t, s, mainKey, chunks[2:]...)
	wantEntries(t, s, 1, 1)
	wantChunks(t, s, chunks[1:]...)
	_, err := s.Chunks(t.Context(), mainKey.Session, []store.Address{chunks[0].Address})
	wantError(t, err, store.ErrCorrupt)
}
