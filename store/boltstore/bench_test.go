package boltstore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/ibid/ibid/store"
)

// A writer makes typical commits: one 4 KB chunk, a 300 B record, a day total,
// and in every fourth two references.
type writer struct {
	store *Store
	last  store.Commit
}

func newWriter(s *Store, session int) *writer {
	return &writer{s, store.Commit{Key: keyOf(fmt.Sprintf("%036d", session)), Record: noise(300).Data, Spent: 1000, Day: "2026-03-01"}}
}

func sourceText() store.Chunk {
	var text []byte
	for len(text) < 4096 {
		text = fmt.Appendf(text, "\tv%x := f(%d)\n", rand.Uint32()>>8, rand.IntN(1000))
	}
	return store.NewChunk(text)
}

func (w *writer) commit(b *testing.B, chunk store.Chunk) time.Duration {
	c := &w.last
	c.Chunks, c.References = []store.Chunk{chunk}, nil
	for c.After.Generation%4 == 0 && len(c.References) < 2 {
		c.References = append(c.References, store.Reference{
			ID: fmt.Sprintf("%012d", rand.Int64N(1e12)), Chunks: []store.Address{chunk.Address}, Data: make([]byte, 30),
		})
	}
	start := time.Now()
	var err error
	if c.After, err = w.store.Commit(b.Context(), *c); err != nil {
		b.Error(err)
	}
	return time.Since(start)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// BenchmarkCommit takes turns between a typical commit and bbolt's own commit of
// one key, so that both meet the same load.
func BenchmarkCommit(b *testing.B) {
	w := newWriter(mustOpen(b, tempPath(b)), 0)
	db, err := bolt.Open(tempPath(b), 0o600, &bolt.Options{PageSize: pageSize})
	must(b, err)
	defer db.Close()
	var typical, oneKey []time.Duration
	for i := uint64(0); b.Loop(); i++ {
		typical = append(typical, w.commit(b, sourceText()))
		start := time.Now()
		must(b, db.Update(func(tx *bolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("bucket"))
			if err != nil {
				return err
			}
			return bucket.Put(encode(i), make([]byte, 300))
		}))
		oneKey = append(oneKey, time.Since(start))
	}
	b.ReportMetric(0, "ns/op")
	pages := func(db *bolt.DB) float64 {
		stats := db.Stats()
		return float64(stats.TxStats.GetPageAlloc()) / pageSize / float64(b.N)
	}
	b.ReportMetric(pages(w.store.file.Load().db), "typical-pages")
	b.ReportMetric(pages(db), "one-key-pages")
	b.ReportMetric(median(typical), "typical-ns")
	b.ReportMetric(median(oneKey), "one-key-ns")
	b.ReportMetric(median(typical)/median(oneKey), "x-one-key")
}

// BenchmarkHistory takes turns between a store with 5,000 records and one with 50.
func BenchmarkHistory(b *testing.B) {
	withHistory := func(n int) *writer {
		w := newWriter(mustOpen(b, tempPath(b)), 0)
		for range n {
			w.commit(b, sourceText())
		}
		return w
	}
	long := withHistory(5000)
	var short *writer
	var longTimes, shortTimes []time.Duration
	for i := 0; b.Loop(); i++ {
		if i%50 == 0 {
			short = withHistory(50)
		}
		longTimes, shortTimes = append(longTimes, long.commit(b, sourceText())), append(shortTimes, short.commit(b, sourceText()))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(longTimes), "5000-records-ns")
	b.ReportMetric(median(longTimes)/median(shortTimes), "x-50-records")
}

// BenchmarkWriters takes turns between 64 writers and one, at 640 commits each.
func BenchmarkWriters(b *testing.B) {
	const commits = 640
	var teams [2][]*writer
	for i, size := range []int{1, 64} {
		s := mustOpen(b, tempPath(b))
		for session := range size {
			teams[i] = append(teams[i], newWriter(s, session))
		}
	}
	var times [2][]time.Duration
	for b.Loop() {
		for i, team := range teams {
			chunks := make([]store.Chunk, commits)
			for i := range chunks {
				chunks[i] = sourceText()
			}
			start, share := time.Now(), commits/len(team)
			var group sync.WaitGroup
			for i, w := range team {
				group.Go(func() {
					for _, chunk := range chunks[i*share:][:share] {
						w.commit(b, chunk)
					}
				})
			}
			group.Wait()
			times[i] = append(times[i], time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(commits*1e9/median(times[1]), "commits/s")
	b.ReportMetric(median(times[0])/median(times[1]), "x-one-writer")
}
