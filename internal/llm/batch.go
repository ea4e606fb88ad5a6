package llm

import (
	"maps"
	"slices"
)

// Batch retires old results. It holds for the request in which it goes, and for every later
// one that begins with that request's messages.
type Batch struct {
	// Last is the index of the last message of the request in which it went.
	Last int
	// Rewrites are in order, and none lacks its blocks.
	Rewrites        []Rewrite
	WithoutThinking []Stretch
}

// Stretch is what lies between the messages with two indexes.
type Stretch struct{ After, Before int }

// Fits reports whether the batch can be applied to these messages.
func (b *Batch) Fits(messages []Message) bool {
	misfits := func(r Rewrite) bool {
		if r.Index < 0 || r.Index > b.Last {
			return true
		}
		return !messages[r.Index].MayChange() || len(r.Blocks) != len(messages[r.Index].Blocks)
	}
	return b.Last >= 0 && b.Last < len(messages) && !slices.ContainsFunc(b.Rewrites, misfits)
}

// Over returns the other rewrites with the batch's laid over them. The batch may be nil.
func (b *Batch) Over(others []Rewrite) []Rewrite {
	if b == nil {
		return others
	}
	byIndex := map[int]Rewrite{}
	for _, rewrite := range slices.Concat(others, b.Rewrites) {
		byIndex[rewrite.Index] = rewrite
	}
	return slices.SortedFunc(maps.Values(byIndex), func(x, y Rewrite) int { return x.Index - y.Index })
}

// Voids reports whether the batch leaves out thinking that has so many messages before it.
func (b *Batch) Voids(messagesBefore int) bool {
	covers := func(s Stretch) bool { return s.After < messagesBefore && messagesBefore <= s.Before }
	return b != nil && slices.ContainsFunc(b.WithoutThinking, covers)
}
