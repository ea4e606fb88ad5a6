package tokens

// maxShortPiece is the longest piece merged by rescanning, which is quadratic
// but beats a heap at this size and fits on the stack.
const maxShortPiece = 64

// count returns the number of tokens in one piece. Byte-pair encoding starts
// from single bytes and keeps joining the two neighbours that form the token
// of lowest rank, leftmost first, until no two form a token.
func (v *vocab) count(piece string) int {
	switch n := len(piece); {
	case n == 1, n <= maxTokenLen && v.rank(piece) != noRank:
		return 1
	case n <= 2:
		return n
	case n <= maxShortPiece:
		return v.mergeShort(piece)
	}
	return v.mergeLong(piece)
}

func (v *vocab) mergeShort(piece string) int {
	// All three are indexed by the offset at which a part starts.
	var (
		next, prev [maxShortPiece + 1]uint8
		// joins holds rank<<8 | offset for a part joined to the next, so that
		// a branch-free minimum finds the lowest rank, leftmost first.
		joins [maxShortPiece]uint32
	)
	const none = noRank << 8
	n := uint8(len(piece))
	for i := range n {
		next[i], prev[i+1] = i+1, i
	}
	for i := range n - 1 {
		joins[i] = v.pairs[pairIndex(piece[i], piece[i+1])]<<8 | uint32(i)
	}
	for parts := len(piece); ; parts-- {
		best := uint32(none)
		for _, join := range joins[:n-1] {
			best = min(best, join)
		}
		if best == none {
			return parts
		}
		start := uint8(best)
		end := next[next[start]]
		joins[start], joins[next[start]] = none, none
		next[start], prev[end] = end, start
		if end < n {
			joins[start] = v.rank(piece[start:next[end]])<<8 | uint32(start)
		}
		if start > 0 {
			before := prev[start]
			joins[before] = v.rank(piece[before:end])<<8 | uint32(before)
		}
	}
}
