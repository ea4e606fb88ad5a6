package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ibid/ibid/internal/event"
	"github.com/ibid/ibid/internal/event/jsonl"
	"github.com/ibid/ibid/internal/textfile"
)

// ErrUnknownFormat means that a file is no recording that this package reads.
var ErrUnknownFormat = errors.New("not a recording in a known format")

// formats is tried in order on each of a file's first records.
var formats = []format{
	{name: "claude-code", within: 2000, claims: isClaudeRow, read: readClaudeCode},
	{name: "events", within: 10, claims: isEvent, read: readEvents},
}

type format struct {
	name string
	// claims knows a record that no other format would hold.
	claims func(object) bool
	// within is how many records it may take for such a one to come.
	within int
	read   reader
}

// A reader is given a file as it is stored, and its path.
type reader func(r io.Reader, path string) iter.Seq2[event.Event, error]

func detect(r io.Reader) (format, error) {
	text, err := textfile.NewReader(r)
	if err != nil {
		return format{}, err
	}
	why, count := "the file is empty", 0
	for record, err := range jsonl.Split(text) {
		if err != nil {
			return format{}, err
		}
		var o object
		err = unmarshal(record.Data, &o)
		if count++; count == 1 {
			why = describe(record, o, err)
		}
		undecided := false
		for _, f := range formats {
			if err == nil && count <= f.within && f.claims(o) {
				return f, nil
			}
			undecided = undecided || count < f.within
		}
		// An archive can hold a recording's lines, but is not one.
		if !undecided || why == binary {
			break
		}
	}
	return format{}, fmt.Errorf("%w: %s", ErrUnknownFormat, why)
}

const binary = "the file is binary"

// describe says what a file is, judging by its first record.
func describe(first jsonl.Record, o object, err error) string {
	const shown = 6
	switch {
	case err == nil && len(o) > 0:
		names := slices.Sorted(maps.Keys(o))
		list := make([]string, min(len(names), shown))
		for i := range list {
			list[i] = fmt.Sprintf("%.30q", names[i])
		}
		if len(names) > shown {
			list = append(list, "...")
		}
		return "it is other JSON, with the fields " + strings.Join(list, ", ")
	case err == nil || unmarshal(first.Data, new(any)) == nil:
		return "it is other JSON"
	case first.Data[0] == '{':
		return event.NewLineError(first, err).Error()
	case bytes.IndexByte(first.Data, 0) >= 0 || !utf8.Valid(first.Data):
		return binary
	}
	return "it is text, but not JSON objects"
}
