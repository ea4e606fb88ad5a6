package dedup

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A search hit is a passage with a label before or after it: an id, a path or a score. The label
// often repeats along with the passage, and must stay visible. It is known, in any layout, as what
// is not prose at either end of a repeat that is.
const (
	// labelReach is how far from an end a label is sought, and maxLabelLines the same in whole lines.
	labelReach    = 200
	maxLabelLines = 4
	// proseWords is how many plain words in a row make prose.
	proseWords = 4
)

// proseIn yields the parts of text that are plain words in a row.
func proseIn(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		start, words, previous := 0, 0, ' '
		for at, r := range text + "\x00" {
			switch {
			case isUnspaced(r), unicode.IsLetter(r) && previous == ' ':
				words++
			case unicode.IsLetter(r) || unicode.IsMark(r) || strings.ContainsRune(" ,.'’-?!", r):
			default:
				if words >= proseWords && !yield(span{start, at}) {
					return
				}
				start, words = at+utf8.RuneLen(r), 0
			}
			previous = r
		}
	}
}

// isProse judges by a sample.
func isProse(text string) bool {
	const sample = 2 << 10
	text = text[:min(len(text), sample)]
	size := 0
	for part := range proseIn(text) {
		size += part.len()
	}
	return 2*size >= len(text)
}

// holdsLabel reports whether text has a word that could be an id, a path or a score.
func holdsLabel(text string) bool {
	const shortestID = 3
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimFunc(word, func(r rune) bool { return !isWordRune(r) })
		if len(word) >= shortestID && strings.ContainsAny(word, "0123456789/_.") {
			return true
		}
	}
	return false
}

// withoutLabels returns s less any label at its ends.
func withoutLabels(text string, s span) span {
	head := text[s.start:min(s.start+labelReach, s.end)]
	for first := range proseIn(head) {
		// The prose may begin with the end of a path, as in "docs/setup.md Run the".
		firstWord, _, _ := strings.Cut(head[first.start:first.end], " ")
		if first.start == 0 && holdsLabel(firstWord) {
			first.start = len(firstWord)
		}
		if holdsLabel(head[:first.start]) {
			s.start += first.start
		}
		break
	}
	tailAt := max(s.end-labelReach, s.start)
	end := s.end
	for part := range proseIn(text[tailAt:s.end]) {
		end = tailAt + part.end
	}
	if holdsLabel(text[end:s.end]) {
		s.end = end
	}
	return s
}

// leaveLabels takes short lines with a label off both ends of a run of prose.
func (r *run) leaveLabels() {
	s := r.span()
	if r.targetBare || !isProse(r.target.text[s.start:s.end]) {
		return
	}
	head := r.labelLines(func(n int) int { return r.targetAt + n })
	r.skip(head)
	r.length -= r.labelLines(func(n int) int { return r.targetAt + r.length - 1 - n })
}

// labelLines returns how many lines, from one end of the run, reach to the last label before
// the passage. nth gives the index of each.
func (r *run) labelLines(nth func(int) int) (count int) {
	for n := range min(maxLabelLines, r.length) {
		line := r.target.body(nth(n), false)
		if len(line) >= longLine {
			break
		}
		if holdsLabel(line) && !isProse(line) {
			count = n + 1
		}
	}
	return count
}
