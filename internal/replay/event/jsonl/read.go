package jsonl

import (
	"io"
	"iter"

	"github.com/ibid/ibid/internal/text/textfile"
	"github.com/ibid/ibid/internal/text/textfile/unpack"
)

// Read is Split for a file as it is stored: it unpacks and decodes r first.
func Read(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		unpacked, err := unpack.NewReader(r)
		if err != nil {
			yield(Record{}, err)
			return
		}
		text, err := textfile.NewReader(unpacked)
		if err != nil {
			yield(Record{}, err)
			return
		}
		Split(text)(yield)
	}
}
