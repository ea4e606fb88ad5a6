package boltstore

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

// noticed reports whether opening or reading a damaged sample gives ErrCorrupt.
// Any other answer must be the right one.
func noticed(t *testing.T, path string, want []any) bool {
	t.Helper()
	s, err := Open(path)
	if err != nil {
		wantError(t, err, store.ErrCorrupt)
		return true
	}
	defer s.Close()
	seen := false
	for i, got := range readSample(t, s) {
		if err, failed := got.(error); failed {
			wantError(t, err, store.ErrCorrupt)
			seen = true
		} else if !reflect.DeepEqual(got, want[i]) {
			t.Fatalf("got %v, want %v", got, want[i])
		}
	}
	return seen
}

func skipIfMappingsPinFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be cut or removed")
	}
}

// A bit is flipped, in the file itself, in each byte of every key and value.
func TestFlippedBits(t *testing.T) {
	path := tempPath(t)
	s, _ := sample(t, path)
	want := readSample(t, s)
	var entries [][]byte
	eachEntry(t, s, func(_ string, key, sealed []byte) { entries = append(entries, slices.Concat(key, sealed)) })
	isLink := func(entry []byte) bool { return bytes.HasPrefix(entry, keysOf(mainKey.Session).links()) }
	must(t, s.Close())
	whole := readFile(t, path)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()

	for _, entry := range entries {
		// Freed pages hold old copies, and nothing tells them from the live one.
		var copies []int
		for at := 0; ; at += len(entry) {
			i := bytes.Index(whole[at:], entry)
			if i < 0 {
				break
			}
			at += i
			copies = append(copies, at)
		}
		overwrite := func(data []byte) {
			for _, at := range copies {
				_, err := file.WriteAt(data, int64(at))
				must(t, err)
			}
		}
		for i := range entry {
			flipped := bytes.Clone(entry)
			flipped[i] ^= 1 << (i % 8)
			overwrite(flipped)
			wantError(t, Check(path), store.ErrCorrupt)
			// A link is all key, and one whose checksum is damaged still leads home.
			if !noticed(t, path, want) && !isLink(entry) {
				t.Fatalf("a flip in byte %d of %q went unnoticed", i, entry)
			}
		}
		overwrite(entry)
	}
}

// These make bbolt panic, in Open if it is the freelist and otherwise on a read.
func TestZeroedPages(t *testing.T) {
	skipIfMappingsPinFiles(t)
	path := tempPath(t)
	s, _ := sample(t, path)
	// Enough to move every bucket but meta and packs out of the root page.
	filler := store.Commit{Record: noise(2000).Data, References: []store.Reference{{Data: make([]byte, 2000)}}}
	for i := range 40 {
		filler.Chunks = append(filler.Chunks, store.NewChunk(fmt.Append(nil, i)))
	}
	_, err := s.Commit(t.Context(), filler)
	must(t, err)
	want := readSample(t, s)
	must(t, s.Close())
	whole := readFile(t, path)

	count := 0
	for at := 2 * pageSize; at < len(whole); at += pageSize {
		damaged := bytes.Clone(whole)
		clear(damaged[at:][:pageSize])
		// Keeping the path shows that a panic leaves no lock behind.
		must(t, os.WriteFile(path, damaged, 0o600))
		if noticed(t, path, want) {
			count++
		}
	}
	if count < 5 {
		t.Fatalf("noticed %d pages, want the root, the freelist and three buckets", count)
	}
}

func TestTruncatedWhileOpen(t *testing.T) {
	skipIfMappingsPinFiles(t)
	for _, size := range []int64{0, 2 * pageSize} {
		path := tempPath(t)
		s, versions := sample(t, path)
		must(t, os.Truncate(path, size))
		// The second would hang if the first had kept the write lock.
		for range 2 {
			_, err := s.Commit(t.Context(), store.Commit{Key: mainKey, After: versions[2]})
			wantError(t, err, store.ErrCorrupt)
		}
		for _, got := range readSample(t, s) {
			err, _ := got.(error)
			wantError(t, err, store.ErrCorrupt)
		}
		if !s.Damaged() {
			t.Fatal("the store does not know that it is damaged")
		}
		must(t, s.Close())
		must(t, os.Rename(path, path+".damaged"))
		mustOpen(t, path)
	}
}

func TestGapInLog(t *testing.T) {
	log := newLogPrefix(mainKey)
	for _, key := range [][]byte{log.recordKey(1), log.recordKey(2), log.recordKey(3), log.headKey(), keysOf(mainKey.Session).spent()} {
		s, versions := sample(t, tempPath(t))
		edit(t, s, logsBucket, func(b *bolt.Bucket) error { return b.Delete(key) })
		for _, after := range []store.Version{{}, versions[0]} {
			_, err := s.Load(t.Context(), mainKey, after)
			wantError(t, err, store.ErrCorrupt)
		}
		must(t, s.Reset(t.Context(), mainKey))
		wantWritable(t, s, mainKey)
	}
}

func TestCommitRepairsChunk(t *testing.T) {
	body := bodyKey(tenant, 2)
	for name, damage := range map[string]struct {
		bucket string
		apply  func(*bolt.Bucket) error
	}{
		"garbled body": {bodiesBucket, func(b *bolt.Bucket) error { return b.Put(body, []byte("not what it was")) }},
		"lost body":    {bodiesBucket, func(b *bolt.Bucket) error { return b.Delete(body) }},
		"wrong body":   {bodiesBucket, func(b *bolt.Bucket) error { return table{bucket: b}.put(body, []byte{encodingRaw, 'x'}) }},
		"bad frame":    {bodiesBucket, func(b *bolt.Bucket) error { return table{bucket: b}.put(body, []byte{encodingZstd, 'x'}) }},
		"garbled index": {indexBucket, func(b *bolt.Bucket) error {
			return b.Put(addressKey(tenant, packedChunk.Address), []byte("not what it was"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, versions := sample(t, tempPath(t))
			want := readSample(t, s)
			edit(t, s, damage.bucket, damage.apply)
			if err, _ := readSample(t, s)[1].(error); !errors.Is(err, store.ErrCorrupt) {
				t.Fatalf("before the repair: %v", err)
			}
			_, err := s.Commit(t.Context(), store.Commit{Key: mainKey, After: versions[2], Chunks: []store.Chunk{packedChunk}})
			must(t, err)
			collect(t, s, store.Retention{})
			bodies := 0
			eachEntry(t, s, func(bucket string, _, _ []byte) {
				if bucket == bodiesBucket {
					bodies++
				}
			})
			if got := readSample(t, s); !reflect.DeepEqual(got[1], want[1]) || got[3].(store.Stats).Chunks != 2 || bodies != 2 {
				t.Fatalf("after the repair: %.30s in %d bodies, and %+v", got[1], bodies, got[3])
			}
			must(t, s.Close())
			must(t, Check(s.path))
		})
	}
}
