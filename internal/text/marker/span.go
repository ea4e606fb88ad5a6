package marker

// Span is a part of a result, and the marker that stands in its place. A fold, a gap
// that lean leaves and a note, which replaces nothing, are all spans.
type Span struct {
	// ID leads back to the text. A note has none.
	ID string
	// Marker is as it stands in the output, so escaped if it is inside JSON.
	Marker string
	// Block is the index of the text block, and Start and End are byte offsets in it.
	Block, Start, End int
	// Escapes counts the JSON strings that the span lies within.
	Escapes int

	// FirstLine is the first line number that the marker gives, or zero.
	FirstLine int
	// HasGutter says that the lines begin with those numbers, and Signed with a diff's signs.
	HasGutter, Signed bool
	// PrefixInDoubt says that it is unsure which part of the lines a file has.
	PrefixInDoubt bool
	// InLine says that the span begins or ends inside a line.
	InLine bool

	// Source is the number of the item that has a fold's text, unless Above says that
	// the result itself has it.
	Source uint64
	Above  bool
	// SourceStart and SourceEnd are that text's byte offsets in the item as it was delivered,
	// or else in the block SourceBlock.
	SourceBlock, SourceStart, SourceEnd int
}
