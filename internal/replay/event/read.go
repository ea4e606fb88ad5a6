package event

import (
	"io"
	"iter"

	"github.com/ibid/ibid/internal/replay/event/jsonl"
)

// Read yields the events of an event file, each as soon as its line is in.
// The file may be saved in any way that jsonl.Read knows.
//
// A broken line yields a *LineError and reading goes on. Any other error comes
// from r and is the last thing yielded.
func Read(r io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		brokenLine := 0
		for record, err := range jsonl.Read(r) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			e, err := decode(record.Data)
			if err != nil {
				// One misplaced brace can break a line into several bad records.
				if record.Line == brokenLine {
					continue
				}
				brokenLine = record.Line
				err = NewLineError(record, err)
			}
			if !yield(e, err) {
				return
			}
		}
	}
}
