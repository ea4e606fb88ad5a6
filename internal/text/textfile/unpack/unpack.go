// Package unpack undoes the compression that recordings are kept in.
package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/ibid/ibid/internal/text/textfile"
)

// NewReader undoes gzip or zstd, told by content. Anything else passes unchanged,
// and for that it waits for no more than the first line.
func NewReader(r io.Reader) (io.Reader, error) {
	head, r, err := textfile.Peek(r)
	if err != nil {
		return nil, err
	}
	var packed unpacker
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		packed.method = "gzip"
		packed.Reader, err = gzip.NewReader(r)
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		// With one worker the decoder starts no goroutine, and needs no closing.
		packed.method = "zstd"
		packed.Reader, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	default:
		return r, nil
	}
	if err != nil {
		return nil, packed.damaged(err)
	}
	return packed, nil
}

// unpacker names its method in its errors, as "unexpected EOF" alone explains little.
type unpacker struct {
	io.Reader
	method string
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = u.damaged(err)
	}
	return n, err
}

func (u unpacker) damaged(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("cannot unpack %s data: %w", u.method, err)
}
