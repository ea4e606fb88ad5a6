package llm

import (
	"maps"
	"slices"

	"github.com/ibid/ibid/internal/text/jsonx"
)

// Splice returns the body with the rewritten strings, and every other byte as it was. It returns
// nil if nothing changes. A rewrite that does not fit its message is left out.
func (r *Request) Splice(rewrites []Rewrite) []byte {
	texts := r.newTexts(rewrites)
	if len(texts) == 0 {
		return nil
	}
	spliced := make([]byte, 0, len(r.Body))
	copied := 0
	for _, span := range slices.SortedFunc(maps.Keys(texts), func(a, b Span) int { return a.Start - b.Start }) {
		// The quotes stay.
		spliced = append(spliced, r.Body[copied:span.Start+1]...)
		spliced = jsonx.AppendEncoded(spliced, texts[span])
		copied = span.End - 1
	}
	return append(spliced, r.Body[copied:]...)
}

// newTexts returns the text that takes the place of each block that changes.
func (r *Request) newTexts(rewrites []Rewrite) map[Span]string {
	texts := map[Span]string{}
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
				texts[spans[i]] = block
			}
		}
	}
	return texts
}
