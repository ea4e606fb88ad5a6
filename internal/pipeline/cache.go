package pipeline

import (
	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/store"
)

// reader is what is kept in memory of one context. The store has the truth: every
// update first loads what has been written since.
type reader struct {
	turn chan struct{} // a lock that a caller can give up on
	// abandoned means that the last update's caller did not wait for its end.
	abandoned bool
	cache
}

type cache struct {
	version store.Version
	ledger  ledger.Ledger
	sources sources
	orphans orphanCache
	prepaid prepaid
}

func (p *Pipeline) readerOf(key store.Key) *reader {
	if r, ok := p.readers.Get(key); ok {
		return r
	}
	r := &reader{turn: make(chan struct{}, 1)}
	if previous, found, _ := p.readers.PeekOrAdd(key, r); found {
		return previous
	}
	return r
}

// rewind makes the next load begin afresh. It keeps the index, which is by far the
// most costly part to build again.
func (c *cache) rewind() {
	c.sources.fresh = nil
	*c = cache{sources: c.sources}
}

// adoptIndex ties the index to a ledger that was loaded afresh. What is left tied to
// the old one goes when the sources are next synced.
func (c *cache) adoptIndex() {
	indexed := make(map[*ledger.Item]bool, len(c.sources.indexed))
	for item := range c.sources.indexed {
		if twin := c.ledger.Item(item.Number); twin != nil && proto.Equal(twin.Item, item.Item) {
			item = twin
		}
		indexed[item] = true
	}
	c.sources.indexed = indexed
}
