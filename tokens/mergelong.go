package tokens

import (
	"slices"
	"sync"
)

// maxPooledPiece keeps one huge run from pinning its working memory.
const maxPooledPiece = 64 << 10

var scratchPool sync.Pool // of *scratch

// scratch is the working memory of one long merge.
type scratch struct {
	// Indexed by offset: the length of the part that starts there (0 inside a
	// part), and of the part before it.
	size, before []uint8
	joins        joinHeap
}

// mergeLong gives the same result as mergeShort in O(n log n) time.
func (v *vocab) mergeLong(piece string) int {
	s, _ := scratchPool.Get().(*scratch)
	if s == nil {
		s = new(scratch)
	}
	parts := s.merge(v, piece)
	if len(piece) <= maxPooledPiece {
		scratchPool.Put(s)
	}
	return parts
}

func (s *scratch) merge(v *vocab, piece string) int {
	n := len(piece)
	s.size = slices.Grow(s.size[:0], n+1)[:n+1]
	s.before = slices.Grow(s.before[:0], n+1)[:n+1]
	// A run of one character peaks at half as many joins again as bytes.
	s.joins = slices.Grow(s.joins[:0], n+n/2)
	size, before := s.size, s.before
	for i := range size {
		size[i], before[i] = 1, 1
	}
	offer := func(start, end int) {
		if rank := v.rank(piece[start:end]); rank != noRank {
			s.joins.push(newJoin(rank, start, end))
		}
	}
	for i := range n - 1 {
		offer(i, i+2)
	}
	parts := n
	for len(s.joins) > 0 {
		start, end := s.joins.pop().span()
		// Outdated joins stay in the heap. One is current if two parts still fill its span.
		middle := start + int(size[start])
		if middle == start || middle >= end || middle+int(size[middle]) != end {
			continue
		}
		size[start], size[middle], before[end] = uint8(end-start), 0, uint8(end-start)
		parts--
		if start > 0 {
			offer(start-int(before[start]), end)
		}
		if end < n {
			offer(start, end+int(size[end]))
		}
	}
	return parts
}
