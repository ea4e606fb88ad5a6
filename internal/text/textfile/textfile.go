// Package textfile turns the bytes of a file into text, where the file is opened.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headBytes is enough to tell an encoding or a compression by.
const headBytes = 4

// NewReader returns the text of r as UTF-8. It drops a byte order mark, and decodes
// UTF-16 if it has one. Other bytes pass unchanged, since tools print invalid UTF-8.
// UTF-32, and UTF-16 without a mark, are errors.
//
// It waits for no more than the first line, so r may be a pipe whose writer awaits
// an answer to each line.
func NewReader(r io.Reader) (io.Reader, error) {
	head, r, err := Peek(r)
	if err != nil {
		return nil, err
	}
	if name := refusedEncoding(head); name != "" {
		return nil, fmt.Errorf("the text seems to be %s, which is not read; save it as UTF-8", name)
	}
	// BOMOverride would wait for a third byte, and a line this short has no mark.
	if bytes.Contains(head[:min(len(head), 2)], []byte("\n")) {
		return r, nil
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

// ReadFile is os.ReadFile for text, which it decodes as NewReader does.
func ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return io.ReadAll(text)
}

// Peek returns the first four bytes of r, and a reader that still has them.
// It does not wait for bytes beyond the first line.
func Peek(r io.Reader) (head []byte, whole io.Reader, err error) {
	in := bufio.NewReader(r)
	for len(head) < headBytes && !bytes.Contains(head, []byte("\n")) {
		head, err = in.Peek(len(head) + 1)
		if errors.Is(err, io.EOF) {
			// A terminal reports its end only once, so r is not asked again.
			return head, bytes.NewReader(head), nil
		}
		if err != nil {
			return nil, nil, err
		}
	}
	head, err = in.Peek(min(in.Buffered(), headBytes))
	return bytes.Clone(head), in, err
}

// refusedEncoding names the encoding of a file that begins with head, if it is one
// that would be misread. Without a mark, the zeros around ASCII characters give it away.
func refusedEncoding(head []byte) string {
	shape := bytes.Clone(head)
	for i, c := range shape {
		if ' ' <= c && c <= '~' || strings.IndexByte("\t\r\n", c) >= 0 {
			shape[i] = 'a'
		}
	}
	switch string(shape) {
	case "\xff\xfe\x00\x00", "\x00\x00\xfe\xff", "a\x00\x00\x00", "\x00\x00\x00a":
		return "UTF-32"
	case "a\x00a\x00", "\x00a\x00a":
		return "UTF-16 without a byte order mark"
	}
	return ""
}
