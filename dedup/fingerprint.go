package dedup

import (
	"iter"
	"math"

	"github.com/cespare/xxhash/v2"
)

// A repeat inside a line has no line's start to be looked up by. So a rolling hash runs along
// each long line, and the places where it happens to be small are indexed. Those depend only
// on the text around them, and are the same in every copy of it.
const (
	// windowBytes is how far back the hash reaches, since each byte is shifted out after so many steps.
	windowBytes = 32
	// With one fingerprint in about so many bytes, a repeat that can pay for its marker has
	// none about once in a thousand times.
	fingerprintEvery = 40
	// minFingerprintGap bounds the fingerprints of a text that repeats one short pattern.
	minFingerprintGap = 16
	// longLine is the length from which a line gets fingerprints. Most of a repeat in shorter
	// lines is whole lines, and is found as such.
	longLine = 96
)

var gears = func() (gears [256]uint32) {
	for c := range gears {
		gears[c] = uint32(xxhash.Sum64([]byte{byte(c)}))
	}
	return gears
}()

// fingerprints yields those of line i, each with the offset in the view at which its window ends.
func (v *view) fingerprints(i int) iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		start, end := int(v.lines[i].start), int(v.lines[i].end)
		if end-start < longLine {
			return
		}
		var hash uint32
		next := start + windowBytes
		for at := start; at < end; at++ {
			hash = hash<<1 + gears[v.text[at]]
			if hash >= math.MaxUint32/fingerprintEvery || at < next {
				continue
			}
			if !yield(at+1, hash) {
				return
			}
			next = at + minFingerprintGap
		}
	}
}

func (x *Index) postFingerprints(v *view, i int) {
	for at, hash := range v.fingerprints(i) {
		x.fingerprints.add(hash, v, at)
	}
}
