package recording

import (
	"io"
	"iter"
	"strings"
	"testing"

	"github.com/ibid/ibid/internal/replay/event"
)

func TestOnlyALargeFileIsReadTwice(t *testing.T) {
	for size, want := range map[int]int{100: 1, maxKeptBytes: 2} {
		text, reads := strings.Repeat("x", size), 0
		read := func() iter.Seq2[event.Event, error] {
			reads++
			return func(yield func(event.Event, error) bool) {
				_ = yield(event.Event{Text: text}, nil) && yield(event.Event{}, io.ErrUnexpectedEOF)
			}
		}
		bytes, failures := 0, 0
		for e, err := range together(read) {
			bytes += len(e.Text)
			if err != nil {
				failures++
			}
		}
		if reads != want || bytes != size || failures != 1 {
			t.Errorf("%d bytes: %d readings gave %d bytes and %d errors", size, reads, bytes, failures)
		}
	}
}
