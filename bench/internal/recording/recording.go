// Package recording finds recorded agent sessions and reads them as events,
// whichever host wrote them.
package recording

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"

	"github.com/ibid/ibid/internal/replay/event"
)

// File is an open recording.
type File struct {
	// Format names the kind of recording, such as "events" or "claude-code".
	Format string
	// Host is the same for files whose sessions share one set of ids. It is empty
	// if a session's name, such as that of a task, says nothing about other files.
	Host string
	// Piped means that the file cannot be opened again.
	Piped bool

	file     *os.File
	content  io.ReaderAt
	database Database
	read     func() iter.Seq2[event.Event, error]
}

// Open tells the format of the file at path from its content. If that is no
// known recording, the error wraps ErrUnknownFormat or ErrNoSession. Errors begin with path.
//
// It reads a database only if openDatabase is not nil.
func Open(path string, openDatabase DatabaseOpener) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, PlainError(err)
	}
	f := &File{file: file, content: file}
	f.Piped = !isRegular(path)
	if f.Piped {
		// A pipe cannot be read a second time once its format is known.
		data, err := io.ReadAll(file)
		if err != nil {
			file.Close()
			return nil, PlainError(err)
		}
		f.content = bytes.NewReader(data)
	}
	if openDatabase != nil && f.isSQLite() {
		err = f.useDatabase(path, openDatabase)
	} else {
		err = f.useText(path)
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.Host = hosts[f.Format]
	return f, nil
}

func (f *File) useText(path string) error {
	format, err := detect(f.fromStart())
	if errors.Is(err, ErrUnknownFormat) && isClaudeLeftover(path, f.fromStart()) {
		return ErrNoSession
	}
	if err != nil {
		return err
	}
	if format.refuse != nil {
		if err := format.refuse(path); err != nil {
			return err
		}
	}
	read := func() iter.Seq2[event.Event, error] { return format.read(f.fromStart(), path) }
	f.Format, f.read = format.name, read
	if format.mixed {
		f.read = func() iter.Seq2[event.Event, error] { return together(read) }
	}
	return nil
}

func (f *File) useDatabase(path string, open DatabaseOpener) error {
	database, err := open(resolve(path), f.unpacked)
	if err != nil {
		return err
	}
	f.database, f.Format, f.read = database, database.Format(), database.Events
	return nil
}

// Events yields the recording from its start. Every event has a Session: the
// file's name if the recording has none. A result has the Tool and Args of its
// call, if that was recorded.
//
// A session's events come together, so one is over when the next begins.
//
// An error says what was skipped. Reading goes on wherever it can.
//
// Two files can share history, as a fork does with its parent. Package family counts it once.
func (f *File) Events() iter.Seq2[event.Event, error] {
	type callKey struct{ context, id string }
	return func(yield func(event.Event, error) bool) {
		calls := map[callKey]event.Event{}
		name, session := filepath.Base(f.file.Name()), ""
		for e, err := range f.read() {
			if err == nil {
				e.Session, e.Context = cmp.Or(e.Session, name), cmp.Or(e.Context, event.MainContext)
				if e.Session != session {
					session = e.Session
					clear(calls)
				}
			}
			key := callKey{e.Context, e.CallID}
			switch e.Kind {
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
func (f *File) Close() error {
	if f.database != nil {
		return errors.Join(f.database.Close(), f.file.Close())
	}
	return f.file.Close()
}

func (f *File) fromStart() io.Reader { return io.NewSectionReader(f.content, 0, math.MaxInt64) }

// answering fills in what result does not say about its call.
func answering(result, call event.Event) event.Event {
	result.Tool = cmp.Or(result.Tool, call.Tool)
	if result.Args == nil && result.Tool == call.Tool {
		result.Args = call.Args
	}
	return result
}
