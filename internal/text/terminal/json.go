package terminal

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// JSON escapes what JSON lets stand in a string though it could drive a terminal
// or reorder a line. The document decodes to the same values.
func JSON(document []byte) []byte {
	out := make([]byte, 0, len(document))
	for len(document) > 0 {
		r, size := utf8.DecodeRune(document)
		// Lower controls are escaped already, or are white space between values.
		if r > ' ' && drives(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = append(out, document[:size]...)
		}
		document = document[size:]
	}
	return out
}

func drives(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// JSONWriter applies JSON to each write, which must be a whole document, if w is a
// terminal. A program that reads w gets the bytes as they are.
func JSONWriter(w io.Writer) io.Writer {
	if Is(w) {
		return jsonWriter{w}
	}
	return w
}

type jsonWriter struct{ to io.Writer }

func (w jsonWriter) Write(document []byte) (int, error) {
	if _, err := w.to.Write(JSON(document)); err != nil {
		return 0, err
	}
	return len(document), nil
}
