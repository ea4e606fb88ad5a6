package tokens

const (
	// maxRecentPiece leaves an entry two of its sixteen bytes, for a length and a count.
	maxRecentPiece = 14
	recentBits     = 13
	// maxRecents is how many callers at once get a cache. Others count without.
	maxRecents = 4
)

// recent remembers the counts of short pieces. A lookup in the vocabulary reads three
// places in several megabytes, and this reads one in 128 KB. An entry holds the whole
// piece, so a hit is exact.
type recent [1 << recentBits]struct{ low, high uint64 }

// count returns the tokens in the first n bytes of text, which has at least 16.
func (r *recent) count(v *vocab, text string, n int) int {
	low, high := load64(text), load64(text[8:])
	if n < 8 {
		low &= 1<<(8*n) - 1
	}
	high = high&(1<<(8*max(n-8, 0))-1) | uint64(n)<<48
	entry := &r[(low^high<<3^high>>32)*golden>>(64-recentBits)]
	if entry.low != low || entry.high<<8>>8 != high {
		entry.low, entry.high = low, high|uint64(v.count(text[:n]))<<56
	}
	return int(entry.high >> 56)
}

func load64(s string) uint64 { return uint64(load32(s)) | uint64(load32(s[4:]))<<32 }
