// Package recording finds recorded agent sessions and reads them as events,
// whichever host wrote them.
package recording

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"

	"github.com/ibid/ibid/internal/event"
)

// File is an open recording.
type File struct {
	// Format names the kind of recording, such as "events" or "claude-code".
	Format string

	file    *os.File
	content io.ReaderAt
	read    reader
}

// Open tells the format of the file at path from its content. If that is no
// known recording, the error wraps ErrUnknownFormat. Errors begin with path.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, plain(err)
	}
	f := &File{file: file, content: file}
	if !isRegular(path) {
		// A pipe cannot be read a second time once its format is known.
		data, err := io.ReadAll(file)
		if err != nil {
			file.Close()
			return nil, plain(err)
		}
		f.content = bytes.NewReader(data)
	}
	format, err := detect(f.fromStart())
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.Format, f.read = format.name, format.read
	return f, nil
}

// Events yields the recording from its start. Every event has a Session: the
// file's name if the recording has none. A result has the Tool and Args of its
// call, if that was recorded.
//
// Reading goes on after an *event.LineError, and ends with any other error.
//
// Two files can name the same session, as when one is an earlier copy of the
// other. Replay them apart, or the copy will pass for repetition.
func (f *File) Events() iter.Seq2[event.Event, error] {
	type callKey struct{ session, context, id string }
	return func(yield func(event.Event, error) bool) {
		calls := map[callKey]event.Event{}
		name := filepath.Base(f.file.Name())
		for e, err := range f.read(f.fromStart(), f.file.Name()) {
			if err == nil {
				e.Session = cmp.Or(e.Session, name)
			}
			switch key := (callKey{e.Session, e.Context, e.CallID}); e.Kind {
			case event.Call:
				calls[key] = e
			case event.Result:
				e = answering(e, calls[key])
				if e.CallID == "" {
					// Without ids, a call can only be told to fit the next result.
					delete(calls, key)
				}
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

func (f *File) fromStart() io.Reader { return io.NewSectionReader(f.content, 0, math.MaxInt64) }

// answering fills in what result does not say about its call.
func answering(result, call event.Event) event.Event {
	result.Tool = cmp.Or(result.Tool, call.Tool)
	if result.Args == nil && result.Tool == call.Tool {
		result.Args = call.Args
	}
	return result
}
