package client

import (
	"errors"
	"slices"
	"sync"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
)

const (
	// heavyBytes of text may be the reason why a request failed, so they are not sent again.
	heavyBytes = 128 << 10
	// A result of hugeBytes that has failed does not get a second try as evidence.
	hugeBytes = 1 << 20
)

// mayBeForSize reports whether a request could have failed for the text that it carried.
func mayBeForSize(err error) bool {
	return err != nil && !errors.Is(err, ErrUnavailable) && !errors.Is(err, errStillHung)
}

func bytesOf(items ...*ibidv1.Item) (size int) {
	for _, item := range items {
		size += len(item.GetText()) + len(item.GetArguments())
	}
	return size
}

// ration keeps Holds from sending, time after time, more text than gets through.
type ration struct {
	mu sync.Mutex
	// short is set from a heavy list's failure until the service has caught up.
	short bool
	// givenUp holds the digests of the heavy texts in a list that failed.
	givenUp map[string]bool
}

// list returns the items as digests. An empty text takes the place of one that was given
// up, since the service names no orphans while it lacks a text.
func (r *ration) list(items []Item) *ibidv1.LiveList {
	r.mu.Lock()
	defer r.mu.Unlock()
	live := &ibidv1.LiveList{}
	for _, item := range items {
		listed := item.asDigest()
		if r.givenUp[string(listed.GetDigest())] {
			listed = Item{Kind: item.Kind, CallID: item.CallID, Tool: item.Tool}.inFull()
		}
		live.Items = append(live.Items, listed)
	}
	return live
}

// fill puts the wanted texts into live: all of them, or if it is short, the newest that fit.
func (r *ration) fill(live *ibidv1.LiveList, items []Item, wanted []uint32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := 0
	for _, at := range slices.Backward(wanted) {
		if int(at) >= len(items) {
			continue
		}
		full := items[at].inFull()
		if r.short && size > 0 && size+bytesOf(full) > heavyBytes {
			return
		}
		live.Items[at] = full
		size += bytesOf(full)
	}
	r.short = false
}

// noteFailure learns from a list that did not get through.
func (r *ration) noteFailure(live *ibidv1.LiveList, items []Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.short = r.short || bytesOf(live.GetItems()...) > heavyBytes
	for at, sent := range live.GetItems() {
		if bytesOf(sent) <= heavyBytes {
			continue
		}
		if r.givenUp == nil {
			r.givenUp = map[string]bool{}
		}
		r.givenUp[string(items[at].asDigest().GetDigest())] = true
	}
}
