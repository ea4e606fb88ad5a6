package dedup

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

const (
	// A quote is lengthened from minQuote to maxQuote bytes until it leads to one place.
	minQuote, maxQuote = 16, 64
	// minQuoteRunes is how many visible characters a quote has at least.
	minQuoteRunes = 8
	// maxSkippedLines is how many lines a run gives up in search of a clear start.
	maxSkippedLines = 3
)

var signWords = map[byte]string{'+': "added ", '-': "removed ", ' ': "context "}

func describe(extent, name, start string) string {
	return extent + " as " + name + ", from " + start
}

// settleRun trims r to start on a line that can be told from all others in the
// source, and returns the words for that start.
func settleRun(r *run) (start string, ok bool) {
	r.leaveHeading()
	for r.length > 0 && !quotable(r.source.body(r.sourceAt, true)) {
		r.advance()
	}
	for r.length > 0 && r.target.body(r.targetAt+r.length-1, false) == "" {
		r.length--
	}
	if r.length == 0 {
		return "", false
	}
	return startOfRun(r), true
}

// extentOfRun gives back the prefix that the marker drops. number is the first
// line's, or zero.
func extentOfRun(r *run, number int) string {
	sign, path := "", ""
	if r.targetBare {
		sign = signWords[r.target.lines[r.targetAt].sign]
		path = r.target.path(r.targetAt)
		if path != "" {
			path = OneLine(path) + " "
		}
	}
	switch {
	case number == 0:
		return count(r.length, sign+"line")
	case r.length == 1:
		return fmt.Sprintf("%s%sline %d", path, sign, number)
	}
	return fmt.Sprintf("%s%slines %d-%d", path, sign, number, number+r.length-1)
}

// startOfRun says where in its source the run starts, in a way that fits no
// other place there.
func startOfRun(r *run) string {
	for moved := *r; moved.length > 0 && moved.targetAt <= r.targetAt+maxSkippedLines; moved.advance() {
		text := strings.TrimSpace(moved.firstLine())
		if !quotable(text) {
			continue
		}
		shared := moved.sharedWithRivals(text)
		number := moved.source.lines[moved.sourceAt].gutter.number
		if number != 0 && shared > 0 && moved.numberIsUnique() {
			*r = moved
			if number == r.target.lines[r.targetAt].gutter.number && r.numbered() {
				return inQuotes(opening(text, minQuote))
			}
			return fmt.Sprintf("its line %d %s", number, inQuotes(opening(text, minQuote)))
		}
		if shared < min(len(text), maxQuote) {
			*r = moved
			return inQuotes(opening(text, max(minQuote, shared+1)))
		}
	}
	words := opening(strings.TrimSpace(r.firstLine()), minQuote)
	return fmt.Sprintf("the %s %s", humanize.Ordinal(r.rank(words)), inQuotes(words))
}

// firstLine is the run's first line without the prefix that both sides agree is one.
func (r *run) firstLine() string {
	return r.target.body(r.targetAt, r.targetBare || !r.sourceBare && r.source.hasPrefix(r.sourceAt))
}

// linesOpeningWith yields the source's lines that a quote of words would fit.
func (r *run) linesOpeningWith(words string, yield func(v *view, i int, text string) bool) {
	quote := strings.Fields(words)
	for _, v := range r.source.source.views {
		if len(quote) == 0 || !strings.Contains(v.text, quote[0]) {
			continue
		}
		for i := range v.shown {
			text := strings.TrimSpace(v.body(i, true))
			if !opensWith(text, quote) && v.lines[i].gutter.width != 0 {
				// The quote may show a number that is a gutter here, and data in the result.
				text = strings.TrimSpace(v.body(i, false))
			}
			if opensWith(text, quote) && !v.lines[i].folded && !yield(v, i, text) {
				return
			}
		}
	}
}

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

// placesOpeningWith yields each offset in text that a quote of words would fit.
func placesOpeningWith(text, words string) iter.Seq[int] {
	quote := strings.Fields(words)
	return func(yield func(int) bool) {
		for at := range occurrences(text, quote[0]) {
			if opensWith(text[at:], quote) && !yield(at) {
				return
			}
		}
	}
}

// sharedWithRivals returns how many bytes of text, the run's first line, fail to
// tell it from the source's lines that open alike and lead to other text. It is
// zero if there are none.
func (r *run) sharedWithRivals(text string) int {
	shared, compared := 0, 0
	var last *view
	r.linesOpeningWith(opening(text, minQuote), func(v *view, i int, other string) bool {
		if v == r.source && i == r.sourceAt {
			return true
		}
		// Copies that overlap are not compared: that would be quadratic in a flood.
		if v != last || i >= compared {
			same := r.linesAlsoAt(v, i)
			last, compared = v, i+same
			if same == r.length {
				return true
			}
		}
		shared = max(shared, 1, sharedOpening(text, other))
		return shared < min(len(text), maxQuote)
	})
	return shared
}

// linesAlsoAt counts the run's first lines that v also has from its line i.
func (r *run) linesAlsoAt(v *view, i int) int {
	k := 0
	for k < r.length && i+k < v.shown && !v.lines[i+k].folded &&
		v.body(i+k, r.sourceBare) == r.source.body(r.sourceAt+k, r.sourceBare) {
		k++
	}
	return k
}

func (r *run) numberIsUnique() bool {
	number, found := r.source.lines[r.sourceAt].gutter.number, 0
	for _, v := range r.source.source.views {
		for i := range v.shown {
			if v.lines[i].gutter.number == number {
				found++
			}
		}
	}
	return found == 1
}

// rank counts the source's lines that start with words, up to the run's own.
func (r *run) rank(words string) int {
	rank := 1
	r.linesOpeningWith(words, func(v *view, i int, _ string) bool {
		if v == r.source && i >= r.sourceAt {
			return false
		}
		rank++
		return true
	})
	return rank
}

// sharedOpening counts the bytes of text before the first that other lacks. White
// space tells nothing apart, since a quote does not show it as it is.
func sharedOpening(text, other string) int {
	for at, r := range text {
		if unicode.IsSpace(r) {
			continue
		}
		rest, same := strings.CutPrefix(strings.TrimLeftFunc(other, unicode.IsSpace), string(r))
		other = rest
		if !same || at >= maxQuote {
			return at
		}
	}
	return len(text)
}

// opening returns at least size bytes from the start of text, to the end of a word.
func opening(text string, size int) string {
	visible := 0
	for at, r := range text {
		inWord := r < utf8.RuneSelf && isWordByte(byte(r)) && at > 0 && isWordByte(text[at-1])
		if at >= size && visible >= minQuoteRunes && (!inWord || at >= size+minQuote) {
			return strings.TrimRightFunc(text[:at], unicode.IsSpace)
		}
		if !unicode.IsSpace(r) && !strings.ContainsRune("\\\"'\x1c\x1d\x1e\x1f", r) {
			visible++
		}
	}
	return text
}

// quotable reports whether line has a word to be known by.
func quotable(line string) bool {
	letters := 0
	for _, r := range line {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			letters++
			if letters == 2 {
				return true
			}
		}
	}
	return false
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
