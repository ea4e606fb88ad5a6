package llm

import (
	"maps"
	"slices"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// Splice returns the body with the rewritten strings, and every other byte as it was. It returns
// nil if nothing changes. A rewrite that does not fit its message is left out.
func (r *Request) Splice(rewrites []Rewrite) []byte {
	literals := r.newLiterals(rewrites)
	if len(literals) == 0 {
		return nil
	}
	size := len(r.Body)
	for span, literal := range literals {
		size += len(literal) - (span.End - span.Start)
	}
	spliced := make([]byte, 0, size)
	copied := 0
	for _, span := range slices.SortedFunc(maps.Keys(literals), func(a, b Span) int { return a.Start - b.Start }) {
		spliced = append(spliced, r.Body[copied:span.Start]...)
		spliced = append(spliced, literals[span]...)
		copied = span.End
	}
	return append(spliced, r.Body[copied:]...)
}

// newLiterals returns the JSON string that takes the place of each block that changes.
func (r *Request) newLiterals(rewrites []Rewrite) map[Span]string {
	literals := map[Span]string{}
	for _, rewrite := range rewrites {
		if rewrite.Index < 0 || rewrite.Index >= len(r.Strings) {
			continue
		}
		spans := r.Strings[rewrite.Index]
		if len(spans) != len(rewrite.Blocks) {
			continue
		}
		for i, block := range rewrite.Blocks {
			if block != r.Messages[rewrite.Index].Blocks[i] {
				literals[spans[i]] = `"` + jsonx.Encode(block) + `"`
			}
		}
	}
	return literals
}
