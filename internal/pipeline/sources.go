package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// maxFreshTexts bounds the texts that wait in memory to be indexed. Others are
// read back from the store.
const maxFreshTexts = 32

// sources is the index of the items that a fold may name.
type sources struct {
	index   dedup.Index
	indexed map[*ledger.Item]bool
	// ofPruned makes it the index of the items that only pruning keeps a fold from naming.
	ofPruned bool
	// fresh holds texts, as delivered, that have not been indexed yet.
	fresh map[*stored.Item]string
}

// anySource reports whether the model can still see an item that matches.
func (t *txn) anySource(match func(*ledger.Item) bool) bool {
	isMatch := func(item *ledger.Item) bool { return !item.Pruned && match(item) }
	return slices.ContainsFunc(t.ledger.Within(t.horizon), isMatch)
}

// syncSources makes the index hold exactly what may be referred to now.
func (t *txn) syncSources(ctx context.Context) error { return t.syncIndex(ctx, &t.sources) }

func (t *txn) syncIndex(ctx context.Context, s *sources) error {
	missing := s.retain(t.ledger.Within(t.horizon))
	var unread []*ledger.Item
	for _, item := range missing {
		if _, isFresh := s.fresh[item.Item]; !isFresh {
			unread = append(unread, item)
		}
	}
	texts, err := t.readTexts(ctx, unread)
	if err != nil {
		return err
	}
	for i, item := range unread {
		if texts[i] != "" {
			s.remember(item.Item, asDelivered(texts[i], item.Reply))
		}
	}
	for _, item := range missing {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.add(item)
	}
	return ctx.Err()
}

// retain removes from the index all but these items, and returns those that it lacks.
// Numbers start again after a loss, so the old must go before the new come.
func (s *sources) retain(items []*ledger.Item) (missing []*ledger.Item) {
	before := s.indexed
	s.indexed = make(map[*ledger.Item]bool, len(items))
	for _, item := range items {
		switch {
		case item.Pruned != s.ofPruned || len(item.Chunks) == 0:
		case before[item]:
			s.indexed[item] = true
		default:
			missing = append(missing, item)
		}
	}
	for item := range before {
		if !s.indexed[item] {
			s.index.Remove(dedup.SourceID(item.Number))
		}
	}
	return missing
}

func (s *sources) add(item *ledger.Item) {
	id, text := dedup.SourceID(item.Number), s.fresh[item.Item]
	if item.Is(stored.ToolInput) {
		s.index.AddArguments(id, text)
	} else {
		s.index.AddWith(id, text, prefixesOf(item.Item))
	}
	s.indexed[item] = true
	delete(s.fresh, item.Item)
}

// identify names a source so that a reader can tell it from its namesakes.
func (t *txn) identify(id dedup.SourceID, misleads func(dedup.SourceID) bool) (string, bool) {
	return t.ledger.Name(t.ledger.Item(uint64(id)), ledger.Clues{
		Misleads: func(other *ledger.Item) bool { return misleads(dedup.SourceID(other.Number)) },
		Opening:  func(item *ledger.Item) string { return t.sources.index.Opening(dedup.SourceID(item.Number)) },
	})
}

// have reports whether one source has the text that a marker stands for.
func (s *sources) have(text string, reference *stored.Reference) bool {
	if reference.GetHasGutter() || reference.GetSigned() {
		return s.index.Holds(text)
	}
	return s.index.HoldsExactly(text)
}

func (s *sources) remember(item *stored.Item, text string) {
	if s.fresh == nil {
		s.fresh = map[*stored.Item]string{}
	}
	s.fresh[item] = text
}

// trim lets go of texts that are safely in the store and may never be indexed.
func (s *sources) trim(l *ledger.Ledger) {
	if len(s.fresh) <= maxFreshTexts {
		return
	}
	next := l.NextNumber()
	maps.DeleteFunc(s.fresh, func(item *stored.Item, _ string) bool { return next-item.Number > maxFreshTexts/2 })
}

// readTexts returns each item's stored text, in one round trip if all is well. A
// damaged text comes back empty, so that it costs tokens and nothing else.
func (t *txn) readTexts(ctx context.Context, items []*ledger.Item) ([]string, error) {
	var wanted []store.Address
	for _, item := range items {
		wanted = append(wanted, addresses(item.Item)...)
	}
	texts := make([]string, len(items))
	if len(wanted) == 0 {
		return texts, nil
	}
	chunks, err := t.store.Chunks(ctx, t.key.Session, wanted)
	switch {
	case err == nil:
		for i, item := range items {
			texts[i] = string(bytes.Join(chunks[:len(item.Chunks)], nil))
			chunks = chunks[len(item.Chunks):]
		}
	case !isDamage(err):
		return nil, fmt.Errorf("read sources: %w", err)
	case len(items) > 1:
		for i := range items {
			one, err := t.readTexts(ctx, items[i:i+1])
			if err != nil {
				return nil, err
			}
			texts[i] = one[0]
		}
	}
	return texts, nil
}

func addresses(item *stored.Item) []store.Address {
	list := make([]store.Address, len(item.Chunks))
	for i, address := range item.Chunks {
		list[i] = store.Address(address)
	}
	return list
}

func isDamage(err error) bool {
	return errors.Is(err, store.ErrMissing) || errors.Is(err, store.ErrCorrupt)
}
