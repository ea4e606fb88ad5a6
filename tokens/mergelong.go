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
	// Indexed by the offset at which a part starts: its length, that of the part before it,
	// and the rank of its join with the next. Inside a part the rank is noRank.
	size, before []uint8
	ranks        []uint32
	// joins has only those that come before both their neighbours, as the next to be made must.
	// So it stays small in a run of one character.
	joins joinHeap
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
	s.reset(v, piece)
	parts := len(piece)
	for len(s.joins) > 0 {
		// Outdated joins stay in the heap.
		if next := s.joins.pop(); s.ranks[next.start()] == next.rank() {
			s.join(v, piece, next.start())
			parts--
		}
	}
	return parts
}

// reset makes each byte a part.
func (s *scratch) reset(v *vocab, piece string) {
	n := len(piece)
	s.size = slices.Grow(s.size[:0], n+1)[:n+1]
	s.before = slices.Grow(s.before[:0], n+1)[:n+1]
	s.ranks = slices.Grow(s.ranks[:0], n+1)[:n+1]
	for i := range s.size {
		s.size[i], s.before[i], s.ranks[i] = 1, 1, noRank
	}
	for i := range n - 1 {
		s.ranks[i] = v.pairs[pairIndex(piece[i], piece[i+1])]
	}
	for i := range n - 1 {
		s.offer(i)
	}
}

// join merges the part at start with the next.
func (s *scratch) join(v *vocab, piece string, start int) {
	middle := s.next(start)
	end := s.next(middle)
	s.size[start], s.before[end] = uint8(end-start), uint8(end-start)
	s.ranks[start], s.ranks[middle] = noRank, noRank
	if end < len(piece) {
		s.ranks[start] = v.rank(piece[start:s.next(end)])
	}
	// Two ranks change, and so may the standing of their neighbours.
	if start > 0 {
		previous := s.previous(start)
		s.ranks[previous] = v.rank(piece[previous:end])
		s.offer(previous)
		if previous > 0 {
			s.offer(s.previous(previous))
		}
	}
	s.offer(start)
	s.offer(end)
}

// offer queues the join at start, unless a neighbour's comes first.
func (s *scratch) offer(start int) {
	rank := s.ranks[start]
	if rank == noRank || s.ranks[s.next(start)] < rank || start > 0 && s.ranks[s.previous(start)] <= rank {
		return
	}
	s.joins.push(newJoin(rank, start))
}

func (s *scratch) next(start int) int     { return start + int(s.size[start]) }
func (s *scratch) previous(start int) int { return start - int(s.before[start]) }
