package page

import (
	"bytes"
	"slices"

	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/report/timeline"
)

// form is an entry's text as its context had it at some time. A host may wrap or cut a
// result after ibid has answered, and a marker's source is the form that was held then.
type form struct {
	*stored.Item
	entry *timeline.Entry
	// order is the entry's place in the context.
	order int
}

func (f form) isListed() bool {
	return f.Item == f.entry.Item && (timeline.IsResult(f.Item) || len(f.Reply.GetFolds()) > 0)
}

// forms are the texts of one context that the page shows: its results, and whatever markers lead to.
type forms struct {
	shown []form
	// byDigest has places in shown, in order.
	byDigest map[string][]int
}

func formsOf(c *timeline.Context, references map[string]reference) forms {
	isSource := map[string]bool{}
	for _, entry := range c.Entries {
		for _, item := range entry.Forms {
			for _, id := range item.MarkerIds {
				isSource[string(references[id].GetSourceDigest())] = true
			}
		}
	}
	all := forms{byDigest: map[string][]int{}}
	for order, entry := range c.Entries {
		for i, item := range entry.Forms {
			f, digest := form{item, entry, order}, string(item.Digest)
			isNew := !slices.ContainsFunc(entry.Forms[:i], func(earlier *stored.Item) bool {
				return bytes.Equal(earlier.Digest, item.Digest)
			})
			if isNew && (f.isListed() || isSource[digest]) {
				all.byDigest[digest] = append(all.byDigest[digest], len(all.shown))
				all.shown = append(all.shown, f)
			}
		}
	}
	return all
}

// sourceOf returns the place of the source of a marker in holder. Of equal texts it takes the one
// with the source's number, and the latest before the marker, since numbers start again after a loss.
func (all forms) sourceOf(r reference, holder form) (place int, found bool) {
	places := all.byDigest[string(r.GetSourceDigest())]
	if len(places) == 0 {
		return 0, false
	}
	isSource := func(item *stored.Item) bool { return item.Number == r.GetSourceNumber() }
	latest := -1
	for _, place := range slices.Backward(places) {
		f := all.shown[place]
		if f.order > holder.order {
			continue
		}
		if r.hasSpan() && slices.ContainsFunc(f.entry.Forms, isSource) {
			return place, true
		}
		latest = max(latest, place)
	}
	return max(latest, places[0]), true
}
