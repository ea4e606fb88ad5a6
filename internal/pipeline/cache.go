package pipeline

import (
	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/store"
)

// openContext is what is kept in memory of one context.
type openContext struct {
	// lock is one that a caller can give up waiting for.
	lock chan struct{}
	// abandoned means that the last transaction's caller did not wait for its end.
	abandoned bool
	cache     cache
}

// cache is what has been derived from a context's records, up to version.
type cache struct {
	version store.Version
	ledger  ledger.Ledger
	sources sources
	// pruned serves only to tell why a result was not folded. It is nil until that is asked.
	pruned   *sources
	orphans  orphanCache
	prepaid  prepaid
	receipts receipts
}

func (p *Pipeline) open(key store.Key) *openContext {
	if known, ok := p.contexts.Get(key); ok {
		return known
	}
	fresh := &openContext{lock: make(chan struct{}, 1)}
	if known, found, _ := p.contexts.PeekOrAdd(key, fresh); found {
		return known
	}
	return fresh
}

// isBusy reports whether a transaction on this context is under way.
func (p *Pipeline) isBusy(key store.Key) bool {
	known, ok := p.contexts.Peek(key)
	return ok && len(known.lock) > 0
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
		twin := c.ledger.Item(item.Number)
		if twin != nil && proto.Equal(twin.Item, item.Item) {
			item = twin
		}
		indexed[item] = true
	}
	c.sources.indexed = indexed
}
