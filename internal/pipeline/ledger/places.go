package ledger

import (
	"slices"

	"github.com/ibid/ibid/internal/llm"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

// maxPlaces bounds the places that one context remembers. The oldest go first.
const maxPlaces = 10_000

// places remembers which item was sent at each place of a whole request. It outlives the
// items' being held, since a host may rewind and come back.
type places struct {
	items map[llm.Hash]*stored.Item
	order []llm.Hash
}

// SentAt returns the item that was sent at this place, or nil.
func (l *Ledger) SentAt(place llm.Hash) *stored.Item { return l.places.items[place] }

// Placed returns the item of every place and every batch that is remembered, each once.
func (l *Ledger) Placed() []*stored.Item {
	var items []*stored.Item
	listed := map[*stored.Item]bool{}
	list := func(item *stored.Item) {
		if !listed[item] {
			listed[item] = true
			items = append(items, item)
		}
	}
	for _, place := range l.places.order {
		list(l.places.items[place])
	}
	for _, batch := range l.batches {
		for _, item := range batch.Items {
			list(item)
		}
	}
	return items
}

// apply notes each place whose item find knows.
func (p *places) apply(list *stored.Places, find func(number uint64) *stored.Item) {
	if p.items == nil {
		p.items = map[llm.Hash]*stored.Item{}
	}
	hashes := list.GetHashes()
	for _, number := range list.GetNumbers() {
		if len(hashes) < len(llm.Hash{}) {
			break
		}
		place := llm.Hash(hashes)
		hashes = hashes[len(place):]
		item := find(number)
		if item == nil {
			continue
		}
		if p.items[place] == nil {
			p.order = append(p.order, place)
		}
		p.items[place] = item
	}
	excess := max(len(p.order)-maxPlaces, 0)
	for _, place := range p.order[:excess] {
		delete(p.items, place)
	}
	p.order = p.order[excess:]
}

func (l *Ledger) heldItem(number uint64) *stored.Item {
	if item := l.byNumber[number]; item != nil {
		return item.Item
	}
	return nil
}

func (l *Ledger) savePlaces(s *stored.Snapshot) {
	if len(l.places.order) == 0 {
		return
	}
	s.Places = &stored.Places{}
	for _, place := range l.places.order {
		s.Places.Append(place, l.places.items[place].Number)
	}
	s.Placed = slices.DeleteFunc(l.Placed(), func(item *stored.Item) bool { return l.heldItem(item.Number) != nil })
}

func (l *Ledger) restorePlaces(s *stored.Snapshot) {
	if s.GetPlaces() == nil {
		return
	}
	items := map[uint64]*stored.Item{}
	for _, item := range slices.Concat(s.GetPlaced(), s.GetHeld()) {
		items[item.Number] = item
	}
	find := func(number uint64) *stored.Item { return items[number] }
	l.places.apply(s.GetPlaces(), find)
	for _, batch := range s.GetBatches() {
		l.addBatch(batch, find)
	}
}
