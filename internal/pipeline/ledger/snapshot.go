package ledger

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ibid/ibid/internal/pipeline/stored"
)

const (
	// A snapshot is due once the changes to replay far outnumber the items that they
	// leave. Its cost is then a constant share of each change's.
	changesPerItem = 6
	minChanges     = 500
)

// SnapshotIsDue reports whether the log has grown much longer than what it describes,
// as that of a context does whose host trims it and never reports a loss.
func (l *Ledger) SnapshotIsDue() bool {
	return l.changes >= minChanges+changesPerItem*(len(l.held)+len(l.pending))+len(l.places.order)
}

// TakeSnapshot returns all that Restore needs.
func (l *Ledger) TakeSnapshot() *stored.Snapshot {
	l.changes = 0
	l.calls = nil
	s := &stored.Snapshot{
		Held: storedItems(l.held), Pending: storedItems(l.pending), Recent: storedItems(l.recent),
		NextNumber: l.nextNumber, LastActiveUnixMillis: l.lastActive.UnixMilli(),
		Results: uint64(l.results), PausedUntil: uint64(l.pausedUntil),
	}
	for _, item := range l.held {
		l.noteCall(item)
		if item.Pruned {
			s.Pruned = append(s.Pruned, item.Number)
		}
	}
	for _, item := range l.pending {
		l.noteCall(item)
	}
	for _, strike := range l.strikes {
		s.Strikes = append(s.Strikes, uint64(strike))
	}
	l.savePlaces(s)
	l.saveCalls(s)
	return s
}

func storedItems(items []*Item) []*stored.Item {
	list := make([]*stored.Item, len(items))
	for i, item := range items {
		list[i] = item.Item
	}
	return list
}

// Restore replaces the ledger's state.
func (l *Ledger) Restore(s *stored.Snapshot) {
	*l = Ledger{losses: l.losses + 1, nextNumber: s.GetNextNumber()}
	l.lastActive = time.UnixMilli(s.GetLastActiveUnixMillis())
	l.results, l.pausedUntil = int(s.GetResults()), int(s.GetPausedUntil())
	for _, strike := range s.GetStrikes() {
		l.strikes = append(l.strikes, int(strike))
	}
	restored := func(kept *stored.Item) *Item {
		item := &Item{Item: kept, added: l.lastActive}
		l.noteCall(item)
		return item
	}
	for _, kept := range s.GetHeld() {
		l.hold(restored(kept))
	}
	for _, kept := range s.GetPending() {
		l.pending = append(l.pending, restored(kept))
	}
	for _, kept := range s.GetRecent() {
		l.recent = append(l.recent, restored(kept))
	}
	l.restorePlaces(s)
	l.modelCalls = proto.CloneOf(s.GetCalls())
	for _, number := range s.GetPruned() {
		if item := l.byNumber[number]; item != nil {
			item.Pruned = true
		}
	}
}
