// Package jsonx reads JSON that others wrote, and says where its parts lie, so that
// one part can be replaced while every other byte stays as it was.
//
// [Parse] gives a document's tree. [Decode], [Encode] and [Offsets] relate the inside
// of a string literal to the text that it encodes: libraries decode, but give no offsets.
package jsonx

import (
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Space is the white space that JSON allows between tokens.
const Space = " \t\r\n"

// Lenient accepts what hosts and tools really write: bytes that are not UTF-8, half a
// surrogate pair, and a name that an object has twice.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// NewDecoder reads text with the [Lenient] options.
func NewDecoder(text string) *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(text), Lenient)
}

// NestedOver reports whether text opens more than limit arrays and objects within each
// other. It follows text only as far as it is JSON, so a log's unpaired brackets do not count.
func NestedOver(text string, limit int) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= limit {
		return false
	}
	// The stages need the tree in any case, and it answers for nearly every document.
	if document, ok := Parse(text); ok && !document.Root.Deep && limit >= maxTreeDepth {
		return false
	}
	decoder := NewDecoder(text)
	for {
		// Look ahead, since the decoder refuses to go beyond a depth of its own.
		next := decoder.PeekKind()
		if isContainer(next) && decoder.StackDepth() == limit {
			return true
		}
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
}

// Scalars yields the strings and numbers of a valid document in order, names included.
func Scalars(document string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		decoder := NewDecoder(document)
		for {
			kind := decoder.PeekKind()
			if kind != '"' && kind != '0' {
				if _, err := decoder.ReadToken(); err != nil {
					return
				}
				continue
			}
			raw, err := decoder.ReadValue()
			end := int(decoder.InputOffset())
			if err != nil || !yield(Node{Start: end - len(raw), End: end, Kind: kind}) {
				return
			}
		}
	}
}

// Literals yields the start and end of each string literal in text, with its quotes. It is
// for what a decoder would refuse, such as a document that was cut short or that holds NaN.
func Literals(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for end := 0; ; {
			skipped := strings.IndexByte(text[end:], '"')
			if skipped < 0 {
				return
			}
			start := end + skipped
			end = LiteralEnd(text, start)
			if end < 0 || !yield(start, end) {
				return
			}
		}
	}
}

// LiteralEnd returns the offset after the literal that opens at start, or -1 if it is not closed.
func LiteralEnd(text string, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return -1
}
