package memstore

import (
	"bytes"
	"math/rand/v2"

	"github.com/ibid/ibid/store"
)

// A log holds generation g at entries[g-1].
type log struct {
	entries []entry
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
	return store.Version{Generation: uint64(n), Stamp: l.entries[n-1].stamp}
}

func (l log) tail(after store.Version) store.Tail {
	tail := store.Tail{Whole: true, Version: l.version()}
	from := uint64(l.restart)
	if g := after.Generation; g > from && g <= tail.Version.Generation && l.entries[g-1].stamp == after.Stamp {
		tail.Whole, from = false, g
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
