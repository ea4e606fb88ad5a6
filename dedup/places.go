package dedup

import (
	"iter"
	"slices"
	"strings"
)

// This file finds the places, anywhere in a line, that a marker's quote would lead a reader to.

// uniqueOpening returns the first words of text, as many as fit no other text in these views.
func uniqueOpening(text string, maxSize int, views ...*view) (quote string, ok bool) {
	for size := minQuote; size <= maxSize && len(quote) < len(text); size = max(size, len(quote)) + minQuote/2 {
		quote = opening(text, size)
		if len(OneLine(quote)) >= minQuote && leadsOnlyTo(text, quote, views...) {
			return quote, true
		}
	}
	return "", false
}

// leadsOnlyTo reports whether text stands at every place in these views that a quote of words fits.
func leadsOnlyTo(text, words string, views ...*view) bool {
	return !slices.ContainsFunc(views, func(v *view) bool {
		compared := 0
		for at := range v.placesOpeningWith(words) {
			// Copies that overlap are not compared: that would be quadratic in a flood.
			if at < compared {
				return true
			}
			same := commonPrefix(text, v.text[at:])
			compared = at + same
			// A JSON string has a view of its own, where the comparison goes on past its escapes.
			atEscape := v.holdsJSON && len(views) > 1 && strings.HasPrefix(v.text[compared:], `\`)
			if same < len(text) && !atEscape {
				return true
			}
		}
		return false
	})
}

// placesOpeningWith yields each offset in view of a reader that a quote of words fits.
func (v *view) placesOpeningWith(words string) iter.Seq[int] {
	quote := strings.Fields(words)
	end := len(v.text)
	if v.reached > 0 {
		end = v.reached
	}
	return func(yield func(int) bool) {
		for at := range occurrences(v.text[:end], quote[0]) {
			isHidden := len(v.holes.touching(span{at, at + 1})) > 0
			if !isHidden && opensWith(v.text[at:], quote) && !yield(at) {
				return
			}
		}
	}
}

// placesBefore counts those before this offset that a quote of words fits.
func (v *view) placesBefore(offset int, words string) (count int) {
	for at := range v.placesOpeningWith(words) {
		if at >= offset {
			break
		}
		count++
	}
	return count
}

// rankIn counts the places in v's source that words fit, up to this offset of v.
func rankIn(v *view, offset int, words string) int {
	rank := 1 + v.placesBefore(offset, words)
	for _, other := range v.source.views[:slices.Index(v.source.views, v)] {
		// Each string of a document has a view of its own, and must not count twice.
		if !other.holdsJSON {
			rank += other.placesBefore(len(other.text), words)
		}
	}
	return rank
}
