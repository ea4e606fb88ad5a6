package dedup

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

const (
	// maxSkippedLines is how many lines a run gives up at each end in search of a clear quote.
	maxSkippedLines = 6
	// maxRank is as far as a reader is asked to count.
	maxRank = 3
	// glanceLines is how many lines a reader takes in without counting them.
	glanceLines = 10
)

var signWords = map[byte]string{'+': "added ", '-': "removed ", ' ': "context "}

func describe(extent, name, start string) string {
	return extent + " as " + name + ", from " + start
}

// settleRun trims r to start on a line that can be told from all others in the source. It
// returns the words to quote from that line, and which of the lines that have them is meant.
func settleRun(r *run) (quote, which string, ok bool) {
	r.leaveHeading()
	for r.length > 0 && !quotable(r.source.body(r.sourceAt, true)) {
		r.skip(1)
	}
	for r.length > 0 && r.target.body(r.targetAt+r.length-1, false) == "" {
		r.length--
	}
	if r.length == 0 {
		return "", "", false
	}
	for _, isFit := range []func(string) bool{telling, quotable} {
		for moved := *r; moved.length > 0 && moved.targetAt <= r.targetAt+maxSkippedLines; moved.skip(1) {
			if quote, ok := moved.clearOpening(isFit); ok {
				*r = moved
				return quote, "", true
			}
		}
	}
	quote = opening(strings.TrimSpace(r.firstLine()), minQuote)
	rank := r.rank(quote)
	return quote, "the " + humanize.Ordinal(rank) + " ", rank <= maxRank
}

// clearOpening returns the first words of the run, as many as fit no other place in its source.
func (r *run) clearOpening(isFit func(string) bool) (quote string, ok bool) {
	text := strings.TrimSpace(r.firstLine())
	if !isFit(text) {
		return "", false
	}
	shared := r.sharedWithRivals(text)
	if shared == 0 || r.sourceNumber() > 0 && r.numberIsUnique() {
		return opening(text, minQuote), true
	}
	return opening(text, max(minQuote, shared+1)), shared < min(len(text), maxQuote)
}

// settleEnd trims a long run that its source does not number to end on a line worth quoting,
// and returns the words that say where it ends. Other runs need none.
func settleEnd(r *run) string {
	if r.length <= glanceLines || r.sourceNumber() > 0 {
		return ""
	}
	lastOf := func(length int) string { return strings.TrimSpace(r.source.body(r.sourceAt+length-1, true)) }
	for _, isFit := range []func(string) bool{telling, quotable} {
		for length := r.length; length > max(r.length-maxSkippedLines, 1); length-- {
			if isFit(lastOf(length)) {
				r.length = length
				return " to " + inQuotes(r.lastOpening(lastOf(length)))
			}
		}
	}
	return " to " + inQuotes(opening(lastOf(r.length), minQuote))
}

// lastOpening returns the first words of the run's last line, as many as fit no line before it in the run.
func (r *run) lastOpening(last string) string {
	shared := 0
	for i := r.sourceAt; i < r.sourceAt+r.length-1 && shared < maxQuote; i++ {
		shared = max(shared, sharedOpening(last, r.source.body(i, true)))
	}
	return opening(last, max(minQuote, min(shared+1, maxQuote)))
}

// placeOfRun says how the source numbers the lines, unless that is just as the marker does.
// number is the marker's first, or zero.
func placeOfRun(r *run, number int, name string) string {
	theirs := r.sourceNumber()
	switch {
	case theirs == number:
		return name
	case theirs == 0:
		return name + ", unnumbered there"
	case r.length == 1:
		return fmt.Sprintf("line %d %s", theirs, name)
	}
	return fmt.Sprintf("lines %d-%d %s", theirs, theirs+r.length-1, name)
}

// sourceNumber is that of the run's first line in its source, or zero unless they count on from it.
func (r *run) sourceNumber() int {
	for s := r.sourceAt + 1; s < r.sourceAt+r.length; s++ {
		if !r.source.numberFollows(s) {
			return 0
		}
	}
	return int(r.source.lines[r.sourceAt].gutter.number)
}

// misleadsTo reports whether the run's quote, and its number if it has one, fit other lines in src.
func (r *run) misleadsTo(src *source, quote string) bool {
	number, misleads := uint32(r.sourceNumber()), false
	var last *view
	compared := 0
	linesOpeningWith(src, quote, func(v *view, i int, _ string) bool {
		theirs := v.lines[i].gutter.number
		if number == 0 || theirs == 0 || theirs == number {
			// Copies that overlap are not compared: that would be quadratic in a flood.
			misleads = v == last && i < compared || r.linesAlsoAt(v, i) < r.length
			last, compared = v, i+r.length
		}
		return !misleads
	})
	return misleads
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

// firstLine is the run's first line without the prefix that both sides agree is one.
func (r *run) firstLine() string {
	return r.target.body(r.targetAt, r.targetBare || !r.sourceBare && r.source.hasPrefix(r.sourceAt))
}

// linesOpeningWith yields the source's lines that a quote of words would fit.
func linesOpeningWith(src *source, words string, yield func(v *view, i int, text string) bool) {
	quote := strings.Fields(words)
	for _, v := range src.views {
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

// sharedWithRivals returns how many bytes of text, the run's first line, fail to
// tell it from the source's lines that open alike and lead to other text. It is
// zero if there are none.
func (r *run) sharedWithRivals(text string) int {
	shared, compared := 0, 0
	var last *view
	linesOpeningWith(r.source.source, opening(text, minQuote), func(v *view, i int, other string) bool {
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
	// Another source may have the same lines under other numbers.
	bare := r.sourceBare || v.source != r.source.source && !r.source.hasPrefix(r.sourceAt)
	k := 0
	for k < r.length && i+k < v.shown && !v.lines[i+k].folded &&
		v.body(i+k, bare) == r.source.body(r.sourceAt+k, bare) {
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
	linesOpeningWith(r.source.source, words, func(v *view, i int, _ string) bool {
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
