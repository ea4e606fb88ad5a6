package boltstore

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		s := mustOpen(t, tempPath(t))
		s.db.NoSync = true // the suite cannot see syncs, and they are most of its time
		return s
	})
}

func TestSessionsShareCompressedChunks(t *testing.T) {
	s, _ := sample(t, tempPath(t))
	before, err := s.Stats(t.Context(), tenant)
	must(t, err)
	c := store.Commit{Key: mainKey, Chunks: []store.Chunk{rawChunk, packedChunk}}
	c.Key.Session.ID = "another"
	if bodies, err := s.prepare(t.Context(), c); err != nil || len(bodies) != 0 {
		t.Fatalf("encoded %d stored chunks again: %v", len(bodies), err)
	}
	_, err = s.Commit(t.Context(), c)
	must(t, err)
	after, err := s.Stats(t.Context(), tenant)
	must(t, err)
	if after.Chunks != 2 || after.StoredBytes != before.StoredBytes || after.StoredBytes > 100 {
		t.Fatalf("%+v became %+v", before, after)
	}
}

func TestAddressTakenAfterPrepare(t *testing.T) {
	s := mustOpen(t, tempPath(t))
	a, b := storetest.Collision()
	late := store.Commit{Key: mainKey, Chunks: []store.Chunk{b}}
	bodies, err := s.prepare(t.Context(), late)
	must(t, err)
	_, err = s.Commit(t.Context(), store.Commit{Key: store.Key{Session: mainKey.Session}, Chunks: []store.Chunk{a}})
	must(t, err)
	wantError(t, s.transact(t.Context(), write, func(t tables) error {
		_, err := t.apply(late, bodies)
		return err
	}), store.ErrCollision)
}

func TestRecordsOutliveRestart(t *testing.T) {
	s, versions := sample(t, tempPath(t))
	_, err := s.Commit(t.Context(), store.Commit{Key: mainKey, After: versions[2], Record: []byte("four"), Restart: true})
	must(t, err)
	var records [][]byte
	must(t, s.transact(t.Context(), read, func(t tables) (err error) {
		records, err = t.records(newLogPrefix(mainKey), 1, 4)
		return err
	}))
	if got := fmt.Sprintf("%s", records); got != "[one two three four]" {
		t.Fatalf("the log holds %s", got)
	}
}

func TestUpToDateLoadReadsNoRecord(t *testing.T) {
	s, versions := sample(t, tempPath(t))
	want, err := s.Load(t.Context(), mainKey, versions[2])
	must(t, err)
	for _, version := range versions {
		edit(t, s, logsBucket, func(b *bolt.Bucket) error {
			return b.Delete(newLogPrefix(mainKey).recordKey(version.Generation))
		})
	}
	if got, err := s.Load(t.Context(), mainKey, versions[2]); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

// If this fails, files that users already have may no longer be readable.
func TestFormatIsPinned(t *testing.T) {
	s := mustOpen(t, tempPath(t))
	chunk := store.NewChunk([]byte("text"))
	version, err := s.Commit(t.Context(), store.Commit{
		Key: store.Key{Session: store.Session{Tenant: "T", ID: "S"}, Context: "C"}, Record: []byte("record"), Spent: -2,
		Chunks:     []store.Chunk{chunk},
		References: []store.Reference{{ID: "ID", Chunks: []store.Address{chunk.Address}, Data: []byte("D"), Used: time.Unix(9, 0)}},
	})
	must(t, err)
	var got strings.Builder
	eachEntry(t, s, func(bucket string, key, sealed []byte) {
		value, sum := fmt.Sprintf("%x", sealed[:len(sealed)-checksumSize]), fmt.Sprintf("%x", sealed[len(sealed)-checksumSize:])
		if stamp := fmt.Sprintf("%016x", version.Stamp); strings.Contains(value, stamp) {
			value, sum = strings.Replace(value, stamp, "STAMP", 1), "varies"
		}
		fmt.Fprintf(&got, "%s %x %s %s\n", bucket, key, value, sum)
	})
	// Fields ignores line ends, which git may have converted.
	if want := readFile(t, "testdata/format1.txt"); !reflect.DeepEqual(strings.Fields(got.String()), strings.Fields(string(want))) {
		t.Fatalf("the file holds\n%s", got.String())
	}
}

// BenchmarkCommit sets a typical commit beside the least that bbolt can do.
func BenchmarkCommit(b *testing.B) {
	b.Run("typical", func(b *testing.B) {
		s := mustOpen(b, tempPath(b))
		random := rand.New(rand.NewPCG(1, 2))
		c := store.Commit{Key: mainKey, Record: make([]byte, 200)}
		for i := 0; b.Loop(); i++ {
			c.Chunks, c.References = nil, nil
			for range 1 + i%2 {
				var text []byte
				for len(text) < 4096 {
					text = fmt.Appendf(text, "\tv%x := f(%d)\n", random.Uint32()>>8, random.IntN(1000))
				}
				c.Chunks = append(c.Chunks, store.NewChunk(text))
			}
			for range i % 4 {
				c.References = append(c.References, store.Reference{ID: fmt.Sprint(random.Uint64()), Data: make([]byte, 30)})
			}
			var err error
			c.After, err = s.Commit(b.Context(), c)
			must(b, err)
		}
		stats, err := s.Stats(b.Context(), tenant)
		must(b, err)
		must(b, s.db.View(func(tx *bolt.Tx) error {
			b.ReportMetric(float64(tx.Size())/float64(b.N), "file-B/op")
			return nil
		}))
		b.ReportMetric(float64(stats.StoredBytes)/float64(b.N), "stored-B/op")
	})
	b.Run("one key", func(b *testing.B) {
		s := mustOpen(b, tempPath(b))
		for i := uint64(0); b.Loop(); i++ {
			must(b, s.transact(b.Context(), write, func(t tables) error {
				return t.bodies.put(bodyKey(tenant, i), make([]byte, 200))
			}))
		}
	})
}
