package dedup

import (
	"github.com/ibid/ibid/internal/text/jsonx"
	"github.com/ibid/ibid/internal/text/marker"
)

const (
	// IDDigits is the least length of a marker's id.
	IDDigits = marker.IDDigits
	// Gap is a line that nothing matches. Put it where a source was cut.
	Gap = marker.Cut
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
	// SourceStart and SourceEnd are the byte offsets of that text in the source as it was added, with
	// the source's own prefixes and escapes. If Above is set, they are in the block SourceBlock.
	SourceBlock, SourceStart, SourceEnd int
	// FirstLine is the first line number that the marker gives, or zero.
	FirstLine int
	// HasGutter says that the lines themselves begin with those numbers.
	HasGutter bool
	// Signed says that they are part of a diff.
	Signed bool
	// PrefixInDoubt says that the numbers or signs may be the file's own, as in a
	// table or a patch file.
	PrefixInDoubt bool
	// InLine says that it begins or ends inside a line.
	InLine bool

	description string
	isValue     bool
	introduces  bool
}

// Marker returns the text that replaces the reference, escaped for its place.
func (r Reference) Marker(id string) string {
	introduction := marker.NoIntroduction
	if r.introduces {
		introduction = marker.FoldIntroduction
	}
	text := marker.Format(id, r.description, introduction)
	if r.isValue {
		text = `"` + jsonx.Encode(text) + `"`
	}
	return jsonx.Escape(text, r.Escapes)
}

// Unescape turns a reference's text, as it stood in the result, into what its
// reader would have understood.
func Unescape(text string, escapes int) string { return jsonx.Unescape(text, escapes) }

// MarkerIDs returns the id of everything in text that looks like a marker.
func MarkerIDs(text string) []string { return marker.IDs(text) }

// Introduces reports whether text holds a marker that explains what markers are.
func Introduces(text string) bool { return marker.Introduces(text) }
