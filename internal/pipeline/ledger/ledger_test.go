package ledger

import (
	"slices"
	"testing"
	"time"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/pipeline/stored"
)

const (
	result = int32(ibidv1.ItemKind_ITEM_KIND_RESULT)
	input  = int32(ibidv1.ItemKind_ITEM_KIND_TOOL_INPUT)
)

func apply(l *Ledger, change *stored.Change) { l.Apply(change, time.Time{}) }

func add(l *Ledger, item *stored.Item) {
	item.Number = l.NextNumber()
	apply(l, &stored.Change{Kind: &stored.Change_Add{Add: item}})
}

func hold(l *Ledger, ranges ...uint64) {
	apply(l, &stored.Change{Kind: &stored.Change_Hold{Hold: &stored.Listing{Ranges: ranges}}})
}

func holding(kinds ...int32) *Ledger {
	l := &Ledger{}
	for _, kind := range kinds {
		add(l, &stored.Item{Kind: kind, Tokens: 10, Label: "Read a.go"})
	}
	return l
}

func wantNumbers(t *testing.T, what string, items []*Item, want ...uint64) {
	t.Helper()
	var got []uint64
	for _, item := range items {
		got = append(got, item.Number)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: %v, want %v", what, got, want)
	}
}

func TestReplyIsHeldOnlyOnceConfirmed(t *testing.T) {
	l := &Ledger{}
	for range 3 {
		add(l, &stored.Item{Tokens: 10, Reply: &stored.Reply{}})
	}
	apply(l, &stored.Change{Kind: &stored.Change_Withdraw{Withdraw: 0}})
	for _, number := range []uint64{0, 2, 2, 99} {
		apply(l, &stored.Change{Kind: &stored.Change_Confirm{Confirm: number}})
	}
	wantNumbers(t, "held", l.Held(), 2)
	wantNumbers(t, "pending", l.Pending(), 1)
	if l.Fill() != 10 {
		t.Errorf("fill %d, want 10", l.Fill())
	}
}

func TestOldestPendingRepliesAreGivenUp(t *testing.T) {
	l := &Ledger{}
	for range maxPending + 2 {
		add(l, &stored.Item{Reply: &stored.Reply{}})
	}
	if pending := l.Pending(); len(pending) != maxPending || pending[0].Number != 2 {
		t.Errorf("%d pending from number %d", len(pending), pending[0].Number)
	}
}

func TestListingSetsWhatIsHeldAndInWhichOrder(t *testing.T) {
	l := holding(result, result, result, result)
	hold(l, NewListing([]*Item{l.Item(2), l.Item(3), l.Item(0)}).Ranges...)
	wantNumbers(t, "held", l.Held(), 2, 3, 0)
	if l.Fill() != 30 || l.Item(1) != nil || l.Losses() != 1 {
		t.Errorf("fill %d, dropped item %v, %d losses", l.Fill(), l.Item(1), l.Losses())
	}
	hold(l, 0, 1<<63, 2, 1, 7)
	wantNumbers(t, "held after a damaged listing", l.Held(), 0, 2, 3)
}

func TestLossAndUnknownChangesEmptyTheContext(t *testing.T) {
	for _, change := range []*stored.Change{{Kind: &stored.Change_Lose{Lose: true}}, {}} {
		l := holding(result)
		add(l, &stored.Item{Reply: &stored.Reply{}})
		if apply(l, change); len(l.Held())+len(l.Pending()) > 0 || l.Fill() != 0 || l.Losses() != 1 {
			t.Errorf("after %v: %+v", change, l)
		}
	}
}

func TestWithinTakesOnlyWholeItems(t *testing.T) {
	l := holding(result, result, result)
	wantNumbers(t, "within 9", l.Within(9))
	wantNumbers(t, "within 29", l.Within(29), 1, 2)
	wantNumbers(t, "within 30", l.Within(30), 0, 1, 2)
}

func TestPruneClearsOnlyOlderResults(t *testing.T) {
	l := holding(result, input, result, input, result)
	apply(l, &stored.Change{Kind: &stored.Change_PruneKeeping{PruneKeeping: 2}})
	wantNumbers(t, "left to prune", l.Prunable(0), 4, 2)
	hold(l, 4, 1, 0, 4)
	wantNumbers(t, "left once a result is listed before a pruned one", l.Prunable(0), 2)
}

func TestIdleCountsFromTheLatestItem(t *testing.T) {
	l, start := &Ledger{}, time.UnixMilli(1_800_000_000_000)
	l.ApplyRecord(&stored.Record{UnixMillis: start.UnixMilli(), Changes: []*stored.Change{{Kind: &stored.Change_Add{Add: &stored.Item{}}}}})
	l.Apply(&stored.Change{Kind: &stored.Change_Hold{}}, start.Add(time.Minute))
	if got := l.IdleAt(start.Add(time.Hour)); got != time.Hour {
		t.Errorf("idle for %v, want an hour", got)
	}
}

func TestNamesTellNamesakesApart(t *testing.T) {
	l := holding(result, input, result, int32(ibidv1.ItemKind_ITEM_KIND_USER_MESSAGE), int32(ibidv1.ItemKind_ITEM_KIND_ASSISTANT_MESSAGE))
	names := map[string]bool{}
	for _, item := range l.Held() {
		names[nameAmongMisleading(t, l, item)] = true
	}
	if len(names) != len(l.Held()) {
		t.Errorf("%d items are called %v", len(l.Held()), names)
	}
	hold(l, 1, 2)
	if name := nameAmongMisleading(t, l, l.Item(2)); name != l.Item(2).Label {
		t.Errorf("without a namesake it is called %q", name)
	}
}

// nameAmongMisleading names an item that neither a quote nor its first words tell from its namesakes.
func nameAmongMisleading(t *testing.T, l *Ledger, item *Item) string {
	t.Helper()
	name, ok := l.Name(item, Clues{Misleads: func(*Item) bool { return true }, Opening: func(*Item) string { return "" }})
	if !ok {
		t.Errorf("item %d has no name", item.Number)
	}
	return name
}

func TestCallStaysSecretWhenItsIDIsUsedAgain(t *testing.T) {
	l := &Ledger{}
	add(l, &stored.Item{CallId: "c", Tool: "Read", Secret: true})
	add(l, &stored.Item{CallId: "c", Tool: "Bash"})
	if hold(l); !l.Call("c").Secret || l.Call("other").Secret {
		t.Errorf("calls: %v", l.calls)
	}
}

func TestOnlyStrikesCloseTogetherPauseFolding(t *testing.T) {
	for gap, want := range map[int]bool{0: true, strikeWindow/2 - 1: true, strikeWindow / 2: false} {
		l := &Ledger{}
		for range maxStrikes {
			for range gap {
				add(l, &stored.Item{Reply: &stored.Reply{}})
			}
			apply(l, &stored.Change{Kind: &stored.Change_Expansion{}})
		}
		if l.BackingOff() != want {
			t.Errorf("an expansion every %d results: backing off is %v", gap, !want)
		}
	}
}
