package dedup

import "github.com/ibid/ibid/internal/text/jsonx"

// origin says where a view's text stands in its source.
type origin struct {
	block int
	// outer is nil unless the text is a JSON string, which that view has at literal, between its quotes.
	outer   *view
	literal span
}

// originOf returns that of a string in v.
func (v *view) originOf(n jsonx.Node) origin {
	return origin{block: v.block, outer: v, literal: span{n.Start + 1, n.End - 1}}
}

// accept adds a reference to this part of a source's view.
func (f *folder) accept(reference Reference, v *view, part span) {
	for ; v.outer != nil; v = v.outer {
		offsets := jsonx.NewOffsets(v.outer.text[v.literal.start:v.literal.end])
		part.start = v.literal.start + offsets.Raw(part.start)
		part.end = v.literal.start + offsets.Raw(part.end)
	}
	reference.SourceBlock, reference.SourceStart, reference.SourceEnd = v.block, part.start, part.end
	f.found = append(f.found, reference)
}
