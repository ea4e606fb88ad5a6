package timeline

import (
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/ledger"
)

// walker infers model calls from the order of a context's texts. Evidence can
// come out of order, so it looks only when that order is about to be lost.
type walker struct {
	// sent is what the latest call held. The provider's cache has as much of it
	// as the next call begins with.
	sent []*ledger.Item
	lost bool
	// rewritten means that a batch has gone since, and fetching that the model has fetched a retired result.
	rewritten, fetching bool
}

type size struct{ without, with int64 }

func (b *builder) grow(s size, item *ledger.Item) size {
	entry := b.entries[item.Item]
	actual, without := int64(item.Tokens), int64(item.Tokens)+entry.saved
	if b.method != Delivered && entry.Credited && entry.saved == entry.planned {
		// The saving is one that was not made, so it comes off the plain size.
		without = actual + int64(entry.Reply.GetTokensIn()) - int64(entry.Tokens)
	}
	return size{s.without + without + b.hidden[item.Item], s.with + without - entry.saved + entry.unseen}
}

func (b *builder) walkBeforeLoss(held []*ledger.Item) {
	b.walk(held, false)
	b.lost = true
}

// walk adds a call wherever the model began to write, or must have written for
// a result to come. If the context ends here, the model read its last text too.
func (b *builder) walk(held []*ledger.Item, ends bool) {
	sizes, shared := make([]size, 1, len(held)+1), 0
	sizes[0].with = b.toolTokens
	for shared < min(len(held), len(b.sent)) && held[shared].Item == b.sent[shared].Item {
		shared++
	}
	call := func(count int, at time.Time) {
		var known size
		if len(b.Calls) > 0 {
			known = sizes[min(shared, count)]
		}
		b.infer(sizes[count], known, at)
		b.sent, shared, b.lost = held[:count], count, false
	}
	writing, awaited := false, 0
	for i, item := range held {
		entry, written := b.entries[item.Item], item.ByModel()
		if !entry.walked && (written && !writing || item.IsResult() && awaited == 0) {
			call(i, entry.At)
		}
		if !entry.walked && written && len(b.Calls) > 0 {
			b.Calls[len(b.Calls)-1].Output += int64(item.Tokens)
		}
		switch {
		case item.Kind == int32(ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT):
			awaited++
		case item.IsResult():
			awaited = max(awaited-1, 0)
		}
		b.fetching = b.fetching || entry.fetchedAfter
		entry.walked, entry.fetchedAfter, writing = true, false, written
		sizes = append(sizes, b.grow(sizes[i], item))
	}
	if ends && len(held) > 0 && !writing {
		call(len(held), b.now)
	}
}

// infer adds a call of this size, whose known start the cache would have if no batch had gone.
func (b *builder) infer(whole, known size, at time.Time) {
	if b.rewritten {
		known.with = min(known.with, b.toolTokens)
	}
	call := Call{
		Without:   cached(whole.without, known.without),
		With:      cached(whole.with, known.with),
		Terms:     Terms{At: at},
		AfterLoss: b.lost && len(b.Calls) > 0,
	}
	if b.fetching {
		call.asFetch()
	}
	b.Calls = append(b.Calls, call)
	b.rewritten, b.fetching = false, false
}
