// Package ledger derives what one context holds from its records. It does no
// I/O: the same changes give the same ledger, whether they were just made or
// were loaded from a store.
package ledger

import (
	"slices"
	"time"

	"github.com/ibid/ibid/internal/pipeline/stored"
)

// maxPending bounds the replies that wait for evidence. Older ones count as lost.
const maxPending = 256

// Item is a text that the context holds, or a reply that may reach it.
type Item struct {
	*stored.Item
	// Pruned means that the provider may have cleared it, whatever the host lists.
	Pruned bool
	// added is when it was recorded.
	added time.Time
}

// IsResult reports whether the item is a tool's output.
func (i *Item) IsResult() bool { return i.Is(stored.Result) }

// Ledger is one context's state. The zero Ledger is an empty context.
type Ledger struct {
	Asking

	held, pending []*Item
	byNumber      map[uint64]*Item
	byReceipt     map[string]*Item
	namesakes     map[name][]*Item
	places        places
	modelCalls    *stored.Calls
	batches       []*Batch
	// calls outlives the items, since a host may show a result again in another form.
	calls map[string]Call
	// dropped holds the tokens of what the latest shrinking list left out.
	dropped    map[Identity]uint32
	fill       int64
	nextNumber uint64
	losses     uint64
	lastActive time.Time
	// changes counts those since the context was last empty or restored.
	changes int
}

// ApplyRecord applies a stored record.
func (l *Ledger) ApplyRecord(record *stored.Record) {
	if snapshot := record.GetSnapshot(); snapshot != nil {
		l.Restore(snapshot)
		return
	}
	for _, change := range record.GetChanges() {
		l.Apply(change, time.UnixMilli(record.GetUnixMillis()))
	}
	l.NoteRequest(record)
}

// Apply makes one change. A change that it does not know, written by a later
// release, empties the context: it may have been a loss.
func (l *Ledger) Apply(change *stored.Change, at time.Time) {
	l.changes++
	switch c := change.GetKind().(type) {
	case *stored.Change_Add:
		// An older release has taken a change for a loss, and numbers its items anew.
		if c.Add.GetNumber() < l.nextNumber {
			*l = Ledger{losses: l.losses + 1}
		}
		l.add(&Item{Item: c.Add, added: at})
		l.lastActive = at
	case *stored.Change_Confirm:
		if item := l.takePending(c.Confirm); item != nil {
			l.hold(item)
		}
	case *stored.Change_Withdraw:
		l.takePending(c.Withdraw)
	case *stored.Change_Hold:
		l.holdExactly(c.Hold)
	case *stored.Change_PruneKeeping:
		for _, item := range l.Prunable(int(c.PruneKeeping)) {
			item.Pruned = true
		}
		l.losses++
	case *stored.Change_Place:
		l.places.apply(c.Place, l.heldItem)
	case *stored.Change_Expansion:
		if c.Expansion.GetRetired() {
			l.Calls().Fetched++
		} else {
			l.strike()
		}
	default:
		*l = Ledger{losses: l.losses + 1}
	}
}

func (l *Ledger) add(item *Item) {
	l.nextNumber = item.Number + 1
	l.noteCall(item)
	l.countRetired(item)
	delete(l.dropped, IdentityOf(item.Item))
	if item.Reply == nil {
		l.hold(item)
		return
	}
	l.noteReply(item)
	l.pending = append(l.pending, item)
	if len(l.pending) > maxPending {
		l.pending = slices.Delete(l.pending, 0, 1)
	}
}

func (l *Ledger) takePending(number uint64) *Item {
	at := slices.IndexFunc(l.pending, func(item *Item) bool { return item.Number == number })
	if at < 0 {
		return nil
	}
	item := l.pending[at]
	l.pending = slices.Delete(l.pending, at, at+1)
	return item
}

func (l *Ledger) hold(item *Item) {
	if l.byNumber == nil {
		l.byNumber, l.byReceipt, l.namesakes = map[uint64]*Item{}, map[string]*Item{}, map[name][]*Item{}
	}
	l.held = append(l.held, item)
	l.byNumber[item.Number] = item
	if item.Receipt != "" {
		l.byReceipt[item.Receipt] = item
	}
	l.namesakes[item.name()] = append(l.namesakes[item.name()], item)
	l.fill += int64(item.Tokens)
}

func (l *Ledger) holdExactly(listing *stored.Listing) {
	before := l.byNumber
	l.held, l.byNumber, l.byReceipt, l.namesakes, l.fill = nil, nil, nil, nil, 0
	for ranges := listing.GetRanges(); len(ranges) >= 2; ranges = ranges[2:] {
		for number := ranges[0]; number-ranges[0] < ranges[1] && number < l.nextNumber; number++ {
			if item := before[number]; item != nil {
				delete(before, number)
				l.hold(item)
			}
		}
	}
	if len(before) > 0 {
		l.losses++
		l.dropped = map[Identity]uint32{}
		for _, item := range before {
			identity := IdentityOf(item.Item)
			l.dropped[identity] = max(l.dropped[identity], item.Tokens)
		}
	}
	l.extendPrune()
}

// extendPrune covers a result that is listed late, but is older than a pruned one.
func (l *Ledger) extendPrune() {
	pruned := false
	for _, item := range slices.Backward(l.held) {
		if pruned && item.IsResult() && !item.Pruned {
			item.Pruned = true
			l.losses++
		}
		pruned = pruned || item.Pruned
	}
}

// NewListing records the order of items.
func NewListing(items []*Item) *stored.Listing {
	var ranges []uint64
	for _, item := range items {
		if last := len(ranges) - 2; last >= 0 && ranges[last]+ranges[last+1] == item.Number {
			ranges[last+1]++
		} else {
			ranges = append(ranges, item.Number, 1)
		}
	}
	return &stored.Listing{Ranges: ranges}
}

// Held returns what the context holds, oldest first. Do not change the slice.
func (l *Ledger) Held() []*Item { return l.held }

// Pending returns the replies that await evidence, oldest first. Do not change the slice.
func (l *Ledger) Pending() []*Item { return l.pending }

// LastPending returns the newest pending reply that matches, or nil.
func (l *Ledger) LastPending(match func(*Item) bool) *Item {
	for _, item := range slices.Backward(l.pending) {
		if match(item) {
			return item
		}
	}
	return nil
}

// OnTheirWay returns the pending replies that are newer than every held
// result. Older ones were lost.
func (l *Ledger) OnTheirWay() []*Item {
	var newest uint64
	for _, item := range slices.Backward(l.held) {
		if item.IsResult() {
			newest = item.Number
			break
		}
	}
	return slices.DeleteFunc(slices.Clone(l.pending), func(item *Item) bool { return item.Number < newest })
}

// Item returns the held item with this number, or nil.
func (l *Ledger) Item(number uint64) *Item { return l.byNumber[number] }

// Added is when the item was recorded.
func (i *Item) Added() time.Time { return i.added }

// WithReceipt returns the held item with this receipt, or nil.
func (l *Ledger) WithReceipt(receipt string) *Item { return l.byReceipt[receipt] }

// NextNumber is the number for the next item added.
func (l *Ledger) NextNumber() uint64 { return l.nextNumber }

// Fill is the number of tokens held.
func (l *Ledger) Fill() int64 { return l.fill }

// Losses changes whenever a source is lost.
func (l *Ledger) Losses() uint64 { return l.losses }

// IdleAt is how long before now the context last gained an item.
func (l *Ledger) IdleAt(now time.Time) time.Duration { return now.Sub(l.lastActive) }

// Within returns the items that begin at most horizon tokens back, oldest first.
func (l *Ledger) Within(horizon int64) []*Item {
	first := len(l.held)
	for ; first > 0; first-- {
		// An empty item still takes room, and this bounds the walk.
		horizon -= max(int64(l.held[first-1].Tokens), 1)
		if horizon < 0 {
			break
		}
	}
	return l.held[first:]
}

// Prunable returns the results that a prune keeping the last few would clear.
func (l *Ledger) Prunable(keep int) []*Item {
	var items []*Item
	for _, item := range slices.Backward(l.held) {
		if !item.IsResult() {
			continue
		}
		keep--
		if keep < 0 && !item.Pruned {
			items = append(items, item)
		}
	}
	return items
}

// Identity follows an item through changes to its text. It serves to count
// tokens once, never to decide what is a source.
type Identity struct {
	kind int32
	id   string
}

// IdentityOf goes by the call id, or else by the text.
func IdentityOf(item *stored.Item) Identity {
	if item.GetCallId() != "" {
		return Identity{item.GetKind(), item.GetCallId()}
	}
	return Identity{item.GetKind(), string(item.GetDigest())}
}

// DroppedTokens is this item's size if the latest list to lose anything lost it,
// and it has not come back. Otherwise it is zero.
func (l *Ledger) DroppedTokens(identity Identity) uint32 { return l.dropped[identity] }
