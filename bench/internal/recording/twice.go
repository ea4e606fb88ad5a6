package recording

import (
	"iter"

	"github.com/ibid/ibid/internal/replay/event"
)

const (
	// maxKeptBytes bounds the events that are held in memory to spare reading them again.
	maxKeptBytes = 8 << 20
	// eventBytes is about what an event takes without its texts.
	eventBytes = 400
)

// twice returns two passes over what read yields. The first must end before the second
// begins, which reads again only if the events were too large to keep.
func twice(read func() iter.Seq2[event.Event, error]) (first, second iter.Seq2[event.Event, error]) {
	type step struct {
		event event.Event
		err   error
	}
	var kept []step
	size := 0
	first = func(yield func(event.Event, error) bool) {
		for e, err := range read() {
			size += eventBytes + len(e.Text) + len(e.Literal) + len(e.Args)
			if size <= maxKeptBytes {
				kept = append(kept, step{e, err})
			} else {
				kept = nil
			}
			if !yield(e, err) {
				return
			}
		}
	}
	second = func(yield func(event.Event, error) bool) {
		if size > maxKeptBytes {
			read()(yield)
			return
		}
		for _, s := range kept {
			if !yield(s.event, s.err) {
				return
			}
		}
	}
	return first, second
}
