package dedup

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// A quote is lengthened from minQuote to maxQuote bytes until it leads to one place.
	minQuote, maxQuote = 12, 64
	// Words say something from a weight of ten letters and digits, or of eight characters in a
	// script without spaces. "Output:" does not.
	letterWeight, unspacedWeight = 4, 5
	tellingWeight                = 10 * letterWeight
	// longestQuotedWord is where a quote gives up waiting for a word to end.
	longestQuotedWord = 32
	// unspacedWordBytes is how long it waits in a script without spaces, where only a phrase's end is a sure edge.
	unspacedWordBytes = 12
)

// opening returns at least size bytes from the start of text, in whole words that say something.
func opening(text string, size int) string {
	weight, previous, overdue := 0, ' ', 0
	for at, r := range text {
		if at >= size && (weight >= tellingWeight || at >= maxQuote) {
			if mayCutQuote(previous, r, overdue) {
				return strings.TrimRightFunc(text[:at], unicode.IsSpace)
			}
			overdue += utf8.RuneLen(r)
		}
		weight += weightOf(r)
		previous = r
	}
	return text
}

// closing returns the last words of text, as many as stand nowhere before in it.
func closing(text string) string {
	weight, next, overdue := 0, ' ', 0
	for at := len(text); at > 0; {
		r, width := utf8.DecodeLastRuneInString(text[:at])
		size := len(text) - at
		if size >= minQuote && (weight >= tellingWeight || size >= maxQuote) {
			words := strings.TrimSpace(text[at:])
			switch {
			case !mayCutQuote(r, next, overdue):
				overdue += width
			case size >= maxQuote || !strings.Contains(text[:at], words):
				return words
			default:
				overdue = 0
			}
		}
		weight += weightOf(r)
		next = r
		at -= width
	}
	return text
}

// mayCutQuote reports whether a quote may stop between two characters, so many bytes after it
// could have. It prefers white space, then the edge of a word, and at last any place.
func mayCutQuote(before, after rune, overdue int) bool {
	switch {
	case before == '\\' || unicode.IsMark(after):
		return overdue >= 2*longestQuotedWord
	case unicode.IsSpace(before) || unicode.IsSpace(after):
		return true
	case isUnspaced(before):
		return !unicode.IsLetter(before) || !unicode.IsLetter(after) || overdue >= unspacedWordBytes
	case isWordRune(before) && (after == '(' || after == ','):
		return true
	case isWordRune(before) != isWordRune(after):
		return overdue >= longestQuotedWord/4
	}
	return overdue >= longestQuotedWord
}

// weightOf is how much a character helps to know a text by.
func weightOf(r rune) int {
	switch {
	case isUnspaced(r):
		return unspacedWeight
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		return letterWeight
	}
	return 0
}

func hasWeight(line string, least int) bool {
	for _, r := range line[:min(len(line), maxQuote)] {
		least -= weightOf(r)
		if least <= 0 {
			return true
		}
	}
	return false
}

// telling reports whether line begins with words that say something.
func telling(line string) bool { return hasWeight(strings.TrimSpace(line), tellingWeight) }

// quotable reports whether line has at least a word to be known by.
func quotable(line string) bool { return hasWeight(strings.TrimSpace(line), 2*letterWeight) }

// opensWith reports whether text begins with these words, with any white space between
// them. That is all that a quote shows.
func opensWith(text string, words []string) bool {
	for i, word := range words {
		unspaced := strings.TrimLeftFunc(text, unicode.IsSpace)
		rest, found := strings.CutPrefix(unspaced, word)
		if !found || i > 0 && len(unspaced) == len(text) {
			return false
		}
		text = rest
	}
	return true
}

// inQuotes puts words in quotes, fit for a marker.
func inQuotes(words string) string { return `"` + OneLine(words) + `"` }

// OneLine makes text safe inside a marker: runs of white space become one space,
// and control and direction codes are spelled out.
func OneLine(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
