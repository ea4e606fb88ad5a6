package tokens

import "github.com/cespare/xxhash/v2"

const (
	rankBits = 18
	// noRank sorts after every rank, so a search for the lowest needs no special case.
	noRank = 1<<rankBits - 1
	// maxTokenLen lets the merge keep a length in a byte. The longest real token has 128.
	maxTokenLen = 255
	// golden spreads a word's bits by multiplication.
	golden = 0x9e3779b97f4a7c15
)

// vocab maps a token's bytes to its rank. It is a few flat arrays rather than
// a Go map: a fraction of the memory, and nothing for the collector to scan.
type vocab struct {
	text    string   // every token, in rank order
	offsets []uint32 // token r is text[offsets[r]:offsets[r+1]]
	// slots is an open-addressed table of tag<<rankBits | rank, 0 when empty.
	// The tag settles most misses without a read of text.
	slots []uint32
	// pairs holds the two-byte tokens, which every merge starts by looking up.
	pairs [1 << 16]uint32
}

func newVocab(text string, offsets []uint32) *vocab {
	tokens := uint32(len(offsets) - 1)
	size := uint32(1)
	for size <= 2*tokens {
		size *= 2
	}
	v := &vocab{text: text, offsets: offsets, slots: make([]uint32, size)}
	for i := range v.pairs {
		v.pairs[i] = noRank
	}
	for rank := range tokens {
		token := v.token(rank)
		if len(token) == 2 {
			v.pairs[pairIndex(token[0], token[1])] = rank
			continue
		}
		i, tag := hash(token)
		for v.slots[i&(size-1)] != 0 {
			i++
		}
		v.slots[i&(size-1)] = tag<<rankBits | rank
	}
	return v
}

func (v *vocab) token(rank uint32) string {
	return v.text[v.offsets[rank]:v.offsets[rank+1]]
}

// rank returns the rank of s, which is not empty, or noRank.
func (v *vocab) rank(s string) uint32 {
	if len(s) == 2 {
		return v.pairs[pairIndex(s[0], s[1])]
	}
	mask := uint32(len(v.slots) - 1)
	for i, tag := hash(s); ; i++ {
		slot := v.slots[i&mask]
		if slot == 0 {
			return noRank
		}
		if rank := slot & noRank; slot>>rankBits == tag && v.token(rank) == s {
			return rank
		}
	}
}

func pairIndex(a, b byte) uint16 { return uint16(a)<<8 | uint16(b) }

// hash returns where to start probing for s, and a tag that is never 0. It
// needs no seed: the table is fixed, so input cannot lengthen a probe sequence.
func hash(s string) (index, tag uint32) {
	var h uint64
	switch n := len(s); {
	case n < 4:
		h = uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16
	case n <= 8:
		h = uint64(load32(s)) | uint64(load32(s[n-4:]))<<32
	default:
		h = xxhash.Sum64String(s)
	}
	h = (h ^ h>>29 + uint64(len(s))<<56) * golden
	return uint32(h >> 44), uint32(h)>>rankBits | 1
}

func load32(s string) uint32 {
	_ = s[3] // one bounds check lets the compiler make this a single load
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}
