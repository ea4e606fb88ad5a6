package pipeline

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/ibid/ibid/internal/pipeline/stored"
	"github.com/ibid/ibid/internal/text/marker"
)

// blocks are a result's text blocks. A span's offsets count within one block. The store
// has the blocks joined by newlines and counts within that, and only this type converts.
type blocks []string

const blockSeparator = "\n"

func (b blocks) joined() string { return strings.Join(b, blockSeparator) }

// starts returns where each block begins in the joined text.
func (b blocks) starts() []int {
	starts := make([]int, len(b))
	for i := 1; i < len(b); i++ {
		starts[i] = starts[i-1] + len(b[i-1]) + len(blockSeparator)
	}
	return starts
}

func (b blocks) sizes() []uint32 {
	sizes := make([]uint32, len(b))
	for i, text := range b {
		sizes[i] = uint32(len(text))
	}
	return sizes
}

// splitBlocks undoes joined, given the sizes.
func splitBlocks(joined string, sizes []uint32) blocks {
	split := make(blocks, len(sizes))
	for i, size := range sizes {
		split[i] = joined[:size]
		joined = strings.TrimPrefix(joined[size:], blockSeparator)
	}
	return split
}

// digest tells apart results whose joined text is the same.
func (b blocks) digest() []byte {
	hash := sha256.New()
	for _, text := range b {
		hash.Write(binary.AppendUvarint(nil, uint64(len(text))))
		hash.Write([]byte(text))
	}
	return shortDigest(hash.Sum(nil))
}

// with returns the blocks with each span's marker in its place. Spans come in order.
func (b blocks) with(spans []marker.Span) blocks {
	if len(spans) == 0 {
		return b
	}
	replaced := make(blocks, len(b))
	for i, text := range b {
		var out strings.Builder
		done := 0
		for _, span := range spans {
			if span.Block == i && span.Start >= done {
				out.WriteString(text[done:span.Start])
				out.WriteString(span.Marker)
				done = span.End
			}
		}
		out.WriteString(text[done:])
		replaced[i] = out.String()
	}
	return replaced
}

// foldsOf returns spans as a record has them.
func (b blocks) foldsOf(spans ...marker.Span) []*stored.Fold {
	var folds []*stored.Fold
	starts := b.starts()
	for _, span := range spans {
		start := starts[span.Block]
		folds = append(folds, &stored.Fold{
			Id: span.ID, Marker: []byte(span.Marker), Start: uint32(start + span.Start), End: uint32(start + span.End),
		})
	}
	return folds
}

// spansOf undoes foldsOf. It leaves out a fold that is nil, or lies in no block.
func (b blocks) spansOf(folds ...*stored.Fold) []marker.Span {
	var spans []marker.Span
	for i, start := range b.starts() {
		for _, fold := range folds {
			from, to := int(fold.GetStart())-start, int(fold.GetEnd())-start
			if fold != nil && from >= 0 && to <= len(b[i]) {
				spans = append(spans, marker.Span{ID: fold.Id, Marker: string(fold.Marker), Block: i, Start: from, End: to})
			}
		}
	}
	return spans
}

// asReplied returns the blocks that dedup got with a reply's markers and note put in.
func (b blocks) asReplied(reply *stored.Reply) blocks {
	return b.with(append(b.spansOf(reply.GetFolds()...), b.spansOf(reply.GetNote())...))
}
