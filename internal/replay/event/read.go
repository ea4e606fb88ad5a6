package event

import (
	"io"
	"iter"

	"github.com/ibid/ibid/internal/replay/event/jsonl"
	"github.com/ibid/ibid/internal/text/textfile"
)

// Read yields the events of an event file, each as soon as its line is in.
// The file may be saved in any way that textfile knows.
//
// A broken line yields a *LineError and reading goes on. Any other error comes
// from r and is the last thing yielded.
func Read(r io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		text, err := textfile.NewReader(r)
		if err != nil {
			yield(Event{}, err)
			return
		}
		var d decoder
		brokenLine := 0
		for record, err := range jsonl.Split(text) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			e, err := d.decode(record.Data)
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
