package memstore

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/ibid/ibid/store"
)

// A log holds generation g at entries[g-dropped-1].
type log struct {
	entries []entry
	dropped uint64
	restart int // index of the latest restart
}

type entry struct {
	stamp  uint64
	record []byte
}

func (l log) version() store.Version {
	n := len(l.entries)
	if n == 0 {
		return store.Version{}
	}
	return store.Version{Generation: l.dropped + uint64(n), Stamp: l.entries[n-1].stamp}
}

func (l log) tail(after store.Version) store.Tail {
	tail := store.Tail{Whole: true, Version: l.version()}
	from := uint64(l.restart)
	// seen is how many of the entries the caller has, if its stamp is right.
	seen := after.Generation - min(l.dropped, after.Generation)
	if seen > from && seen <= uint64(len(l.entries)) && l.entries[seen-1].stamp == after.Stamp {
		tail.Whole = false
		from = seen
	}
	for _, e := range l.entries[from:] {
		tail.Records = append(tail.Records, bytes.Clone(e.record))
	}
	return tail
}

func (l log) append(c store.Commit) log {
	if c.Restart {
		l.restart = len(l.entries)
	}
	l.entries = append(l.entries, entry{stamp: rand.Uint64(), record: bytes.Clone(c.Record)})
	return l
}

// drop removes n records that precede the restart.
func (l log) drop(n int) log {
	return log{entries: slices.Clone(l.entries[n:]), dropped: l.dropped + uint64(n), restart: l.restart - n}
}
