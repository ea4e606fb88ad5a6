package boltstore

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

func garble(t *testing.T, s *Store, bucket string, key []byte) {
	t.Helper()
	edit(t, s, bucket, func(b *bolt.Bucket) error {
		value := bytes.Clone(b.Get(key))
		value[0] ^= 1
		return b.Put(key, value)
	})
}

func logEntries() map[string][]byte {
	log := newLogPrefix(mainKey)
	return map[string][]byte{"first": log.recordKey(1), "last": log.recordKey(3), "head": log.headKey(), "total": keysOf(mainKey.Session).spent()}
}

func TestResetMendsALog(t *testing.T) {
	for name, key := range logEntries() {
		t.Run(name, func(t *testing.T) {
			s, _ := sample(t, tempPath(t))
			garble(t, s, logsBucket, key)
			_, err := s.Load(t.Context(), mainKey, store.Version{})
			wantError(t, err, store.ErrCorrupt)
			// These begin right before and right after the damaged session.
			wantWritable(t, s, keyOf("sessiom"))
			wantWritable(t, s, keyOf("sessioo"))
			must(t, s.Reset(t.Context(), mainKey))
			wantWritable(t, s, mainKey)
			if s.Damaged() {
				t.Fatal("one entry condemned the file")
			}
			must(t, s.Close())
			must(t, Check(s.path))
		})
	}
}

func TestCollectRemovesADamagedLog(t *testing.T) {
	for name, key := range logEntries() {
		t.Run(name, func(t *testing.T) {
			s, _ := sample(t, tempPath(t))
			kept := noise(10)
			commit(t, s, store.Commit{Key: keyOf("the next session"), Chunks: []store.Chunk{kept, noise(10)}})
			garble(t, s, logsBucket, key)
			got := collect(t, s, store.Retention{Judge: func(key store.Key, _ store.Log) store.Verdict {
				if key == mainKey {
					t.Error("a damaged log was judged")
				}
				return store.Verdict{Needed: []store.Address{kept.Address}}
			}})
			if got.Damaged == 0 || got.Logs != 1 || got.Chunks != 2 || got.References != 0 {
				t.Fatalf("collected %+v", got)
			}
			wantChunks(t, s, kept, rawChunk)
			wantWritable(t, s, mainKey)
			must(t, s.Close())
			must(t, Check(s.path))
		})
	}
}

func TestCollectMendsASessionWhoseKeysLackItsID(t *testing.T) {
	s, key := mustOpen(t, tempPath(t)), keyOf("0b7f3c1e-5a44-4d0e-9c1b-6f2a8e7d9b30")
	commit(t, s, store.Commit{Key: key, References: []store.Reference{{ID: "id"}}})
	garble(t, s, logsBucket, keysOf(key.Session).spent())
	if ids, err := s.Sessions(t.Context(), tenant); err != nil || !slices.Equal(ids, []string{key.Session.ID}) {
		t.Fatalf("the sessions are %q: %v", ids, err)
	}
	collect(t, s, store.Retention{})
	wantWritable(t, s, key)
	must(t, s.Close())
	must(t, Check(s.path))
}

func TestCollectKeepsWhatFollowsOldDamage(t *testing.T) {
	s, versions := sample(t, tempPath(t))
	version := commit(t, s, store.Commit{Key: mainKey, After: versions[2], Record: []byte("four"), Restart: true})
	garble(t, s, logsBucket, newLogPrefix(mainKey).recordKey(2))
	_, err := s.Read(t.Context(), mainKey.Session)
	wantError(t, err, store.ErrCorrupt)
	got := collect(t, s, store.Retention{})
	archive, err := s.Read(t.Context(), mainKey.Session)
	must(t, err)
	if l := archive.Logs[0]; got.Damaged != 1 || fmt.Sprintf("%s", l.Records) != "[three four]" || l.Restart != 1 {
		t.Fatalf("collected %+v and left %s", got, l.Records)
	}
	commit(t, s, store.Commit{Key: mainKey, After: version})
}

func TestCheckFindsAMissingChunk(t *testing.T) {
	s, _ := sample(t, tempPath(t))
	edit(t, s, indexBucket, func(b *bolt.Bucket) error { return b.Delete(addressKey(tenant, rawChunk.Address)) })
	must(t, s.Close())
	wantError(t, Check(s.path), store.ErrCorrupt)
	if err := Check(tempPath(t)); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("checking no file: %v", err)
	}
}

// Bits are flipped where bbolt keeps its sizes and page numbers, at the start of
// each page, and at intervals after that. Nothing may crash, hang or be wrong.
func TestFlippedPages(t *testing.T) {
	skipIfMappingsPinFiles(t)
	path := tempPath(t)
	s, _ := sample(t, path)
	filler := store.Commit{Key: keyOf("filler"), Record: noise(1500).Data}
	for i := range 6 {
		filler.Chunks = []store.Chunk{store.NewChunk(fmt.Appendf(nil, "%60d", i))}
		for j := range 20 {
			filler.Chunks = append(filler.Chunks, store.NewChunk(fmt.Append(nil, i, j)))
		}
		filler.After = commit(t, s, filler)
	}
	s.packer.wait()
	want := readSample(t, s)
	must(t, s.Close())
	whole := readFile(t, path)
	whole = whole[:(len(bytes.TrimRight(whole, "\x00"))/pageSize+1)*pageSize]
	must(t, os.WriteFile(path, whole, 0o600))
	must(t, Check(path))

	found := 0
	for at := range whole {
		if offset := at % pageSize; offset >= pageHeaderSize+2*elementSize && offset%193 != 0 {
			continue
		}
		damaged := slices.Clone(whole)
		damaged[at] ^= 1 << ((at + at/pageSize) % 8)
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		must(t, err)
		_, err = file.Write(damaged)
		must(t, errors.Join(err, file.Close()))
		err = Check(path)
		if err == nil {
			if noticed(t, path, want) {
				t.Fatalf("Check missed a flip at %d", at)
			}
			continue
		}
		found++
		wantError(t, err, store.ErrCorrupt)
		wantMendedOrCondemned(t, path, at)
	}
	if found < 300 {
		t.Fatalf("only %d flips mattered", found)
	}
}

// No damage may keep a collection from ever finishing without the owner knowing.
func wantMendedOrCondemned(t *testing.T, path string, at int) {
	s, err := Open(path)
	if err != nil {
		wantError(t, err, store.ErrCorrupt)
		return
	}
	defer s.Close()
	s.file.Load().db.NoSync = true
	_, err = s.Collect(t.Context(), tenant, store.Retention{
		UsedAfter: time.Now(),
		Judge:     func(store.Key, store.Log) store.Verdict { return store.Verdict{DropRecords: math.MaxInt} },
	})
	if err != nil && !s.Damaged() {
		t.Fatalf("after a flip at %d: %v", at, err)
	}
}
