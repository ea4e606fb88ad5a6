package dedup

import (
	"iter"
	"strings"

	"github.com/ibid/ibid/internal/text/jsonx"
)

const (
	// IDDigits is the least length of a marker's id.
	IDDigits = 12
	// Gap is a line that nothing matches. Put it where a source was cut.
	Gap = markerPrefix + placeholderID + ": cut]"

	markerPrefix  = "[ibid "
	placeholderID = "000000000000"
	introduction  = ". The file or output is intact, only this view skips the repeat. " +
		"To get the text, pass the id to the ibid_expand tool or run: ibid expand "
)

// Reference is a part of a result that a marker can replace.
type Reference struct {
	// Block is the index of the text that holds it.
	Block int
	// Start and End are its byte offsets in that text.
	Start, End int
	// Escapes counts the JSON strings that it lies within.
	Escapes int
	// Source has the same text, unless Above says that the result itself does.
	Source SourceID
	Above  bool
	// FirstLine is the first line number that the marker gives, or zero.
	FirstLine int
	// HasGutter says that the lines themselves begin with those numbers.
	HasGutter bool
	// Signed says that they are part of a diff.
	Signed bool
	// PrefixInDoubt says that the numbers or signs may be the file's own, as in a
	// table or a patch file.
	PrefixInDoubt bool

	description string
	isValue     bool
	introduces  bool
}

// Marker returns the text that replaces the reference, escaped for its place.
func (r Reference) Marker(id string) string {
	marker := markerPrefix + id + ": " + r.description
	if r.introduces {
		marker += introduction + id
	}
	marker += "]"
	if r.isValue {
		marker = `"` + jsonx.Encode(marker) + `"`
	}
	return escape(marker, r.Escapes)
}

func escape(text string, escapes int) string {
	for range escapes {
		text = jsonx.Encode(text)
	}
	return text
}

// Unescape turns a reference's text, as it stood in the result, into what its
// reader would have understood.
func Unescape(text string, escapes int) string {
	for range escapes {
		text, _ = jsonx.Decode(text)
	}
	return text
}

// MarkerIDs returns the id of everything in text that looks like a marker.
func MarkerIDs(text string) []string {
	var ids []string
	for at := range occurrences(text, markerPrefix) {
		if id := markerID(text[at:]); id != "" {
			ids = append(ids, strings.Clone(id))
		}
	}
	return ids
}

// Introduces reports whether text holds a marker that explains what markers are.
func Introduces(text string) bool {
	for at := range occurrences(text, introduction) {
		if rest := text[at+len(introduction):]; rest != "" && isDigit(rest[0]) {
			return true
		}
	}
	return false
}

func markerID(s string) string {
	s = strings.TrimPrefix(s, markerPrefix)
	digits := 0
	for digits < len(s) && isDigit(s[digits]) {
		digits++
	}
	if digits < IDDigits {
		return ""
	}
	return s[:digits]
}

func occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(word) {
			next := strings.Index(text[at:], word)
			if next < 0 {
				return
			}
			if at += next; !yield(at) {
				return
			}
		}
	}
}
