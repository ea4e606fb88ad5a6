package boltstore

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/internal/testing/collision"
	"github.com/ibid/ibid/store"
	"github.com/ibid/ibid/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		return settled{fastOpen(t, tempPath(t))}
	})
}

// settled lets packing end before it gives sizes, since the suite compares them to the byte.
type settled struct{ *Store }

func (s settled) Stats(ctx context.Context, tenant string) (store.Stats, error) {
	s.packer.wait()
	return s.Store.Stats(ctx, tenant)
}

func TestSessionsShareCompressedChunks(t *testing.T) {
	s, _ := sample(t, tempPath(t))
	before, err := s.Stats(t.Context(), tenant)
	must(t, err)
	c := store.Commit{Key: mainKey, Chunks: []store.Chunk{rawChunk, packedChunk}}
	c.Key.Session.ID = "another"
	p, err := s.prepare(t.Context(), c)
	must(t, err)
	for _, b := range p.bodies {
		if b.encoded != nil {
			t.Fatal("a stored chunk was encoded again")
		}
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
	a, b := collision.Chunks()
	late := store.Commit{Key: mainKey, Chunks: []store.Chunk{b}}
	p, err := s.prepare(t.Context(), late)
	must(t, err)
	_, err = s.Commit(t.Context(), store.Commit{Key: store.Key{Session: mainKey.Session}, Chunks: []store.Chunk{a}})
	must(t, err)
	wantError(t, s.share(t.Context(), &job{check: p.check, apply: p.apply}), store.ErrCollision)
}

func TestChunkCollectedAfterPrepare(t *testing.T) {
	s, _ := sample(t, tempPath(t))
	late := store.Commit{Key: keyOf("late"), Chunks: []store.Chunk{packedChunk}}
	p, err := s.prepare(t.Context(), late)
	must(t, err)
	must(t, s.Forget(t.Context(), mainKey.Session))
	if got := collect(t, s, store.Retention{}); got.Chunks != 2 {
		t.Fatalf("collected %+v", got)
	}
	must(t, s.share(t.Context(), &job{check: p.check, apply: p.apply}))
	wantChunks(t, s, packedChunk)
}

func TestReferenceUsedDuringACollectionSurvives(t *testing.T) {
	s, _ := sample(t, tempPath(t))
	c := newCollection(s, tenant, store.Retention{UsedAfter: time.Now(), Judge: func(store.Key, store.Log) store.Verdict { return store.Verdict{} }})
	must(t, c.begin(t.Context()))
	must(t, s.Touch(t.Context(), tenant, []string{"one"}, time.Unix(1, 0)))
	commit(t, s, store.Commit{Key: keyOf("late"), References: []store.Reference{{ID: "late"}}})
	must(t, errors.Join(c.expireReferences(t.Context()), c.judgeSessions(t.Context()), c.sweepIndex(t.Context()), c.sweepBodies(t.Context())))
	refs, err := s.References(t.Context(), tenant, []string{"one", "late"})
	if err != nil || len(refs) != 2 || c.removed.References != 2 || c.removed.Chunks != 1 {
		t.Fatalf("collected %+v and left %v: %v", c.removed, refs, err)
	}
	wantChunks(t, s, rawChunk)
}

func TestLongPrefixIsDroppedInSteps(t *testing.T) {
	s := fastOpen(t, tempPath(t))
	c := store.Commit{Key: mainKey, Restart: true}
	for i := range 2*dropStep + 2 {
		c.Record = fmt.Append(nil, i)
		c.After = commit(t, s, c)
	}
	before := lastTx(t, s)
	got := collect(t, s, store.Retention{Judge: func(_ store.Key, l store.Log) store.Verdict { return store.Verdict{DropRecords: l.Restart} }})
	archive, err := s.Read(t.Context(), mainKey.Session)
	must(t, err)
	if steps := lastTx(t, s) - before; steps != 3 || got.Records != 2*dropStep+1 || !reflect.DeepEqual(archive.Logs[0].Records, [][]byte{c.Record}) {
		t.Fatalf("%d steps collected %+v and left %s", steps, got, archive.Logs[0].Records)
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
		Key: store.Key{Session: store.Session{Tenant: "T", ID: "S"}, Context: "C"}, Record: []byte("record"), Spent: -2, Day: "DAY",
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
