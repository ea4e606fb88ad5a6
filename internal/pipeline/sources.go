package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/dedup"
	"github.com/ibid/ibid/internal/pipeline/ledger"
	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/store"
)

// maxFreshTexts bounds the texts that wait in memory to be indexed. Others are
// read back from the store.
const maxFreshTexts = 32

// sources is the index of a context's usable items.
type sources struct {
	index   dedup.Index
	indexed map[*ledger.Item]bool
	// fresh holds texts, as delivered, that have not been indexed yet.
	fresh map[*stored.Item]string
}

// syncSources makes the index hold exactly what may be referred to now.
func (u *update) syncSources(ctx context.Context) error {
	s := &u.sources
	usable := slices.DeleteFunc(slices.Clone(u.ledger.Within(u.horizon)), func(item *ledger.Item) bool { return item.Pruned })
	before := s.indexed
	s.indexed = make(map[*ledger.Item]bool, len(usable))
	var added, unread []*ledger.Item
	for _, item := range usable {
		if len(item.Chunks) == 0 {
			continue
		}
		if s.indexed[item] = true; before[item] {
			continue
		}
		added = append(added, item)
		if _, ok := s.fresh[item.Item]; !ok {
			unread = append(unread, item)
		}
	}
	// Numbers start again after a loss, so the old go before the new come.
	for item := range before {
		if !s.indexed[item] {
			s.index.Remove(dedup.SourceID(item.Number))
		}
	}
	texts, err := u.readTexts(ctx, unread)
	if err != nil {
		s.leaveOut(added)
		return err
	}
	for i, item := range unread {
		if texts[i] != "" {
			s.remember(item.Item, asSource(texts[i], item.Reply))
		}
	}
	for i, item := range added {
		if err := ctx.Err(); err != nil {
			s.leaveOut(added[i:])
			return err
		}
		s.add(item)
	}
	return nil
}

// leaveOut notes that these items did not get into the index after all.
func (s *sources) leaveOut(items []*ledger.Item) {
	for _, item := range items {
		delete(s.indexed, item)
	}
}

func (s *sources) add(item *ledger.Item) {
	if item.Kind == int32(ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT) {
		s.index.AddArguments(dedup.SourceID(item.Number), s.fresh[item.Item])
	} else {
		s.index.AddWith(dedup.SourceID(item.Number), s.fresh[item.Item], prefixesOf(item.Item))
	}
	delete(s.fresh, item.Item)
}

// hold reports whether one source has the text that a marker stands for.
func (s *sources) hold(text string, span *stored.Reference) bool {
	if span.GetHasGutter() || span.GetSigned() {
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
	if len(s.fresh) > maxFreshTexts {
		next := l.NextNumber()
		maps.DeleteFunc(s.fresh, func(item *stored.Item, _ string) bool { return next-item.Number > maxFreshTexts/2 })
	}
}

// readTexts returns each item's stored text, in one round trip if all is well. A
// damaged text comes back empty, so that it costs tokens and nothing else.
func (u *update) readTexts(ctx context.Context, items []*ledger.Item) ([]string, error) {
	var addresses []store.Address
	for _, item := range items {
		for _, address := range item.Chunks {
			addresses = append(addresses, store.Address(address))
		}
	}
	texts := make([]string, len(items))
	if len(addresses) == 0 {
		return texts, nil
	}
	chunks, err := u.store.Chunks(ctx, u.key.Session, addresses)
	switch {
	case err == nil:
		for i, item := range items {
			texts[i], chunks = string(bytes.Join(chunks[:len(item.Chunks)], nil)), chunks[len(item.Chunks):]
		}
	case !isDamage(err):
		return nil, fmt.Errorf("read sources: %w", err)
	case len(items) > 1:
		for i := range items {
			one, err := u.readTexts(ctx, items[i:i+1])
			if err != nil {
				return nil, err
			}
			texts[i] = one[0]
		}
	}
	return texts, nil
}

func isDamage(err error) bool {
	return errors.Is(err, store.ErrMissing) || errors.Is(err, store.ErrCorrupt)
}
