// Package textfile reads text the way people save it: compressed, with a byte
// order mark, or as UTF-16.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

// NewReader returns the text of r as UTF-8. It undoes gzip and zstd, drops a leading
// byte order mark and decodes UTF-16 of either order, all told by content.
// Anything else passes unchanged, even if it is not valid UTF-8.
//
// It waits for the first four bytes or the first line, whichever is shorter,
// so r may be a pipe whose writer awaits an answer to each line.
func NewReader(r io.Reader) (io.Reader, error) {
	head, r, err := peek(r)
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
	}
	if err != nil {
		return nil, packed.damaged(err)
	}
	if packed.method != "" {
		if head, r, err = peek(packed); err != nil {
			return nil, err
		}
	}
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		_, err := io.CopyN(io.Discard, r, int64(len("\ufeff")))
		return r, err
	}
	if order, ok := utf16Order(head); ok {
		return unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(r), nil
	}
	return r, nil
}

// peek returns the first bytes of r, and a reader that still has them.
func peek(r io.Reader) (head []byte, whole io.Reader, err error) {
	const enough = 4
	in := bufio.NewReader(r)
	for len(head) < enough && !bytes.Contains(head, []byte("\n")) {
		head, err = in.Peek(len(head) + 1)
		if errors.Is(err, io.EOF) {
			// A terminal reports its end only once, so r is not asked again.
			return head, bytes.NewReader(head), nil
		}
		if err != nil {
			return nil, nil, err
		}
	}
	head, err = in.Peek(min(in.Buffered(), enough))
	return bytes.Clone(head), in, err
}

// utf16Order knows UTF-16 by its mark, or by the zero halves of two Latin
// characters, which is how any JSON text begins.
func utf16Order(head []byte) (order unicode.Endianness, ok bool) {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.BigEndian, true
	case len(head) < 2:
		return order, false
	}
	var little, big = true, true
	for ; len(head) >= 2; head = head[2:] {
		little = little && isText(head[0]) && head[1] == 0
		big = big && head[0] == 0 && isText(head[1])
	}
	if big {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, little
}

func isText(c byte) bool { return c >= ' ' || c == '\t' || c == '\n' || c == '\r' }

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
