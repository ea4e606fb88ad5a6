package timeline

import (
	"slices"
	"strings"
	"time"

	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

const (
	// SimulatedFetch begins the id of a call by which a replay fetches a retired result.
	SimulatedFetch = "simulated-fetch-"
	// FetchOutput is allowed for what the model writes to fetch one.
	FetchOutput = 80
)

// Batch is one in which old results were retired.
type Batch struct {
	At time.Time
	// Tokens is how much smaller it made the context.
	Results, Tokens int64
}

// batchEffects are what retiring has done since the model call before.
type batchEffects struct {
	// lostCache means that a batch went, and expired that the cache was taken to be gone anyway.
	lostCache, expired bool
	// fetched means that the model spent a call on fetching a retired result.
	fetched bool
}

// retirement follows a context's batches.
type retirement struct {
	// hidden has how much smaller each standin is than its text was before any batch.
	hidden map[*stored.Item]int64
	// replaced has, by their numbers, the items that the record in hand replaces.
	replaced map[uint64]*ledger.Item
	unbilled batchEffects
	// replayed is the source's.
	replayed bool
}

// beginBatch notes which items a record's standins replace.
func (b *builder) beginBatch(record *stored.Record) {
	b.replaced = nil
	if !record.GetDeparture().GetRetires() {
		return
	}
	b.replaced = map[uint64]*ledger.Item{}
	for _, change := range record.GetChanges() {
		if standin := change.GetAdd().GetStandin(); standin != nil {
			b.replaced[standin.GetNumber()] = nil
		}
	}
	b.Batches = append(b.Batches, Batch{At: b.now})
	b.unbilled.lostCache, b.unbilled.expired = true, record.GetDeparture().GetCacheExpired()
}

// makesRoom reports whether the ledger has just dropped only items that a batch replaces. That is no loss.
func (b *builder) makesRoom(before []*ledger.Item) bool {
	dropped := slices.DeleteFunc(slices.Clone(before), func(item *ledger.Item) bool {
		return b.ledger.Item(item.Number) != nil
	})
	for _, item := range dropped {
		if _, isReplaced := b.replaced[item.Number]; !isReplaced {
			return false
		}
	}
	for _, item := range dropped {
		b.replaced[item.Number] = item
	}
	b.walk(before, false)
	b.rewritten = true
	b.billing.losses++
	return true
}

// addStandin reports false for an item that is no standin, or whose batch's record has expired.
func (b *builder) addStandin(item *stored.Item) bool {
	replaced := b.replaced[item.Standin.GetNumber()]
	if item.Standin == nil || replaced == nil {
		return false
	}
	entry := b.entries[replaced.Item]
	b.entries[item] = entry
	entry.Forms = append(entry.Forms, item)
	less := int64(replaced.Tokens) - int64(item.Tokens)
	b.hidden[item] = b.hidden[replaced.Item] + less

	batch := &b.Batches[len(b.Batches)-1]
	batch.Tokens += less
	if item.Standin.GetRetired() {
		batch.Results++
		b.byMarker[item.MarkerIds[0]] = entry
	} else {
		b.charge(Restored, entry.Tool, -less)
	}
	// Without ibid, the cache would still have had it.
	if at := slices.Index(b.sent, replaced); at >= 0 {
		b.sent = slices.Clone(b.sent)
		b.sent[at] = &ledger.Item{Item: item}
	}
	return true
}

// fetchesAgain reports whether the model has got a retired result back by repeating its call.
func (b *builder) fetchesAgain(entry *Entry) bool {
	return !b.replayed && b.ledger.BringsRetiredText(entry.Item)
}

// hiddenIn is how much batches have taken off these items, less the calls by which a replay fetched some of it.
func (b *builder) hiddenIn(items []*ledger.Item) (tokens int64) {
	for _, item := range items {
		tokens += b.hidden[item.Item]
		if item.ByModel() && isSimulated(item.Item) {
			tokens -= int64(item.Tokens)
		}
	}
	return tokens
}

func isSimulated(item *stored.Item) bool { return strings.HasPrefix(item.CallId, SimulatedFetch) }

// asFetch marks a call as one more than there would have been. Its new tokens would have been paid for anyway.
func (c *Call) asFetch() {
	c.Extra = true
	c.Without.CacheRead = 0
}

// withRead returns a prompt of the same size, of which so many tokens are read from the cache. The
// others are written to it, if the provider bills that.
func withRead(p Prompt, read int64) Prompt {
	read = min(max(read, 0), p.Total())
	fresh := p.Total() - read
	if p.CacheWrite > 0 {
		uncached := min(p.Input, fresh)
		return Prompt{Input: uncached, CacheRead: read, CacheWrite: fresh - uncached}
	}
	return Prompt{Input: fresh, CacheRead: read}
}
