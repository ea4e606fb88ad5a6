package ledger

import (
	"slices"

	"github.com/ibid/ibid/internal/pipeline/stored"
)

const (
	// askWindow is how many results after a folded one count as asking again.
	askWindow = 3
	// A context that asks again or expands maxStrikes times within strikeWindow
	// results is not coping with markers, and gets none for pauseLength results.
	maxStrikes   = 3
	strikeWindow = 10
	pauseLength  = 10
)

// Asking tracks the signs that a model wants text it was only referred to.
type Asking struct {
	recent      []*Item
	results     int
	strikes     []int // for each strike, how many results there had been
	pausedUntil int
}

func (a *Asking) noteReply(item *Item) {
	a.results++
	a.recent = append(a.recent, item)
	if len(a.recent) > askWindow {
		a.recent = slices.Delete(a.recent, 0, 1)
	}
	if item.Reply.GetPassReason() == int32(stored.AskedAgain) {
		a.strike()
	}
}

func (a *Asking) strike() {
	isOld := func(at int) bool { return at <= a.results-strikeWindow }
	a.strikes = append(slices.DeleteFunc(a.strikes, isOld), a.results)
	if len(a.strikes) >= maxStrikes {
		a.strikes, a.pausedUntil = nil, a.results+pauseLength
	}
}

// BackingOff reports whether the next result must go unfolded.
func (a *Asking) BackingOff() bool { return a.results < a.pausedUntil }

// RecentReplies returns the replies to this call among the last few results.
func (a *Asking) RecentReplies(callHash uint64) []*Item {
	isOtherCall := func(item *Item) bool { return item.Reply.GetCallHash() != callHash }
	return slices.DeleteFunc(slices.Clone(a.recent), isOtherCall)
}
