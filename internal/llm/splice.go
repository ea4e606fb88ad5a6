package llm

import (
	"bytes"
	"slices"

	"github.com/ibid/ibid/internal/text/jsonx"
)

const jsonSpace = " \t\r\n"

// edit puts text in the place of a part of a body.
type edit struct {
	Span
	text string
	// isString means that the text belongs between the quotes of a JSON string.
	isString bool
}

// Splice returns the body with the rewritten strings and the batch, which may be nil, and every
// other byte as it was. It returns nil if nothing changes. A rewrite that does not fit its message is left out.
func (r *Request) Splice(rewrites []Rewrite, batch *Batch) []byte {
	edits := r.newTexts(batch.Over(rewrites))
	for _, thought := range r.Thoughts {
		if batch.Voids(thought.MessagesBefore) {
			edits = append(edits, edit{Span: thought.Span, text: thought.Without})
		}
	}
	if len(edits) == 0 {
		return nil
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return a.Start - b.Start })
	spliced := make([]byte, 0, len(r.Body))
	copied := 0
	for _, e := range slices.CompactFunc(edits, func(a, b edit) bool { return a.Span == b.Span }) {
		spliced = append(spliced, r.Body[copied:e.Start]...)
		copied = e.End
		switch {
		case e.isString:
			spliced = append(jsonx.AppendEncoded(append(spliced, '"'), e.text), '"')
		case e.text != "":
			spliced = append(spliced, e.text...)
		default:
			var skipped int
			spliced, skipped = dropComma(spliced, r.Body[copied:])
			copied += skipped
		}
	}
	return append(spliced, r.Body[copied:]...)
}

// dropComma closes the gap that an element has left in its list. It takes the comma before the
// gap or, at the list's start, says how many bytes to skip after it.
func dropComma(before, after []byte) (shortened []byte, skipped int) {
	if rest, found := bytes.CutSuffix(bytes.TrimRight(before, jsonSpace), []byte(",")); found {
		return rest, 0
	}
	if rest, found := bytes.CutPrefix(bytes.TrimLeft(after, jsonSpace), []byte(",")); found {
		return before, len(after) - len(rest)
	}
	return before, 0
}

// newTexts has an edit for each block that changes.
func (r *Request) newTexts(rewrites []Rewrite) (edits []edit) {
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
				edits = append(edits, edit{Span: spans[i], text: block, isString: true})
			}
		}
	}
	return edits
}
